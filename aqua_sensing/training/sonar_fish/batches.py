"""Random crops of labelled pictures, in batches."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from aqua_sensing.core.arrays import Floats, Pixels
from aqua_sensing.core.detections import Boxes
from aqua_sensing.detection.temporal import CHANGE_ZERO, EXCESS_ZERO
from aqua_sensing.training.sonar_fish.examples import Example
from aqua_sensing.training.sonar_fish.labels import LARGE_PX

CROP_PX = 128
_ZEROS = np.array([32, EXCESS_ZERO, CHANGE_ZERO])


class Batch(NamedTuple):
    pictures: Pixels
    weights: Floats
    fish: Floats
    """Rows of crop, x, y, length, width, angle, and the label's score."""


def draw_batch(examples: Sequence[Example], size: int, random: np.random.Generator) -> Batch:
    chosen = [examples[at] for at in random.integers(len(examples), size=size)]
    # The longest fish are the rarest, so some crops go to the best of several pictures.
    for crop in range(size // 6):
        several = (examples[at] for at in random.integers(len(examples), size=8))
        chosen[crop] = max(several, key=lambda example: _wanted_lengths(example[1]).max(initial=0))
    crops = [random_crop(picture, labels, random) for picture, labels in chosen]
    pictures, boxes = zip(*crops, strict=True)
    counts = np.array([len(each) for each in boxes])
    fish = np.column_stack([np.repeat(np.arange(size), counts), np.concatenate(boxes)])
    # Otherwise the crowded crops, with most of the fish, would be all that is learned.
    weights = (1 + counts / 10) ** -0.72
    return Batch(np.stack(pictures), weights.astype(np.float32), fish.astype(np.float32))


def _wanted_lengths(boxes: Boxes) -> Floats:
    return boxes.xylwa[:, 2] * (boxes.scores > 0)


def random_crop(
    picture: Pixels, boxes: Boxes, random: np.random.Generator
) -> tuple[Pixels, Floats]:
    """A crop, and its boxes with their scores as N x 6.

    It is mirrored at times, but never turned: shadows and ghosts lie behind their fish.
    """
    height, width = picture.shape[:2]
    # The strongest of a few random spots: within the fan, and often on a fish or on clutter.
    spots = random.integers((height, width), size=(random.choice([4, 4, 200]), 2))
    levels = picture[spots[:, 0], spots[:, 1]].astype(int)
    v, u = spots[np.argmax(levels[:, 0] + levels[:, 1])] + random.integers(-32, 33, 2)
    # Large fish are few, so a crop often goes to one.
    large = np.flatnonzero(_wanted_lengths(boxes) > LARGE_PX)
    if len(large) and random.random() < 0.75:
        u, v = boxes.xylwa[random.choice(large), :2].astype(int) + random.integers(-24, 25, 2)
    top, left = (
        max(min(at - CROP_PX // 2, side - CROP_PX), 0) for at, side in ((v, height), (u, width))
    )
    crop: Pixels = np.empty((CROP_PX, CROP_PX, 3), np.uint8)
    part = picture[top : top + CROP_PX, left : left + CROP_PX]
    if part.shape != crop.shape:
        crop[:] = (0, EXCESS_ZERO, CHANGE_ZERO)
    crop[: part.shape[0], : part.shape[1]] = part

    rows = np.column_stack([boxes.xylwa - (left, top, 0, 0, 0), boxes.scores])
    rows[:, 2:4] = np.maximum(rows[:, 2:4], 1)
    rows = rows[(np.abs(rows[:, :2] - CROP_PX / 2) < CROP_PX / 2 + 4).all(axis=1)]
    # A fish that the crop cuts in half cannot be placed.
    margin = (
        np.maximum(rows[:, 2:3] / 2 - 12, 1) * np.abs([np.cos(rows[:, 4]), np.sin(rows[:, 4])]).T
    )
    rows[
        (np.abs(rows[:, :2] - CROP_PX / 2) > CROP_PX / 2 - np.maximum(margin, 1)).any(axis=1), 5
    ] = 0
    if random.random() < 0.5:
        crop = cv2.flip(crop, 1)
        rows[:, 0], rows[:, 4] = CROP_PX - rows[:, 0], -rows[:, 4]

    contrast = np.exp(random.normal(0, 0.15))
    levels = (np.arange(256)[:, None] - _ZEROS) * contrast + _ZEROS + (random.normal(2, 4), 0, 0)
    levels[0, 0] = 0
    if random.random() < 0.04:  # A video may repeat a frame.
        levels[:, 2] = CHANGE_ZERO
    return cv2.LUT(crop, np.clip(levels.round(), 0, 255).astype(np.uint8)[:, None]), rows
