"""One grey scale for every sonar and export, measured from the noise in the picture itself."""

from __future__ import annotations

import math
from dataclasses import dataclass

import cv2
import numpy as np

from aqua_sensing.core.arrays import Floats, Pixels

LEVELS_PER_OCTAVE = 32
# Percentiles this low are those of the water, even where a school fills most of the fan.
FLOOR_PERCENTILE, NOISE_PERCENTILE = 30, 30
# Noise is the mean difference between pixels this far apart, within blocks of this side.
NOISE_STEP_PX, NOISE_BLOCK_PX = 3, 16
UNIT_OVER_NOISE = 6.0
# In a fan full of fish their edges pass for noise, but the darkest pixels are still water.
MAX_DARK_SPREADS = 7.0
# A display that cuts the water to black shows no noise. The strong echoes then set the unit.
MAX_PEAK_UNITS = 20
# No 8-bit picture has less noise than its own rounding, or so much that nothing could show.
LEAST_8_BIT_UNIT, MOST_8_BIT_UNIT = 4.0, 60.0


@dataclass(frozen=True)
class GreyScale:
    """Grey is 32 log2(2 + (echo - floor) / unit), so water is drawn at 32.

    Gain, black level and bit depth drop out. So do gamma and logarithmic displays, for the faint
    echoes that decide a count.
    """

    floor: float
    unit: float

    @classmethod
    def measure(cls, picture: Floats, inside: Pixels, *, eight_bit: bool) -> GreyScale | None:
        """None for a blank picture."""
        echoes = picture[::2, ::2][inside[::2, ::2] > 0]
        if not (echoes > 0).any():
            return None
        dark, floor, peak = np.percentile(echoes, [2, FLOOR_PERCENTILE, 99.9]).tolist()
        least = LEAST_8_BIT_UNIT if eight_bit else float(echoes.max()) / 255
        # Where a bright bed fills the fan, the open water before it must not be cut to black.
        least = max(least, floor - dark, (peak - floor) / MAX_PEAK_UNITS)
        unit = UNIT_OVER_NOISE * _noise(picture, inside)
        if eight_bit:
            unit = min(unit, MOST_8_BIT_UNIT)
        if dark > 0:
            unit = min(unit, MAX_DARK_SPREADS * (floor - dark))
        return cls(floor, max(unit, least))

    def apply(self, picture: Floats) -> Pixels:
        ratio = cv2.max(picture * np.float32(1 / self.unit) + (2 - self.floor / self.unit), 1.0)
        return cv2.convertScaleAbs(cv2.log(ratio), alpha=LEVELS_PER_OCTAVE / math.log(2))


def _noise(picture: Floats, inside: Pixels) -> float:
    steps = np.abs(picture - np.roll(picture, NOISE_STEP_PX, axis=0))
    blocks = [max(side // NOISE_BLOCK_PX, 1) for side in picture.shape[::-1]]
    means, within = (
        cv2.resize(each, blocks, interpolation=cv2.INTER_AREA) for each in (steps, inside)
    )
    return float(np.percentile(means[within == within.max()], NOISE_PERCENTILE))
