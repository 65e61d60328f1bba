"""The seabed's depth below its line, column by column, from the echoes alone."""

from __future__ import annotations

import cmath
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from aqua_sensing.core.arrays import Flags, Floats
from aqua_sensing.reef.ping.edges import STEP_M, peak, sample_bed
from aqua_sensing.reef.ping.seabed import quick_median
from aqua_sensing.reef.ping.squares import BLUR_M, Square
from aqua_sensing.reef.ping.subsidence import Span
from aqua_sensing.reef.ping.view import Sampler, facing
from aqua_sensing.reef.types import Seabed

COLUMN_M = 0.1
HEIGHTS_M = np.arange(10, -30, -1) * STEP_M
MIN_RISE, MIN_RISE_SHARE = 4.0, 0.15
"""The seabed's onset: times the usual step between rows, and as a share of the usual onset."""
GLARE_M = 0.2
"""A unit outshines the seabed this far from its faces."""
RIM_M = 0.07
"""Anything shallower is level."""
# Lengths: over which a wall's slope is fitted, of the glare at a unit's foot, of a shadow.
WALL_COLUMNS, GLARE_COLUMNS, SHADOW_COLUMNS = 6, 4, 5
_OUTLINE = (np.linspace(-0.5, 0.5, 21) + 0.5j)[:, None] * np.array([1, 1j, -1, -1j])


@dataclass(frozen=True, eq=False)
class BedProfile:
    along: Floats
    """The columns, `COLUMN_M` apart, in the order in which they lie from the sonar."""
    depths: Floats
    """Where the echo begins. NaN under units and in shadows."""
    thickness: Floats
    """Of the echo, at half its strength."""
    ends: Floats
    """The depth at which it falls below that, under units too. NaN in shadows."""
    covered: Flags
    """By a unit."""

    @classmethod
    def trace(
        cls, sampler: Sampler, seabed: Seabed, span: Span, squares: Sequence[Square]
    ) -> BedProfile:
        along = np.arange(span[0], max(span[1], span[0] + 1), COLUMN_M)[:: int(facing(seabed))]
        values = np.fmax(sample_bed(sampler, seabed, along[:, None] + 1j * HEIGHTS_M), 0)
        smooth = cv2.GaussianBlur(values, (7, 5), 1.3, sigmaY=1.2)
        rises = smooth[:, 2:] - smooth[:, :-2]
        places, inside = peak(rises)
        strengths = rises.max(axis=1)
        least = max(
            MIN_RISE * quick_median(np.abs(rises[::3])), MIN_RISE_SHARE * quick_median(strengths)
        )
        covered = np.zeros(len(along), bool)
        for square in squares:
            outline = square.centre + cmath.rect(square.size_m, square.tilt_rad) * _OUTLINE
            low = outline.real[outline.imag <= max(HEIGHTS_M[0], outline.imag.min())]
            covered |= (along > low.min() - GLARE_M) & (along < low.max() + GLARE_M)
        shown = inside & (strengths > least) & ~covered
        depths = np.where(shown, places * STEP_M + BLUR_M - HEIGHTS_M[1], np.nan)
        loudest = smooth.max(axis=1)
        loud = smooth > loudest[:, None] / 2
        ends = -HEIGHTS_M[-1] - loud[:, ::-1].argmax(axis=1) * STEP_M
        ends[(strengths < least) | loud[:, -1]] = np.nan
        return cls(along, depths, loud.sum(axis=1) * STEP_M, ends, covered)

    def is_level_beside(self, unit: Span) -> bool:
        """Whether enough seabed shows within a metre of the unit, and that seabed is level."""
        beside = self.depths[(self.along > unit[0] - 1) & (self.along < unit[1] + 1)]
        shown = beside[np.isfinite(beside)]
        return len(shown) >= WALL_COLUMNS and quick_median(shown) < RIM_M

    def filled(self) -> Floats:
        """Depths without gaps: a pit continues under a unit, and its far side mirrors its near."""
        depths, known = self.depths.copy(), np.isfinite(self.depths)
        if not known.any():
            return np.zeros_like(depths)
        depths[known] = cv2.medianBlur(depths[known].astype(np.float32)[None], 3)[0]
        columns = np.arange(len(depths))
        for first, last in runs(~known):
            under = first + np.flatnonzero(self.covered[first:last])
            if len(under) < 2 * GLARE_COLUMNS:
                continue
            _extend_wall(depths, first, under[0])
            if last - under[-1] < SHADOW_COLUMNS:
                _extend_wall(depths[::-1], len(depths) - last, len(depths) - 1 - under[-1])
            elif first and depths[first - 1] > RIM_M:
                shadow = columns[under[-1] + 1 - GLARE_COLUMNS : last]
                depths[shadow] = depths[np.maximum(under[0] + under[-1] - shadow, 0)]
        known = np.isfinite(depths)
        return np.asarray(np.interp(columns, columns[known], depths[known]))


def runs(flags: Flags) -> list[list[int]]:
    """The start and stop of each stretch that is true."""
    padded = np.concatenate([[False], flags, [False]])
    found: list[list[int]] = np.flatnonzero(padded[1:] != padded[:-1]).reshape(-1, 2).tolist()
    return found


def _extend_wall(depths: Floats, first: int, edge: int) -> None:
    """Continue the slope of the pit's wall from column `first` to the unit at `edge`."""
    wall = depths[max(first - WALL_COLUMNS, 0) : first]
    if len(wall) == WALL_COLUMNS and edge - first < WALL_COLUMNS and wall.max() > RIM_M:
        steps = np.arange(WALL_COLUMNS) - (WALL_COLUMNS - 1) / 2
        slope = min(max(steps @ wall / (steps @ steps), -COLUMN_M), COLUMN_M)
        ahead = steps[-1] + 1 + np.arange(edge - first + GLARE_COLUMNS)
        depths[first : edge + GLARE_COLUMNS] = wall.mean() + slope * ahead
