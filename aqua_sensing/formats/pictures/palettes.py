"""Turns a display palette's colours back into a value that rises with the echo."""

from __future__ import annotations

import cv2
import numpy as np

from aqua_sensing.core.arrays import Ints, Pixels

# Blue, green and red. Near enough to brightness that viridis rises throughout, yet with enough
# weight on blue that an all-blue palette keeps its contrast.
_WEIGHTS = np.array([[0.25, 0.45, 0.30]])
# These do not grow brighter from end to end, so each colour has to be looked up.
_RAINBOWS = (cv2.COLORMAP_JET, cv2.COLORMAP_TURBO)
_MATCH_DISTANCE = 30.0
_BITS_DROPPED = 3


class Palette:
    """Learned from a sample of the fan's 8-bit BGR pixels, as N x 3."""

    def __init__(self, colours: Pixels) -> None:
        self.grey = bool(np.percentile(np.ptp(colours, axis=1), 99) < 12)
        self._table = _rainbow_table(colours)
        # Most of any fan is empty water, so a pale fan has dark echoes.
        self._negative = self._table is None and np.median(colours @ _WEIGHTS[0]) > 180

    def intensity(self, picture: Pixels) -> Pixels:
        if picture.ndim == 3 and self._table is not None:
            blue, green, red = cv2.split(picture >> _BITS_DROPPED)
            levels = 256 >> _BITS_DROPPED
            colours: Pixels = (blue.astype(np.uint16) * levels + green) * levels + red
            return self._table.take(colours)
        grey = cv2.transform(picture, _WEIGHTS) if picture.ndim == 3 else picture
        return cv2.bitwise_not(grey) if self._negative and grey.dtype == np.uint8 else grey


def _rainbow_table(colours: Pixels) -> Pixels | None:
    ramps = [
        cv2.applyColorMap(np.arange(256, dtype=np.uint8), kind).reshape(-1, 3) for kind in _RAINBOWS
    ]
    sample = colours[:: len(colours) // 2000 + 1]
    misses = [np.linalg.norm(ramp[_nearest(sample, ramp)] * 1.0 - sample, axis=1) for ramp in ramps]
    best = int(np.argmin([miss.mean() for miss in misses]))
    saturated = np.percentile(np.ptp(sample, axis=1), 25) > 30
    if not saturated or np.percentile(misses[best], 75) > _MATCH_DISTANCE:
        return None
    axis = np.arange(2**_BITS_DROPPED // 2, 256, 2**_BITS_DROPPED)
    cube = np.stack(np.meshgrid(axis, axis, axis, indexing="ij"), axis=-1).reshape(-1, 3)
    return _nearest(cube, ramps[best]).astype(np.uint8)


def _nearest(colours: Pixels, ramp: Pixels) -> Ints:
    points = ramp.astype(np.float32)
    closeness = colours.astype(np.float32) @ points.T - (points**2).sum(axis=1) / 2
    nearest: Ints = closeness.argmax(axis=1)
    return nearest
