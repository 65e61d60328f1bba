"""The output of centre-heatmap networks, read as boxes in the network's input pixels."""

from __future__ import annotations

import math

import cv2
import numpy as np

from aqua_sensing.core.arrays import Floats
from aqua_sensing.core.detections import Boxes

PLANES = 7
_NEIGHBOURS = np.ones((3, 3), np.uint8)


def decode_heatmap(output: Floats, cell_px: float, min_score: float) -> Boxes:
    """One box at each peak of the first of 7 planes, strongest first.

    The planes: the score's logit; x and y from the cell's centre, in cells; the logarithms of
    length and width, in cells; the cosine and sine of twice the angle. With 7 x n x n channels,
    each position holds n x n finer cells as in a pixel shuffle. Only the scores are unshuffled
    here, which takes a tenth of the time that the network would need for every plane.
    """
    fine = math.isqrt(len(output) // PLANES)
    rows, columns = output.shape[1:]
    planes = output.reshape(PLANES, fine, fine, rows, columns)
    logits = np.empty((rows * fine, columns * fine), np.float32)
    for down, across in np.ndindex(fine, fine):
        logits[down::fine, across::fine] = planes[0, down, across]
    odds = np.clip(min_score, 1e-6, 1 - 1e-6)
    is_peak = (logits > math.log(odds / (1 - odds))) & (logits == cv2.dilate(logits, _NEIGHBOURS))
    peaks = np.flatnonzero(is_peak)
    peaks = peaks[np.argsort(-logits.ravel()[peaks], kind="stable")]
    row, column = np.divmod(peaks, columns * fine)
    found = planes[:, row % fine, column % fine, row // fine, column // fine]
    logit, dx, dy, length, width, cos, sin = found
    cells = np.column_stack([column + 0.5 + dx, row + 0.5 + dy, np.exp(length), np.exp(width)])
    xylwa = np.column_stack([cells * (cell_px / fine), np.arctan2(sin, cos) / 2])
    return Boxes(xylwa.astype(np.float32), 1 / (1 + np.exp(-logit)), np.zeros(len(peaks), np.int64))
