"""Evens out a lamp's light with a Butterworth high-pass filter."""

from __future__ import annotations

from functools import lru_cache

import cv2
import numpy as np

from aqua_sensing.core.arrays import Floats, Pixels

# In cycles across the picture's longer side: light varies more slowly, a shrimp's width faster.
CUTOFF_CYCLES = 3.0
ORDER = 2
SMALL_PX = 48
# What an evenly lit tray becomes. Networks pad with this grey too, so padding makes no edge.
GREY = 114
# In grey levels. Keeps the noise of unlit corners from being amplified without bound.
DARKNESS = 16.0
# The strongest details, less outliers, span this many grey levels, unless they are very faint.
SPAN, FAINTEST = 105.0, 0.12


def level(picture: Pixels, size: tuple[int, int]) -> Pixels:
    """A grey or BGR picture at `size` (height, width), evenly lit and at a standard contrast.

    The high pass is the picture less its low pass, which is smooth and so can be worked out
    small. Dividing by the low pass gives dim and bright corners the same contrast.
    """
    picture = shrink(picture, size)
    if picture.ndim == 3:
        blue, green, red = cv2.split(picture)[:3]
        # Infrared video comes as three equal channels, and one is a third of the work.
        if np.array_equal(blue, green) and np.array_equal(green, red):
            return cv2.cvtColor(level(green, size), cv2.COLOR_GRAY2BGR)
    light: Floats = np.asarray(cv2.resize(_low_pass(picture) + DARKNESS, size[::-1]))
    ratio = picture.astype(np.float32)
    ratio += DARKNESS
    ratio /= light
    sample = np.abs(ratio[::4, ::4] - 1).ravel()
    sample.partition(rank := int(0.997 * sample.size))
    gain = SPAN / max(float(sample[rank]), FAINTEST)
    return cv2.addWeighted(ratio, gain, ratio, 0, GREY - gain, dtype=cv2.CV_8U)


def shrink(picture: Pixels, size: tuple[int, int]) -> Pixels:
    """Averages like OpenCV's area method, which is slow unless it halves."""
    while picture.shape[0] >= 2 * size[0] and picture.shape[1] >= 2 * size[1]:
        half = (picture.shape[1] // 2, picture.shape[0] // 2)
        picture = cv2.resize(picture, half, interpolation=cv2.INTER_LINEAR)
    return cv2.resize(picture, size[::-1], interpolation=cv2.INTER_LINEAR)


def _low_pass(picture: Pixels) -> Floats:
    longest = max(picture.shape[:2])
    rows, columns = (max(round(side * SMALL_PX / longest), 1) for side in picture.shape[:2])
    small = np.atleast_3d(shrink(picture, (rows, columns))).transpose(2, 0, 1).astype(np.float32)
    down, across, gain = _butterworth(rows, columns)
    smooth = down.T @ (down @ small @ across.T * gain) @ across
    return cv2.merge(list(np.maximum(smooth, 0)))


@lru_cache(maxsize=16)
def _butterworth(rows: int, columns: int) -> tuple[Floats, Floats, Floats]:
    """The cosine transform of each axis, which sees no step from one edge to the other, and the
    low-pass gain of each of their frequencies."""
    down, across = (np.arange(side, dtype=np.float32) / (2 * side) for side in (rows, columns))
    cycles = SMALL_PX * np.hypot(down[:, None], across)
    return _cosines(rows), _cosines(columns), 1 / (1 + (cycles / CUTOFF_CYCLES) ** (2 * ORDER))


def _cosines(side: int) -> Floats:
    waves = np.cos(np.pi / side * np.outer(np.arange(side), np.arange(side) + 0.5))
    return np.asarray(waves / np.linalg.norm(waves, axis=1, keepdims=True), np.float32)
