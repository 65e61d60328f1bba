"""Finding bubble streams: small spots where echoes keep appearing and go nowhere."""

from __future__ import annotations

import cv2
import numpy as np

from aqua_sensing.core.arrays import Flags, Floats
from aqua_sensing.counting.clutter.density import Density
from aqua_sensing.tracking.paths import Paths

# A stream fills one square of the density grid with this many stray echoes a frame. More than the
# most are a ball of fish, since the detector ignores most bubbles.
LEAST_RATE, MOST_RATE, LEAST_STRAYS = 0.1, 5.0, 4
# It holds this many times the strays of the squares around it, which lie this many cells away.
STANDS_OUT, AROUND_CELLS = 4.0, 4
# Its echoes are spread over this share of the window, where a school passes by.
LASTS = 0.4


def bubble_streams(paths: Paths, stray: Flags, density: Density) -> Flags:
    """Which rows lie in a stream. `stray` marks the sightings that no swimming fish explains."""
    strays, frames = density.squares(stray), len(paths.times_s)
    stream = (strays >= max(LEAST_STRAYS, LEAST_RATE * frames)) & (strays <= MOST_RATE * frames)
    if not stream.any():
        return np.zeros(len(stray), bool)
    stream &= strays > STANDS_OUT * _around(strays)
    mean_s, square_s2 = (
        density.squares(stray * paths.time_s**power) / np.maximum(strays, 1) for power in (1, 2)
    )
    stream &= 12 * (square_s2 - mean_s**2) > (LASTS * paths.times_s[-1]) ** 2
    return density.at_points(cv2.dilate(stream.view(np.uint8), np.ones((3, 3), np.uint8))) > 0


def _around(strays: Floats) -> Floats:
    """The second fullest of the eight squares around each. The fullest may be another stream."""
    step, (rows, columns) = AROUND_CELLS, strays.shape
    padded = np.pad(strays, step)
    corners = [(top, left) for top in (0, step, 2 * step) for left in (0, step, 2 * step)]
    corners.remove((step, step))
    return np.sort([padded[top:, left:][:rows, :columns] for top, left in corners], axis=0)[-2]
