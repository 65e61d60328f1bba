"""One labelled strip at a time, cut from a simulated ping just as a survey would cut it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import cv2
import numpy as np

from aqua_sensing.core.arrays import Pixels
from aqua_sensing.core.detections import Boxes
from aqua_sensing.core.frames import SonarFrame
from aqua_sensing.reef.ping.seabed import find_seabed, fit_line, moved
from aqua_sensing.reef.ping.view import PingView, covered, facing, strip_view
from aqua_sensing.reef.types import CLASSES, KEYPOINTS, Seabed
from aqua_sensing.simulation.reef.labels import labels
from aqua_sensing.simulation.reef.outlines import PingTruth
from aqua_sensing.simulation.reef.scene import ReefScene
from aqua_sensing.simulation.reef.survey import ReefSurvey
from aqua_sensing.simulation.reef.variety import cluttered, random_scene
from aqua_sensing.training.datasets.shapes import Shape, to_boxes
from aqua_sensing.training.datasets.strips import strip_shapes

Example = tuple[Pixels, Boxes]
PINGS_PER_SCENE = 5
CLUTTERED_SHARE = 0.3
"""The share of scenes that add one ping without a reef or a seabed line."""
STOCK_SHARE = 0.2
"""The share of scenes that are drawn as `aqua simulate reef` draws them."""


def varied_examples(seed: int) -> Iterator[Example]:
    """For training. Some strips are cut askew, so that a poor first seabed does no harm."""
    random = np.random.default_rng([seed, 6])
    scene = ReefScene() if random.random() < STOCK_SHARE else random_scene(random)
    survey = ReefSurvey(scene, seed)
    for frame, truth in _pings(survey, random):
        seabed = find_seabed(frame)
        if seabed is None or not _alike(seabed, truth.seabed):
            seabed = truth.seabed
        if random.random() < 0.3:
            ends = np.array(covered(frame.info.geometry, seabed)) * facing(seabed)
            seabed = moved(seabed, *fit_line(ends, random.normal(0, 0.3, 2), np.ones(2))[:2])
        view = strip_view(frame, seabed)
        yield _worn(view.picture, random), _boxes(view, frame, truth)
    if random.random() < CLUTTERED_SHARE:
        frame = SonarFrame(frame.info, cluttered(frame.info.geometry, scene.look, random))
        seabed = find_seabed(frame) or replace(truth.seabed, bearing_rad=random.uniform(-1, 1))
        yield strip_view(frame, seabed).picture, _as_boxes([])


def survey_examples(seed: int) -> Iterator[Example]:
    """For scoring: pings of `aqua simulate reef`, cut with no help from the truth."""
    survey = ReefSurvey(ReefScene(), seed)
    for frame, truth in _pings(survey, np.random.default_rng([seed, 7])):
        # Where no seabed is found, a survey sees nothing: every label then counts as missed.
        seabed = find_seabed(frame)
        view = strip_view(frame, seabed or truth.seabed)
        yield view.picture * np.uint8(seabed is not None), _boxes(view, frame, truth)


def _alike(found: Seabed, true: Seabed) -> bool:
    turn_rad = found.bearing_rad - true.bearing_rad
    return abs(turn_rad) < 0.06 and abs(found.distance_m - true.distance_m) < 1.2


def _pings(
    survey: ReefSurvey, random: np.random.Generator
) -> Iterator[tuple[SonarFrame, PingTruth]]:
    times_s = np.concatenate([survey.times_s(line) for line in survey.voyage.lines])
    return map(survey.ping, random.choice(times_s, PINGS_PER_SCENE, replace=False).tolist())


def _worn(picture: Pixels, random: np.random.Generator) -> Pixels:
    """Some pings come through a video's scaling and compression."""
    if random.random() > 0.2:
        return picture
    blurred = cv2.GaussianBlur(picture, (0, 0), random.uniform(0.3, 1.1))
    packed = cv2.imencode(".jpg", blurred, (cv2.IMWRITE_JPEG_QUALITY, int(random.integers(25, 90))))
    return np.asarray(cv2.imdecode(packed[1], cv2.IMREAD_GRAYSCALE))


def _boxes(view: PingView, frame: SonarFrame, truth: PingTruth) -> Boxes:
    fan = frame.info.geometry
    marks = [(label.kind, label.keypoints, label.enclosed) for label in labels(truth, fan)]
    return _as_boxes(strip_shapes(view, fan, truth.seabed, marks))


def _as_boxes(shapes: list[Shape]) -> Boxes:
    return to_boxes(shapes, list(CLASSES), "pose", list(KEYPOINTS))
