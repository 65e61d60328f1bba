"""The Poisson coverage model: how many fish lie behind a count or a covered area.

Fish are ellipses scattered at random over the fan, so n of them cover a share
1 - exp(-n a / A) of it, for a fish area a and a fan area A.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from aqua_sensing.core.arrays import Floats

# The inversion has a pole at full coverage.
MAX_SATURATION = 0.95


@dataclass(frozen=True)
class Ellipse:
    """A fish's echo, by its full axes."""

    length_m: float
    width_m: float

    @classmethod
    def from_eccentricity(cls, length_m: float, eccentricity: float) -> Ellipse:
        return cls(length_m, length_m * math.sqrt(1 - eccentricity**2))

    @property
    def area_m2(self) -> float:
        return math.pi * self.length_m * self.width_m / 4

    @property
    def eccentricity(self) -> float:
        ratio = min(self.width_m, self.length_m) / max(self.width_m, self.length_m)
        return math.sqrt(1 - ratio**2)


def sector_area(range_m: float, fov_deg: float) -> float:
    return fov_deg / 360 * math.pi * range_m**2


def expected_coverage(fish: ArrayLike, fish_area_m2: float, fan_area_m2: float) -> Floats:
    """The share of the fan that this many fish cover."""
    coverage: Floats = -np.expm1(-np.asarray(fish, float) * fish_area_m2 / fan_area_m2)
    return coverage


def fish_from_coverage(coverage: ArrayLike, fish_area_m2: float, fan_area_m2: float) -> Floats:
    """The fish in the fan when echoes cover this share of it: the form for sea cages."""
    saturation = np.minimum(np.asarray(coverage, float), MAX_SATURATION)
    fish: Floats = -fan_area_m2 / fish_area_m2 * np.log1p(-saturation)
    return fish


def fish_without_overlap(coverage: ArrayLike, fish_area_m2: float, fan_area_m2: float) -> Floats:
    """The linear model that the Poisson one replaces."""
    return np.asarray(coverage, float) * fan_area_m2 / fish_area_m2


def fish_from_count(count: ArrayLike, fish_area_m2: float, fan_area_m2: float) -> Floats:
    """The fish in the fan when this many can be told apart."""
    coverage = np.asarray(count, float) * fish_area_m2 / fan_area_m2
    return fish_from_coverage(coverage, fish_area_m2, fan_area_m2)


def corrected_variance(
    count: float,
    count_variance: float,
    fish_area_m2: float,
    fish_area_variance: float,
    fan_area_m2: float,
) -> float:
    """The variance of `fish_from_count`, by the delta method."""
    saturation = min(count * fish_area_m2 / fan_area_m2, MAX_SATURATION)
    by_count = 1 / (1 - saturation)
    by_area = (
        fan_area_m2 / fish_area_m2**2 * (math.log1p(-saturation) + saturation / (1 - saturation))
    )
    return by_count**2 * count_variance + by_area**2 * fish_area_variance
