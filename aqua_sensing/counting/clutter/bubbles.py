"""Finding bubble streams: small spots where echoes keep appearing and go nowhere."""

from __future__ import annotations

import cv2
import numpy as np

from aqua_sensing.core.arrays import Flags
from aqua_sensing.counting.clutter.density import Density
from aqua_sensing.tracking.paths import Paths

# A stream fills one square of the density grid with this many stray echoes a frame. A square with
# more echoes than the most holds a ball of fish, since the detector ignores most bubbles.
LEAST_RATE, MOST_RATE, LEAST_STRAYS = 0.1, 7.0, 7
# It holds this many times the strays of every square around it, this many cells away.
STANDS_OUT, AROUND_CELLS = 4.0, 4
_AROUND = np.pad(np.zeros((2 * AROUND_CELLS - 1,) * 2, np.uint8), 1, constant_values=1)
# Its echoes are spread over this share of the window, where a school passes by.
LASTS = 0.4


def bubble_streams(paths: Paths, stray: Flags, density: Density) -> Flags:
    """Which rows lie in a stream. `stray` marks where an echo that is no steady fish appears."""
    strays, frames = density.squares(stray), len(paths.times_s)
    stream = (strays >= max(LEAST_STRAYS, LEAST_RATE * frames)) & (
        density.squares(paths.seen) <= MOST_RATE * frames
    )
    if not stream.any():
        return np.zeros(len(stray), bool)
    stream &= strays > STANDS_OUT * cv2.dilate(strays, _AROUND, borderValue=0)
    mean_s, square_s2 = (
        density.squares(stray * paths.time_s**power) / np.maximum(strays, 1) for power in (1, 2)
    )
    stream &= 12 * (square_s2 - mean_s**2) > (LASTS * paths.times_s[-1]) ** 2
    squares = cv2.dilate(stream.view(np.uint8), np.ones((3, 3), np.uint8))
    return density.at_points(squares.astype(float)) > 0
