"""From scatterers in the sonar's frame to a ping's greys."""

from __future__ import annotations

import math
from functools import lru_cache

import cv2
import numpy as np

from aqua_sensing.core.arrays import Flags, Floats, Pixels
from aqua_sensing.core.geometry import FanGeometry
from aqua_sensing.simulation.reef.scene import Look
from aqua_sensing.simulation.speckle import SpeckleBank

FWHM_SIGMAS = 2.355
SHADOW_CELL_M = (0.13, 0.3)
"""Along and across the fan, at the seabed. A scatterer hides what lies behind its cell."""
OWN_DEPTH_M = 0.45
SIDE_LOBE_BEAMS = 10
SPECKLE_SHAPE = (1024, 512)


@lru_cache(maxsize=4)
def _speckle(shape: tuple[int, int], grain: float) -> SpeckleBank:
    return SpeckleBank(shape, 1.0, (grain, grain) if grain else None)


def polar(local: Floats) -> tuple[Floats, Floats, Floats]:
    """Range, bearing, and the sine of the angle out of the fan's plane."""
    ranges = np.sqrt(np.einsum("ij,ij->i", local, local))
    return ranges, np.arctan2(local[:, 1], local[:, 0]), local[:, 2] / ranges


def in_sight(
    ranges: Floats, bearings: Floats, aside: Floats, solid: Flags, scale_m: float
) -> Flags:
    """Which scatterers no `solid` one hides. They lie about `scale_m` from the sonar."""
    columns = ((bearings + np.pi) * (scale_m / SHADOW_CELL_M[0])).astype(np.int32)
    rows = ((aside + 1) * (scale_m / SHADOW_CELL_M[1])).astype(np.int32)
    rows -= rows.min()
    cells = (columns - columns.min()) * (rows.max() + 1) + rows
    nearest = np.full(cells.max() + 1, np.inf, np.float32)
    np.minimum.at(nearest, cells[solid], ranges[solid])
    return np.asarray(ranges < nearest[cells] + OWN_DEPTH_M)


class Imager:
    def __init__(self, fan: FanGeometry, look: Look) -> None:
        self._fan, self._look = fan, look
        self._beam_rad = fan.fov_rad / (fan.beams - 1)
        self._beam = max(math.radians(look.beam_width_deg) / self._beam_rad / FWHM_SIGMAS, 0.5)
        self._pulse = max(look.pulse_m / fan.step_m / FWHM_SIGMAS, 0.5)
        shape = max(fan.samples, SPECKLE_SHAPE[0]), max(fan.beams, SPECKLE_SHAPE[1])
        self._speckle = _speckle(shape, look.grain)

    def field(self, ranges: Floats, bearings: Floats, powers: Floats) -> Floats:
        """Mean power. A seabed whose every metre gives 1 is drawn at about 1."""
        fan = self._fan
        columns = np.rint((fan.bearings_rad[0] - bearings) / self._beam_rad).astype(np.int32)
        rows = (ranges / fan.step_m).astype(np.int32)
        inside = (columns >= 0) & (columns < fan.beams) & (rows < fan.samples)
        ranges = ranges[inside]
        thickness_m = 0.35
        powers = powers[inside] * thickness_m / (fan.step_m * self._beam_rad * (ranges + 1))
        powers *= 10 ** (-self._look.fade_db / 10 * (ranges / fan.far_m - 0.6))
        cells = rows[inside] * fan.beams + columns[inside]
        sums = np.bincount(cells, powers, fan.samples * fan.beams).astype(np.float32)
        field = sums.reshape(fan.samples, fan.beams)
        return np.asarray(cv2.GaussianBlur(field, (0, 0), sigmaX=self._beam, sigmaY=self._pulse))

    def greys(self, field: Floats, random: np.random.Generator) -> Pixels:
        """Overwrites `field`."""
        look = self._look
        lobes = 10 ** (look.side_lobe_db / 10) / (SIDE_LOBE_BEAMS * self._beam)
        field += cv2.reduce(field, 1, cv2.REDUCE_SUM) * lobes + 10 ** (look.noise_db / 10)
        speckle = self._speckle.draw(int(random.integers(1000)), random)
        field *= speckle[: len(field), : field.shape[1]] * look.speckle + (1.0001 - look.speckle)
        level = cv2.log(field) - look.white_db * math.log(10) / 10
        if look.gamma:
            share = cv2.exp(level * (look.gamma / 2))
        else:
            share = 1 + level / ((look.white_db - look.noise_db + 8) * math.log(10) / 10)
        gain = 255 / (1.001 - look.black)
        return cv2.convertScaleAbs(np.maximum(share - look.black, 0), alpha=gain)
