"""What each peer is trained on: pictures of the kind that it is then scored on."""

import itertools
from dataclasses import replace

import cv2
import numpy as np
from detection import pond

from aqua_sensing.core.detections import Boxes
from aqua_sensing.detection.temporal import temporal_picture
from aqua_sensing.imaging.preprocess import Preprocessor
from aqua_sensing.settings import Settings
from aqua_sensing.settings.site import Site
from aqua_sensing.simulation.shrimp.scene import ShrimpScene
from aqua_sensing.simulation.shrimp.stills import stills
from aqua_sensing.simulation.simulation import Simulation
from aqua_sensing.training.camera_fish.data import public_sets, without_bars
from aqua_sensing.training.datasets.shapes import to_boxes
from aqua_sensing.training.reef_pictures.__main__ import FIRST_TRAINING_SEED
from aqua_sensing.training.reef_pictures.examples import survey_examples
from aqua_sensing.training.sonar_fish.labels import labels
from aqua_sensing.training.sonar_fish.scenes import stocked
from peers import GREY, PEERS

PONDS, TRAYS, REEF_SURVEYS = 400, 300, 300


def pond_examples(seed):
    coverage = np.exp(np.random.default_rng(seed).uniform(np.log(0.015), np.log(0.25)))
    frames = Simulation(stocked(pond(seed), coverage, seed), seed).frames()
    preprocessor = Preprocessor(Settings().imaging, Site())
    # Some run on until the background has settled.
    for number, (frame, truth) in enumerate(itertools.islice(frames, 16 if seed % 4 else 80)):
        (fan,) = preprocessor.step(frame)
        if number % 3 == 0:
            boxes = labels(fan, truth)
            yield temporal_picture(fan), boxes[boxes.scores > 0]


def crops(examples, count, size, zooms):
    """Draws batches of crops, each mirrored at times and enlarged by a factor within `zooms`."""

    def crop(picture, boxes, random):
        zoom, side = np.exp(random.uniform(*np.log(zooms))), random.choice([-1, 1])
        scale, sides = np.array([side * zoom, zoom]), np.array(picture.shape[1::-1])
        play = np.abs(sides * zoom - size) / 2
        shift = np.divide(size, 2) - scale * sides / 2 + random.uniform(-play, play)
        move = np.column_stack([np.diag(scale), shift + (scale - 1) / 2])
        xylwa = boxes.xylwa * (*scale, zoom, zoom, side) + (*shift, 0, 0, 0)
        xylwa[:, 2:4] = np.maximum(xylwa[:, 2:4], 2.1)  # Ultralytics ignores thinner boxes.
        inside = ((xylwa[:, :2] > 0) & (xylwa[:, :2] < size)).all(axis=1)
        moved = cv2.warpAffine(picture, move, size, borderValue=GREY)
        return moved, replace(boxes, xylwa=xylwa)[inside]

    return lambda random: [
        crop(*examples[at], random) for at in random.integers(len(examples), size=count)
    ]


def sonar(data):
    examples = [example for seed in range(PONDS) for example in pond_examples(seed)]
    return crops(examples, 12, (192, 160), (0.85, 2.5))


def camera(data):
    examples = []
    for sample in public_sets(data)["deepfish"]:
        picture, shapes = without_bars(sample)
        examples.append((picture, to_boxes(shapes, ["fish"], "detect", [])))
    return crops(examples, 12, (192, 160), (0.7, 1.35))


def tray_examples(scene, seed, trays):
    for tray in range(trays):
        for content, _, xylwa in itertools.islice(stills(scene, seed, tray), 3):
            picture = cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_COLOR)
            yield picture, Boxes(xylwa, np.ones(len(xylwa)))


def shrimp(data):
    """Whole pictures, since an animal that the edge cuts has a box around its visible part."""
    examples = list(tray_examples(ShrimpScene(width_px=640, height_px=360), 0, TRAYS))
    draws = [crops(examples, 6, size[::-1], [size[1] / 640] * 2) for size in PEERS["shrimp"].sizes]
    return lambda random: draws[random.integers(len(draws))](random)


def reef(data):
    seeds = range(FIRST_TRAINING_SEED, FIRST_TRAINING_SEED + REEF_SURVEYS)
    examples = [
        (cv2.cvtColor(strip, cv2.COLOR_GRAY2BGR), boxes)
        for seed in seeds
        for strip, boxes in survey_examples(seed)
    ]
    return lambda random: [examples[at] for at in random.integers(len(examples), size=6)]


BATCHES = {"sonar": sonar, "camera": camera, "shrimp": shrimp, "reef": reef}
