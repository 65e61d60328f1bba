"""Takes the water's veil off a picture, so that fish in murk look like fish in clear water."""

from __future__ import annotations

import cv2
import numpy as np

from aqua_sensing.core.arrays import Floats, Pixels
from aqua_sensing.imaging.illumination import GREY

# The water's colour and the contrast are measured on a grid, over this many of its cells.
CELL_PX, WINDOW_CELLS = 4, 13
# In grey levels: the mean detail that results, and the detail that is too faint to raise so far.
CONTRAST, FAINT = 42.0, 14.0
BRIGHTEST_BAR = 8.0
_GAIN_STEPS = 32


def clarify(picture: Pixels) -> Pixels:
    """Each pixel's difference from its surroundings, at an even contrast. Black bars stay black."""
    clear = np.zeros_like(picture)
    inside = _between_bars(picture)
    picture = picture[inside]
    size = picture.shape[1::-1]
    grid = [max(side // CELL_PX, 1) for side in size]
    small = cv2.resize(picture, grid).astype(np.float32)
    water = _around(small)
    detail = np.atleast_3d(cv2.absdiff(small, water))
    spread = _around(sum(cv2.split(detail)) / detail.shape[2])
    # Whole numbers take a third of the time.
    gain = cv2.resize(cv2.convertScaleAbs(_GAIN_STEPS * CONTRAST / (spread + FAINT)), size)
    veil = cv2.resize(cv2.convertScaleAbs(water), size)
    gain = cv2.merge([gain] * detail.shape[2])
    lighter = cv2.multiply(cv2.subtract(picture, veil), gain, scale=1 / _GAIN_STEPS)
    darker = cv2.multiply(cv2.subtract(veil, picture), gain, scale=1 / _GAIN_STEPS)
    clear[inside] = cv2.subtract(cv2.add(lighter, np.full_like(lighter, GREY)), darker)
    return clear


def _around(values: Floats) -> Floats:
    window = (WINDOW_CELLS, WINDOW_CELLS)
    return np.asarray(cv2.blur(cv2.blur(values, window), window))


def _between_bars(picture: Pixels) -> tuple[slice, ...]:
    grey = picture if picture.ndim == 2 else cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY)
    spans = []
    for axis in (1, 0):
        levels = cv2.reduce(grey, axis, cv2.REDUCE_SUM, dtype=cv2.CV_32S).ravel() / grey.shape[axis]
        lit = np.flatnonzero(levels >= min(levels.mean() / 8, BRIGHTEST_BAR))
        spans.append(slice(lit[0], lit[-1] + 1))
    return tuple(spans)
