"""Random crops of labelled pictures, with the planes that the network should give for them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from aqua_sensing.core.arrays import Floats, Ints, Pixels
from aqua_sensing.core.detections import Boxes
from aqua_sensing.detection.temporal import CHANGE_ZERO, EXCESS_ZERO
from aqua_sensing.training.sonar_fish.examples import Example
from aqua_sensing.training.sonar_fish.network import CELL_PX

CROP_PX = 96
_CELLS = CROP_PX // CELL_PX
_REACH = np.mgrid[-5:6, -5:6].reshape(2, 1, -1)
_ZEROS = np.array([32, EXCESS_ZERO, CHANGE_ZERO])
# Closer to the centre than this, a cell also learns the box.
_BOX_HEAT = 0.25


@dataclass(frozen=True)
class Batch:
    pictures: Pixels
    heat: Floats
    """The score wanted of each cell."""
    weight: Floats
    box_cells: Ints
    """Flat indices into `heat` of the cells that learn a box."""
    boxes: Floats


def draw_batch(examples: Sequence[Example], size: int, random: np.random.Generator) -> Batch:
    chosen = [examples[at] for at in random.integers(len(examples), size=size)]
    crops = [random_crop(picture, boxes, random) for picture, boxes in chosen]
    crop = np.repeat(np.arange(size), [len(boxes) for _, boxes in crops])[:, None]
    x, y, length, width, angle, wanted = np.concatenate([boxes for _, boxes in crops]).T[..., None]
    x, y, length, width = (each / CELL_PX for each in (x, y, length, width))

    # Each fish is a bump drawn out along its body, where its centre is least certain.
    row, column = np.floor(y).astype(int) + _REACH[0], np.floor(x).astype(int) + _REACH[1]
    dx, dy = x - column - 0.5, y - row - 0.5
    along = (dx * np.cos(angle) + dy * np.sin(angle)) / np.maximum(0.125 * length, 0.75)
    across = (dy * np.cos(angle) - dx * np.sin(angle)) / np.maximum(0.07 * length, 0.6)
    bump = np.exp(-(along**2 + across**2) / 2)
    bump /= bump.max(axis=1, keepdims=True)
    cell = (crop * _CELLS + row) * _CELLS + column
    near = (np.minimum(row, column) >= 0) & (np.maximum(row, column) < _CELLS) & (bump > 0.02)

    heat, weight = np.zeros(size * _CELLS**2, np.float32), np.ones(size * _CELLS**2, np.float32)
    weight[cell[near & (wanted == 0) & (bump > 0.1)]] = 0
    fish, spot = np.nonzero(near & (wanted > 0))
    np.maximum.at(heat, cell[fish, spot], bump[fish, spot].astype(np.float32))
    weight[heat > _BOX_HEAT] = 1
    # Otherwise the crowded crops, with most of the fish, would be all that is learned.
    weight *= np.repeat([(1 + len(boxes) / 6) ** -0.6 for _, boxes in crops], _CELLS**2)
    owns = bump[fish, spot] >= np.maximum(heat[cell[fish, spot]] - 1e-6, _BOX_HEAT)
    fish, spot = fish[owns], spot[owns]
    shapes = np.hstack([np.log(length), np.log(width), np.cos(2 * angle), np.sin(2 * angle)])
    boxes = np.column_stack([dx[fish, spot], dy[fish, spot], shapes[fish]]).astype(np.float32)
    return Batch(np.stack([picture for picture, _ in crops]), heat, weight, cell[fish, spot], boxes)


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
    v, u = spots[np.argmax(levels[:, 0] + levels[:, 1])] + random.integers(-24, 25, 2)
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
    rows[(np.abs(rows[:, :2] - CROP_PX / 2) > CROP_PX / 2 - 1).any(axis=1), 5] = 0
    if random.random() < 0.5:
        crop = cv2.flip(crop, 1)
        rows[:, 0], rows[:, 4] = CROP_PX - rows[:, 0], -rows[:, 4]

    contrast = np.exp(random.normal(0, 0.1))
    levels = (np.arange(256)[:, None] - _ZEROS) * contrast + _ZEROS + (random.normal(2, 4), 0, 0)
    levels[0, 0] = 0
    return cv2.LUT(crop, np.clip(levels.round(), 0, 255).astype(np.uint8)[:, None]), rows
