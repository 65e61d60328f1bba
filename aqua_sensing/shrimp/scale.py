"""Catches a wrong scale by the lengths that it gives."""

from __future__ import annotations

import math
from collections.abc import Iterable
from statistics import median

from aqua_sensing.shrimp.types import Shrimp

# From the largest postlarvae to beyond the largest tiger shrimp and river prawns.
PLAUSIBLE_MM = (10, 400)
LATEST_ANIMALS = 50


class ScaleCheck:
    def __init__(self, mm_per_px: float | None) -> None:
        self._given = mm_per_px
        self._lengths_px: dict[int, float] = {}

    def scale_for(self, animals: Iterable[Shrimp]) -> float | None:
        """The given scale, or None while it makes the latest animals an impossible size."""
        self._lengths_px |= {
            one.track_id: one.length_px for one in animals if math.isfinite(one.length_px)
        }
        for oldest in list(self._lengths_px)[:-LATEST_ANIMALS]:
            del self._lengths_px[oldest]
        if not (self._given and self._lengths_px):
            return self._given
        length_mm = median(self._lengths_px.values()) * self._given
        return self._given if PLAUSIBLE_MM[0] <= length_mm <= PLAUSIBLE_MM[1] else None
