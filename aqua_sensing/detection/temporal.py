"""The `temporal` input recipe: a fan, its excess over the background, and its change."""

from __future__ import annotations

import cv2
import numpy as np

from aqua_sensing.core.arrays import Pixels
from aqua_sensing.core.frames import FanImage
from aqua_sensing.imaging.background import Background
from aqua_sensing.imaging.fan import BODY_PX

EXCESS_ZERO = 64
CHANGE_ZERO = 128
# Differences are compressed: a fish is 10 levels up on a logarithmic sonar, 100 on a linear one.
_ZEROS = np.array([0, EXCESS_ZERO, CHANGE_ZERO])
_LEVELS = np.arange(256)[:, None] - _ZEROS
_CURVES = np.where(_ZEROS > 0, _ZEROS + 24 * np.arcsinh(_LEVELS / 8), _LEVELS)
_TABLE = np.clip(_CURVES.round(), 0, 255).astype(np.uint8)[:, None]


def temporal_picture(fan: FanImage) -> Pixels:
    return _stack(fan.image, fan.background, fan.previous)


def still_picture(grey: Pixels) -> Pixels:
    """A single picture, shown as the first frame of a segment would be."""
    background = Background(np.full_like(grey, 255), BODY_PX, memory_s=1.0)
    return _stack(grey, background.update(grey, 0.0, None), grey)


def _stack(image: Pixels, background: Pixels, previous: Pixels) -> Pixels:
    excess = cv2.addWeighted(image, 1, background, -1, EXCESS_ZERO)
    change = cv2.addWeighted(image, 1, previous, -1, CHANGE_ZERO)
    return cv2.LUT(cv2.merge([image, excess, change]), _TABLE)
