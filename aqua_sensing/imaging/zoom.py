"""Enlarges the picture of a fan whose echoes are too small to tell apart."""

from __future__ import annotations

import cv2
import numpy as np

from aqua_sensing.core.arrays import Floats
from aqua_sensing.core.frames import FanImage
from aqua_sensing.core.geometry import FanGeometry
from aqua_sensing.imaging.fan import RANGE_PX, usual_scale

# An echo is this many grey levels above the background, and ends at half of its own peak.
ECHO_LEVELS = 18
# Pings are looked at this often. One with fewer echoes may show only bubbles or noise.
LOOK_EVERY_S, LEAST_ECHOES = 0.5, 15
SMALL_PX = 7.5
LEAST_ZOOM, MOST_ZOOM = 1.3, 2.0


class Zoom:
    """Decides once for each range and fan, so that all tiers of a survey are drawn alike."""

    def __init__(self) -> None:
        self._fan: FanGeometry | None = None
        self._factor: float | None = None
        self._looked_s = -np.inf

    def pixels_per_m(self, fan: FanGeometry) -> float:
        if self._fan is None or not self._fan.matches(fan):
            self._fan, self._factor = fan, None if _most_zoom(fan) >= LEAST_ZOOM else 1.0
        return usual_scale(fan) * (self._factor or 1.0)

    def grows(self, image: FanImage) -> bool:
        """Whether this picture shows that later ones must be larger."""
        time_s = image.info.time_s
        # A bed's stones count as echoes until the background has learned them.
        if self._factor or min(image.age_s, abs(time_s - self._looked_s)) < LOOK_EVERY_S:
            return False
        self._looked_s = time_s
        lengths_px, areas = _echo_sizes(image)
        if len(areas) < LEAST_ECHOES:
            return False
        small = areas[lengths_px < SMALL_PX].sum() > areas.sum() / 2
        self._factor = _most_zoom(image.info.geometry) if small else 1.0
        return bool(small)


def _most_zoom(fan: FanGeometry) -> float:
    """Finer than its samples, or than the sharpest beams, a picture only magnifies speckle."""
    finest = min(1 / fan.step_m, max(RANGE_PX) / fan.far_m)
    return min(finest / usual_scale(fan), MOST_ZOOM)


def _echo_sizes(image: FanImage) -> tuple[Floats, Floats]:
    excess = cv2.subtract(image.image, image.background)
    peak = cv2.dilate(excess, np.ones((7, 7), np.uint8))
    echoes = (peak > ECHO_LEVELS) & (excess > peak // 2)
    _, _, width, height, area = cv2.connectedComponentsWithStats(echoes.view(np.uint8))[2][1:].T
    return np.maximum(width, height).astype(float), area.astype(float)
