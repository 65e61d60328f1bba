"""The `temporal` input recipe: a fan, its excess over the background, and its change."""

from __future__ import annotations

import cv2
import numpy as np

from aqua_sensing.core.arrays import Pixels
from aqua_sensing.core.frames import FanImage
from aqua_sensing.imaging.background import Background

EXCESS_ZERO = 64
CHANGE_ZERO = 128
# Differences are compressed: a fish is 10 levels up on a logarithmic sonar, 100 on a linear one.
_CURVES = {
    zero: np.clip(zero + 24 * np.arcsinh((np.arange(256) - zero) / 8), 0, 255).round().astype("u1")
    for zero in (EXCESS_ZERO, CHANGE_ZERO)
}


def temporal_picture(fan: FanImage) -> Pixels:
    return _stack(fan.image, fan.background, fan.previous)


def still_picture(grey: Pixels) -> Pixels:
    """A single picture, shown as the first frame of a segment would be."""
    background = Background(np.full_like(grey, 255), memory_s=1.0)
    return _stack(grey, background.update(grey, 0.0, None), grey)


def _stack(image: Pixels, background: Pixels, previous: Pixels) -> Pixels:
    def difference(other: Pixels, zero: int) -> Pixels:
        return cv2.LUT(cv2.addWeighted(image, 1, other, -1, zero), _CURVES[zero])

    return cv2.merge(
        [image, difference(background, EXCESS_ZERO), difference(previous, CHANGE_ZERO)]
    )
