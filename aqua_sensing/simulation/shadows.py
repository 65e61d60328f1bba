"""The sound that fish take out of the beams behind them."""

from __future__ import annotations

import cv2
import numpy as np

from aqua_sensing.core.arrays import Floats, Ints
from aqua_sensing.simulation.canvas import Canvas

# A shadow's edge is soft, so a coarse grid will do.
ROWS, COLUMNS = 48, 96


def cast_shadows(
    canvas: Canvas, cells: tuple[Ints, Ints], spans_rad: Floats, optical_depths: Floats
) -> tuple[Floats, Floats]:
    """The share of sound that reaches each part of the fan, and each fish.

    A shadow is averaged over the vertical beam, so it dims what lies behind at any elevation.
    """
    row = cells[0] * ROWS // canvas.shape[0]
    centre = (cells[1] + 0.5) * (COLUMNS / canvas.shape[1])
    half = spans_rad * (0.4 * COLUMNS / canvas.fan.fov_rad)
    first = np.maximum(centre - half, 0).astype(np.intp)
    last = np.minimum(centre + half, COLUMNS - 1).astype(np.intp) + 1
    depths = optical_depths * np.minimum(2 * half / (last - first), 1)
    # Each shadow opens and closes in one row; summing along both axes fills it in behind.
    start, size = row * (COLUMNS + 1), ROWS * (COLUMNS + 1)
    edges = np.bincount(start + last, depths, size) - np.bincount(start + first, depths, size)
    behind = cv2.integral(edges.reshape(ROWS, -1).astype(np.float32), sdepth=cv2.CV_32F)
    transmission = np.exp(behind[:-1, 1:-1])
    return transmission, transmission.take(row * COLUMNS + centre.astype(np.intp))
