"""Draws a round pit as a thick fan sees it from above.

A sonar knows an echo's range, but not how far to the side it lay. So each column of a section mixes
a whole line across the track, and seabed that lies aside, being further off, looks deeper.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from aqua_sensing.core.arrays import Floats
from aqua_sensing.reef.section.cube import Cube
from aqua_sensing.reef.section.stack import CELL_M

Each = TypeVar("Each")
ACROSS = np.linspace(-1, 1, 25, dtype=np.float32)
# The beam is followed out to where its strength has fallen by e to this power.
FAINTEST = 4.5


@dataclass(frozen=True)
class Unknowns(Generic[Each]):
    """Lengths are in metres, from the unit's centre."""

    depth: Each
    middle: Each
    aside: Each
    """From the fan's plane."""
    floor: Each
    """The radius of the floor."""
    wall: Each
    """The width of the wall."""
    bowl: Each
    """From 0 for a flat floor to 1 for a parabola between the rims."""
    log_stretch: Each
    """Across the track, over along it."""
    bank: Each
    slope: Each
    """How the seabed around the pit lies below the line of the whole ping."""
    shade: Each
    """The share of the sound that the unit stops."""
    line: Each
    """How far bare seabed lies below that line. This and the rest belong to the survey."""
    cross_slope: Each
    log_beam: Each
    """The fan's thickness over the stated one."""
    squareness: Each
    """Of the beam's pattern: 2 is a Gaussian."""
    blur: Each
    log_tail: Each
    """How far echoes carry on into the sediment."""
    gamma: Each
    """Greys follow this power of the intensity. Near 0 they are decibels."""
    log_noise: Each


class Prior(NamedTuple):
    usual: float
    sd: float
    least: float
    most: float


def priors(side_m: float, half_m: float) -> Unknowns[Prior]:
    """They are wide, and decide only what the section hides, such as the floor under a unit.

    `half_m` is half the fan's stated thickness, within which the unit must stand.
    """
    return Unknowns(
        depth=Prior(0.55, 1.0, 0.0, 1.8),
        middle=Prior(0.0, 0.15 * side_m, -1.5 * side_m, 1.5 * side_m),
        aside=Prior(0.05 * half_m, 0.25 * half_m, -half_m, half_m),
        floor=Prior(0.5 * side_m, 0.35 * side_m, 0.25 * side_m, 2 * side_m),
        wall=Prior(1.5, 1.0, 0.4, 4.0),
        bowl=Prior(0.5, 0.4, 0.0, 1.0),
        log_stretch=Prior(0.0, 0.1, -1.0, 2.0),
        bank=Prior(0.0, 0.06, -0.3, 0.3),
        slope=Prior(0.0, 0.015, -0.1, 0.1),
        shade=Prior(0.85, 0.2, 0.0, 0.99),
        line=Prior(0.0, 0.1, -0.4, 0.4),
        cross_slope=Prior(0.01, 0.04, -0.2, 0.2),
        log_beam=Prior(0.0, 0.4, -3.0, 0.6),
        squareness=Prior(2.5, 1.5, 1.8, 8.0),
        blur=Prior(0.07, 0.05, 0.035, 0.3),
        log_tail=Prior(-2.5, 1.5, -5.0, 1.0),
        gamma=Prior(0.4, 0.3, 0.05, 1.5),
        log_noise=Prior(-5.0, 2.0, -10.0, -1.0),
    )


def depths(pit: Unknowns[Floats], along_m: Floats, across_m: Floats) -> Floats:
    aside_m = (across_m - pit.aside) * np.exp(-pit.log_stretch)
    away_m = np.sqrt((along_m - pit.middle) ** 2 + aside_m**2)
    part = (0.9 - (away_m - pit.floor) * (0.8 / pit.wall)).clip(0, 1)
    bowl = (1 - (away_m / (pit.floor + pit.wall)) ** 2).clip(0)
    return pit.depth * ((1 - pit.bowl) * part * part * (3 - 2 * part) + pit.bowl * bowl)


class ThickFan:
    """Draws K sets of unknowns at once, each K x 1 x 1, as K x columns x rows.

    One more column follows those of `along_m`, and shows bare seabed.
    """

    def __init__(
        self,
        along_m: Floats,
        heights_m: Floats,
        *,
        range_m: float,
        steep_rad: float,
        aperture_deg: float,
        cube: Cube,
    ) -> None:
        self.along_m = np.append(along_m, 1e3).astype(np.float32)[:, None]
        self._heights_m = heights_m
        self.half_m = range_m * math.tan(math.radians(aperture_deg) / 2)
        self._droop = math.cos(steep_rad) / (2 * range_m)
        # The unit's shadow, as a rectangle of the same length and area. It is wider than the unit,
        # which is nearer to the sonar than the seabed is.
        view, corners = np.array([math.sin(steep_rad), 0, -math.cos(steep_rad)]), cube.corners
        ends_m = corners.real - cube.centre.real + corners.imag.clip(0) * math.tan(steep_rad)
        area_m2 = cube.side_m**2 * np.abs(view @ cube.axes).sum() / math.cos(steep_rad)
        nearness = 1 - min(cube.top.imag / range_m, 0.5)
        self._shadow_m = float(area_m2 / np.ptp(ends_m) / nearness)
        within_m = np.minimum(self.along_m - ends_m.min(), ends_m.max() - self.along_m)
        self._shaded = _soft(within_m).astype(np.float32)

    def greys(self, seen: Unknowns[Floats]) -> Floats:
        shares = ACROSS * FAINTEST ** (1 / seen.squareness)
        across_m = shares * self.half_m * np.exp(seen.log_beam)
        beam = np.exp(-(np.abs(shares) ** seen.squareness))
        hidden = seen.shade * _soft(self._shadow_m / 2 - np.abs(across_m - seen.aside))
        below_m = depths(seen, self.along_m, across_m)
        below_m += across_m * (across_m * self._droop + seen.cross_slope) + seen.line
        below_m[:, :-1] += seen.bank + seen.slope * self.along_m[:-1]
        power = self._binned(below_m, beam - beam * hidden * self._shaded) @ self._spread(seen)
        power *= np.exp(-seen.log_noise) / power[:, -1:].max(axis=2, keepdims=True)
        greys = np.exp(seen.gamma * np.log(power + 1)) - 1
        return np.asarray(greys / greys[:, -1:].max(axis=2, keepdims=True))

    def _binned(self, below_m: Floats, gains: Floats) -> Floats:
        """Each echo is shared between two rows."""
        (count, columns, _), rows = below_m.shape, len(self._heights_m)
        at = ((below_m + self._heights_m[0]) / CELL_M).clip(0, rows - 1.001)
        lower = (at - np.floor(at)) * gains
        cells = at.astype(np.intp) + rows * np.arange(count * columns).reshape(count, columns, 1)
        sums = np.bincount(cells.ravel(), (gains - lower).ravel(), count * columns * rows)
        sums[1:] += np.bincount(cells.ravel(), lower.ravel(), len(sums))[:-1]
        return sums.astype(np.float32).reshape(count, columns, rows)

    def _spread(self, seen: Unknowns[Floats]) -> Floats:
        """K x rows x rows: from where an echo begins to where it shows."""
        gaps_m = self._heights_m[:, None] - self._heights_m
        tail = np.exp(np.maximum(-np.abs(gaps_m) / np.exp(seen.log_tail), -20)) * (gaps_m >= 0)
        return np.asarray(tail @ np.exp(np.maximum(-0.5 * (gaps_m / seen.blur) ** 2, -20)))


def _soft(within_m: Floats) -> Floats:
    """From 0 outside an edge to 1 inside it."""
    return np.asarray((2 * within_m + 0.5).clip(0, 1))
