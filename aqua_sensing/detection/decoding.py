"""The two output layouts of YOLO models, read as boxes in the network's input pixels.

- (4 + classes + extra) x anchors: centre and size, then a score for each class.
- detections x (6 + extra), from networks that suppress for themselves: corners (centre and
  size if oriented), score and class.

The extra values are an oriented box's angle, or two or three numbers for each keypoint.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from aqua_sensing.core.arrays import Floats, Ints
from aqua_sensing.core.detections import Boxes
from aqua_sensing.detection.model_card import ModelCard
from aqua_sensing.detection.suppression import suppress

MAX_CANDIDATES = 30_000


def _extras(card: ModelCard) -> set[int]:
    points = len(card.keypoints)
    return {"detect": {0}, "obb": {1}, "pose": {2 * points, 3 * points}}[card.task]


def is_anchor_layout(output: Floats, card: ModelCard) -> bool:
    return output.ndim == 2 and output.shape[0] - 4 - len(card.classes) in _extras(card)


def is_final_layout(output: Floats, card: ModelCard) -> bool:
    return output.ndim == 2 and output.shape[1] - 6 in _extras(card)


def decode_anchors(output: Floats, card: ModelCard, min_score: float) -> Boxes:
    first_extra = 4 + len(card.classes)
    best = output[4:first_extra].max(axis=0)
    chosen = _strongest(best, min_score)
    rows = output[:, chosen].T
    classes = rows[:, 4:first_extra].argmax(axis=1)
    boxes = _boxes(rows[:, :4], best[chosen], classes, rows[:, first_extra:], card)
    return suppress(boxes, card.max_overlap, oriented=card.task == "obb")


def decode_final(output: Floats, card: ModelCard, min_score: float) -> Boxes:
    rows = output[_strongest(output[:, 4], min_score)]
    place = rows[:, :4]
    if card.task != "obb":
        place = np.hstack([(place[:, :2] + place[:, 2:]) / 2, place[:, 2:] - place[:, :2]])
    return _boxes(place, rows[:, 4], rows[:, 5].astype(np.int64), rows[:, 6:], card)


def long_side_first(boxes: Boxes) -> Boxes:
    """The same oriented boxes with length >= width and the angle in [-pi/2, pi/2)."""
    xylwa = boxes.xylwa.copy()
    turned = xylwa[:, 3] > xylwa[:, 2]
    xylwa[turned, 2:4] = xylwa[turned, 3:1:-1]
    xylwa[:, 4] = (xylwa[:, 4] + (turned + 1) * np.pi / 2) % np.pi - np.pi / 2
    return replace(boxes, xylwa=xylwa)


def _strongest(scores: Floats, min_score: float) -> Ints:
    passed = np.flatnonzero(scores > min_score)
    return passed[np.argsort(-scores[passed], kind="stable")[:MAX_CANDIDATES]]


def _boxes(place: Floats, scores: Floats, classes: Ints, extra: Floats, card: ModelCard) -> Boxes:
    angles = extra if card.task == "obb" else np.zeros((len(place), 1), np.float32)
    keypoints = None
    if card.task == "pose":
        count = len(card.keypoints)
        values = extra.shape[1] // count
        keypoints = np.ones((len(place), count, 3), np.float32)
        keypoints[..., :values] = extra.reshape(len(place), count, values)
    return Boxes(np.hstack([place, angles]), scores, classes, keypoints)
