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


def temporal_picture(fan: FanImage) -> Pixels:
    return stack_channels(fan.image, fan.background, fan.previous)


def still_picture(grey: Pixels) -> Pixels:
    """A single picture, shown as the first frame of a segment would be."""
    background = Background(np.full_like(grey, 255), BODY_PX, memory_s=1.0)
    return stack_channels(grey, background.update(grey, 0.0, None), grey)


def stack_channels(image: Pixels, background: Pixels, previous: Pixels) -> Pixels:
    excess = cv2.addWeighted(image, 1, background, -1, EXCESS_ZERO)
    change = cv2.addWeighted(image, 1, previous, -1, CHANGE_ZERO)
    return cv2.merge([image, excess, change])
