"""The output of centre-heatmap networks, read as boxes in the network's input pixels."""

from __future__ import annotations

import cv2
import numpy as np

from aqua_sensing.core.arrays import Floats
from aqua_sensing.core.detections import Boxes


def decode_heatmap(output: Floats, cell_px: float, min_score: float) -> Boxes:
    """One box at each peak of the first of 7 x rows x columns planes, strongest first.

    The planes: score from 0 to 1; x and y from the cell's centre, in cells; the logarithms of
    length and width, in cells; the cosine and sine of twice the angle.
    """
    heat = output[0]
    peaks = np.flatnonzero((heat > min_score) & (heat == cv2.dilate(heat, np.ones((3, 3), "u1"))))
    peaks = peaks[np.argsort(-heat.ravel()[peaks], kind="stable")]
    row, column = np.divmod(peaks, heat.shape[1])
    score, dx, dy, length, width, cos, sin = output[:, row, column]
    cells = np.column_stack([column + 0.5 + dx, row + 0.5 + dy, np.exp(length), np.exp(width)])
    xylwa = np.column_stack([cells * cell_px, np.arctan2(sin, cos) / 2])
    return Boxes(xylwa.astype(np.float32), score, np.zeros(len(score), np.int64))
