"""Checks the Poisson coverage model by scattering ellipses over the fan."""

from __future__ import annotations

import math
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import ArrayLike
from scipy.stats import ks_2samp

from aqua_sensing.abundance.occlusion import Ellipse, sector_area
from aqua_sensing.core.arrays import Floats

_PIXELS_PER_RANGE = 300
_OUTLINE = np.linspace(0, 2 * math.pi, 24, endpoint=False)
_SUBPIXEL_BITS = 4


@dataclass(frozen=True)
class Scatter:
    """Fish in a fan: independent, or in the Gaussian schools of a Thomas process."""

    body: Ellipse
    range_m: float = 2.0
    fov_deg: float = 80.0
    school_spread_m: float | None = None
    school_size: float = 20.0

    @property
    def fan_area_m2(self) -> float:
        return sector_area(self.range_m, self.fov_deg)

    def positions(self, fish: int, random: np.random.Generator) -> Floats:
        """Exactly `fish` centres, all in the fan."""
        if self.school_spread_m is None:
            return self._uniform(fish, random)
        schools = self._uniform(max(random.poisson(fish / self.school_size), 1), random)
        centres = np.zeros((0, 2))
        while len(centres) < fish:
            drawn = random.normal(random.choice(schools, fish), self.school_spread_m)
            inside = (np.hypot(*drawn.T) <= self.range_m) & (
                np.abs(np.arctan2(drawn[:, 1], drawn[:, 0])) <= math.radians(self.fov_deg) / 2
            )
            centres = np.vstack([centres, drawn[inside]])
        return centres[:fish]

    def picture(self, fish: int, random: np.random.Generator) -> Floats:
        """One scatter from above, as each pixel's covered area in square metres."""
        scale = _PIXELS_PER_RANGE / self.range_m
        reach = self.range_m + self.body.length_m
        # OpenCV fills every pixel that an outline touches, so draw it half a pixel smaller.
        outline = (self.body.length_m * scale - 1) / 2 * np.cos(_OUTLINE) + 1j * (
            (self.body.width_m * scale - 1) / 2 * np.sin(_OUTLINE)
        )
        centres = (self.positions(fish, random) + reach) @ (scale, 1j * scale)
        corners = centres[:, None] + outline * np.exp(2j * math.pi * random.random((fish, 1)))
        points = np.rint(np.stack([corners.real, corners.imag], -1) * 2**_SUBPIXEL_BITS)
        canvas = np.zeros((math.ceil(2 * reach * scale),) * 2, np.uint8)
        for polygon in points.astype(np.int32):
            cv2.fillConvexPoly(canvas, polygon, 1, shift=_SUBPIXEL_BITS)
        return canvas * np.float32(scale**-2)

    def covered_areas(self, fish: int, scenes: int = 1000, seed: int = 0) -> Floats:
        random = np.random.default_rng(seed)
        return np.array([self.picture(fish, random).sum() for _ in range(scenes)], float)

    def _uniform(self, count: int, random: np.random.Generator) -> Floats:
        distance = self.range_m * np.sqrt(random.random(count))
        bearing = math.radians(self.fov_deg) * (random.random(count) - 0.5)
        return np.column_stack([distance * np.cos(bearing), distance * np.sin(bearing)])


def same_distribution(observed: ArrayLike, simulated: ArrayLike) -> tuple[float, float]:
    """The two-sample Kolmogorov-Smirnov distance and its p value."""
    result = ks_2samp(observed, simulated)
    return float(result.statistic), float(result.pvalue)
