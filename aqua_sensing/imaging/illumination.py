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
    light: Floats = np.asarray(cv2.resize(_low_pass(picture), size[::-1]))
    detail: Floats = np.asarray(cv2.subtract(picture, light, dtype=cv2.CV_32F))
    light += DARKNESS
    detail /= light
    sample = np.abs(detail[::4, ::4]).ravel()
    rank = int(0.997 * sample.size)
    strongest = max(float(np.partition(sample, rank)[rank]), FAINTEST)
    return cv2.addWeighted(detail, SPAN / strongest, detail, 0, GREY, dtype=cv2.CV_8U)


def shrink(picture: Pixels, size: tuple[int, int]) -> Pixels:
    """Averages like OpenCV's area method, which is slow unless it halves."""
    while picture.shape[0] >= 2 * size[0] and picture.shape[1] >= 2 * size[1]:
        half = (picture.shape[1] // 2, picture.shape[0] // 2)
        picture = cv2.resize(picture, half, interpolation=cv2.INTER_LINEAR)
    return cv2.resize(picture, size[::-1], interpolation=cv2.INTER_LINEAR)


def _low_pass(picture: Pixels) -> Floats:
    longest = max(picture.shape[:2])
    rows, columns = (max(round(side * SMALL_PX / longest), 1) for side in picture.shape[:2])
    small = np.atleast_3d(shrink(picture, (rows, columns)))
    # Mirrored, so that the transform sees no step from one edge to the other.
    mirrored = np.pad(small, ((0, rows), (0, columns), (0, 0)), "symmetric").transpose(2, 0, 1)
    smooth = np.fft.irfft2(np.fft.rfft2(mirrored) * _butterworth(rows, columns))
    planes = np.maximum(smooth[:, :rows, :columns], 0).astype(np.float32)
    return cv2.merge(list(planes))


@lru_cache(maxsize=16)
def _butterworth(rows: int, columns: int) -> Floats:
    """The low-pass gain of each frequency of the mirrored picture."""
    cycles = SMALL_PX * np.hypot(np.fft.fftfreq(2 * rows)[:, None], np.fft.rfftfreq(2 * columns))
    gain: Floats = 1 / (1 + (cycles / CUTOFF_CYCLES) ** (2 * ORDER))
    return gain
