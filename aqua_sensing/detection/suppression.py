"""Non-maximum suppression, with the overlap measures that YOLO models are tuned to."""

from __future__ import annotations

import math

import cv2
import numpy as np

from aqua_sensing.core.arrays import Floats, Ints
from aqua_sensing.core.detections import Boxes

ROWS_AT_ONCE = 256


def suppress(boxes: Boxes, max_overlap: float, *, oriented: bool) -> Boxes:
    """Drop each box that overlaps a stronger one of its class. Boxes come strongest first."""
    if len(boxes) < 2:
        return boxes
    xylwa = boxes.xylwa.astype(np.float64)
    if boxes.classes is not None:
        xylwa[:, 0] += boxes.classes * 8 * np.abs(xylwa).max()  # Classes then never meet.
    return boxes[(_oriented if oriented else _upright)(xylwa, max_overlap)]


def _upright(xylwa: Floats, max_overlap: float) -> Ints:
    rectangles = np.column_stack([xylwa[:, :2] - xylwa[:, 2:4] / 2, xylwa[:, 2:4]])
    ranks = range(len(xylwa), 0, -1)
    return np.ravel(cv2.dnn.NMSBoxes(rectangles.tolist(), list(ranks), 0, max_overlap))


def _oriented(xylwa: Floats, max_overlap: float) -> Ints:
    # Boxes further apart than this many lengths cannot overlap enough, whatever their angles.
    reach = math.sqrt(-2 / 3 * math.log(1 - (1 - max_overlap) ** 2)) * xylwa[:, 2:4].max(axis=1)
    x, y = xylwa[:, 0], xylwa[:, 1]
    keep = np.ones(len(xylwa), bool)
    for start in range(0, len(xylwa), ROWS_AT_ONCE):
        rows, stronger = slice(start, start + ROWS_AT_ONCE), slice(start + ROWS_AT_ONCE)
        apart = (x[rows, None] - x[stronger]) ** 2 + (y[rows, None] - y[stronger]) ** 2
        near = apart <= np.maximum(reach[rows, None], reach[stronger]) ** 2
        weak, strong = np.nonzero(np.tril(near, start - 1))
        weak += start
        keep[weak[gaussian_overlap(xylwa[weak], xylwa[strong]) > max_overlap]] = False
    return np.flatnonzero(keep)


def gaussian_overlap(first: Floats, second: Floats) -> Floats:
    """ProbIoU: one minus the Hellinger distance between boxes taken as Gaussians. Broadcasts."""
    xx, yy, xy = (a + b for a, b in zip(_covariance(first), _covariance(second), strict=True))
    dx, dy = first[..., 0] - second[..., 0], first[..., 1] - second[..., 1]
    determinant = np.maximum(xx * yy - xy**2, 1e-12)
    areas = np.maximum(first[..., 2] * first[..., 3] * second[..., 2] * second[..., 3], 1e-12)
    offset = (yy * dx**2 + xx * dy**2 - 2 * xy * dx * dy) / (4 * determinant)
    bhattacharyya = np.maximum(offset + np.log(36 * determinant / areas) / 2, 0)
    overlap: Floats = 1 - np.sqrt(1 - np.exp(-bhattacharyya))
    return overlap


def _covariance(xylwa: Floats) -> tuple[Floats, Floats, Floats]:
    along, across = xylwa[..., 2] ** 2 / 12, xylwa[..., 3] ** 2 / 12
    cos, sin = np.cos(xylwa[..., 4]), np.sin(xylwa[..., 4])
    return (
        along * cos**2 + across * sin**2,
        along * sin**2 + across * cos**2,
        (along - across) * cos * sin,
    )
