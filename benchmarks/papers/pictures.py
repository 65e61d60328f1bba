"""The four datasets, written as YOLO folders that `aqua train` also opens."""

import re
from dataclasses import replace

import cv2
import numpy as np

from aqua_sensing.reef.types import CLASSES, KEYPOINTS
from aqua_sensing.training.camera_fish.data import without_bars
from aqua_sensing.training.datasets.dataset import Dataset, read_picture
from aqua_sensing.training.datasets.reading import read_dataset
from aqua_sensing.training.datasets.writing import data_yaml_text
from aqua_sensing.training.datasets.yolo import yolo_text
from aqua_sensing.training.reef_pictures.examples import survey_examples
from aqua_sensing.training.shrimp.photographs import shrimp_photographs
from aqua_sensing.training.sonar_fish.examples import clip_examples

SONAR_CROP_PX, CAMERA_CROP_PX, SHRIMP_PX = 64, 128, 96
# The bundled `sonar-fish` has seen none of these scenes.
FIRST_TRAINING_SEED, FIRST_TEST_SEED, TEST_SCENES = 1_000_000, 10_000, 80
# Even enlarged twice, shorter fish are too thin for YOLO's finest cell.
SHORTEST_PX = 10


def sonar(data, longer, random):
    for split, seed in _scenes(160 * longer):
        side, count = (SONAR_CROP_PX, 6) if split == "train" else (2 * SONAR_CROP_PX, 1)
        for picture, boxes in clip_examples(seed):
            fish = boxes[boxes.scores > 0]
            if len(fish) and np.median(fish.xylwa[:, 2]) >= SHORTEST_PX:
                for _ in range(count):
                    yield split, seed, *_crop(picture, fish, side, random)


def reef(data, longer, random):
    for split, seed in _scenes(200 * longer):
        for picture, boxes in survey_examples(seed):
            yield split, seed, picture, boxes


def camera(data, longer, random):
    dataset = read_dataset(data / "deepfish-yolo")
    held_out = sorted({sample.recording for sample in dataset.samples})[::3]
    for number, sample in enumerate(sorted(dataset.samples, key=lambda one: one.picture.name)):
        unseen = sample.recording in held_out
        # Neighbouring frames are near copies, and empty ones teach little.
        if number % 4 if unseen else not sample.shapes and number % 4:
            continue
        picture, shapes = without_bars(sample)
        boxes = dataset.boxes(replace(sample, shapes=shapes), "detect")
        if unseen:
            yield "test", sample.recording, picture, boxes
            continue
        for _ in range(longer):
            crop, inside = _crop(picture, boxes, CAMERA_CROP_PX, random)
            yield "train", sample.recording, crop, _clipped(inside, CAMERA_CROP_PX)


def shrimp(data, longer, random):
    dataset = shrimp_photographs(data)
    for sample in dataset.samples:
        name, zoom = sample.picture.name, SHRIMP_PX / max(sample.size)
        day = re.search(r"20\d\d-?\d\d-?\d\d", name) or re.match(r"[^\W\d]+|.{5}", name)
        picture = cv2.resize(read_picture(sample.picture), None, None, zoom, zoom, cv2.INTER_AREA)
        shapes = [replace(shape, outline=shape.outline * zoom) for shape in sample.shapes]
        yield sample.split, day[0], picture, dataset.boxes(replace(sample, shapes=shapes), "obb")


KINDS = {
    sonar: Dataset("sonar", [], ["fish"], "obb", sensor="sonar"),
    reef: Dataset("reef", [], list(CLASSES), "pose", list(KEYPOINTS), sensor="sonar"),
    camera: Dataset("camera", [], ["fish"], "detect", sensor="camera"),
    shrimp: Dataset("shrimp", [], ["shrimp"], "obb", sensor="camera"),
}


def prepared(source, data, out, longer):
    """The dataset of `source`, which is written only if `out` does not hold it yet."""
    kind = KINDS[source]
    folder = out / kind.name
    if not (folder / "data.yaml").exists():
        examples = source(data, longer, np.random.default_rng(0))
        for number, (split, recording, picture, boxes) in enumerate(examples):
            labels = yolo_text(boxes, picture.shape[:2], oriented=kind.task == "obb").encode()
            png = cv2.imencode(".png", picture)[1].tobytes()
            files = [("images", "png", png), ("labels", "txt", labels)]
            for tree, suffix, content in files + [("temporal", "png", png)] * (source is sonar):
                path = folder / tree / split / str(recording) / f"{number}.{suffix}"
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content)
        (folder / "data.yaml").write_bytes(data_yaml_text(kind, ["train", "test"]))
    return read_dataset(folder)


def _scenes(training):
    yield from (("train", FIRST_TRAINING_SEED + number) for number in range(training))
    yield from (("test", FIRST_TEST_SEED + number) for number in range(TEST_SCENES))


def _crop(picture, boxes, side, random):
    """A square, mostly around a fish, with the boxes that are centred in it."""
    size = np.array(picture.shape[1::-1])
    on_fish = len(boxes) and random.random() < 0.85
    spot = random.choice(boxes.xylwa[:, :2]) if on_fish else random.uniform(0, size)
    corner = np.minimum(spot - random.uniform(0.1, 0.9, 2) * side, size - side).clip(0).astype(int)
    part = picture[corner[1] :, corner[0] :][:side, :side]
    crop = np.pad(part, [(0, side - length) for length in part.shape[:2]] + [(0, 0)], "edge")
    moved = replace(boxes, xylwa=boxes.xylwa - (*corner, 0, 0, 0))
    moved = replace(moved, classes=np.zeros(len(boxes), int))
    return crop, moved[(np.abs(moved.xylwa[:, :2] - side / 2) < side / 2).all(axis=1)]


def _clipped(boxes, side):
    centres, sides, angles = np.hsplit(boxes.xylwa, [2, 4])
    low, high = (np.clip(centres + half * sides, 0, side) for half in (-0.5, 0.5))
    return replace(boxes, xylwa=np.hstack([(low + high) / 2, high - low, angles]))
