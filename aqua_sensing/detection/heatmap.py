"""The output of models that users fine-tuned from `sonar-fish` up to release 0.2, as boxes."""

from __future__ import annotations

import math

import cv2
import numpy as np
from scipy.spatial import cKDTree

from aqua_sensing.core.arrays import Flags, Floats
from aqua_sensing.core.detections import Boxes

PLANES = 7
# A weaker peak this near a stronger one, in body lengths, and as parallel, is the same fish.
SAME_ALONG, SAME_ACROSS, SAME_TURN_RAD = 0.55, 0.15, 0.7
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
    boxes = Boxes(xylwa.astype(np.float32), 1 / (1 + np.exp(-logit)), np.zeros(len(row), np.int64))
    return boxes[~_repeats(xylwa)] if len(boxes) > 1 else boxes


def _repeats(xylwa: Floats) -> Flags:
    """Second peaks on one long body. Unlike suppression by overlap, it spares crossing fish."""
    reach = SAME_ALONG * min(xylwa[:, 2].max(), 3 * xylwa[0, 2])
    stronger, weaker = cKDTree(xylwa[:, :2]).query_pairs(reach, output_type="ndarray").T
    dx, dy, _, _, turn = (xylwa[weaker] - xylwa[stronger]).T
    turn = (turn + np.pi / 2) % np.pi - np.pi / 2
    # The two halves of a bent body lie along their mean direction.
    length, angle = xylwa[stronger, 2], xylwa[stronger, 4] + turn / 2
    offset = (dx + 1j * dy) * np.exp(-1j * angle) / length
    same = (offset.real / SAME_ALONG) ** 2 + (offset.imag / SAME_ACROSS) ** 2 < 1
    repeats = np.zeros(len(xylwa), bool)
    repeats[weaker[same & (np.abs(turn) < SAME_TURN_RAD)]] = True
    return repeats
