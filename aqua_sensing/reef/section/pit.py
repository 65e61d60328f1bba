"""Measures the pit around a unit, by changing a drawn pit until it matches the section.

Bare seabed is matched at the same time, which gives the fan's real thickness and the greys' scale.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from copy import copy
from dataclasses import astuple, dataclass, replace
from functools import partial
from itertools import product

import numpy as np

from aqua_sensing.core.arrays import Floats
from aqua_sensing.reef.ping.measuring import PITS_AHEAD
from aqua_sensing.reef.section.cube import Cube
from aqua_sensing.reef.section.descent import descend
from aqua_sensing.reef.section.stack import GROUND_HEIGHTS_M, Section
from aqua_sensing.reef.section.thick_fan import ThickFan, Unknowns, depths, priors

COLUMN_CELLS, LEAST_COLUMNS = 4, 5
ROWS = slice(3, 39)
# The weight of the pixels that a unit covers, and how far its echoes spread.
COVERED_WEIGHT, GLARE_M = 0.5, 0.15
# A pixel's error, as a share of the seabed's echo, and how many neighbouring pixels share it.
NOISE, ALIKE = 0.05, 8.0
DEPTH, FLOOR = ([*Unknowns.__annotations__].index(name) for name in ("depth", "floor"))
# Of those two, in standard deviations from the usual.
STARTS, SHALLOW_STARTS = list(product((-0.3, -0.1, 0.3, 0.65), (-0.5, 0.3, 1.5, 3))), 8
STEPS, NUDGE, DAMPING, SETTLED = 12, 0.02, 5.0, 0.993
# A pit must lower the cost, a sum of squared deviations, by so much against level seabed.
# A shallower hollow is the seabed's own relief.
EVIDENCE, BESIDE_SHARE, LEAST_DEPTH_M = 15.0, 0.1, 0.2
# The errors of taking a pit for round, as a share of its area, and of the depth under the unit.
SHAPE_SHARE, HIDDEN_DEPTH_M = 0.1, 0.12
PROFILE_STEP_M, FURTHEST_M = 0.05, 25.0


@dataclass(frozen=True, eq=False)
class Pit:
    area_m2: float
    sd_m2: float
    profile: np.ndarray | None
    """Its floor and walls, as points of the section. None where the seabed is level."""


@dataclass(frozen=True, eq=False)
class _Trial:
    values: Floats
    """In standard deviations from the usual ones."""
    misses: Floats

    @property
    def cost(self) -> float:
        return float(self.misses @ self.misses)


def fit_pit(
    section: Section, level: Floats | None, cube: Cube, others: Sequence[Cube], aperture_deg: float
) -> Pit | None:
    """`level` is the echo of bare seabed. None where too little of the ground has shown."""
    if abs(math.tan(section.steep_rad)) > PITS_AHEAD:
        return None
    count = len(section.ahead_m) // COLUMN_CELLS
    along_m, ground = (
        each[..., : count * COLUMN_CELLS].reshape(*each.shape[:-1], count, -1).mean(axis=-1)
        for each in (section.ahead_m, section.ground[ROWS])
    )
    # Units in one pit divide it half-way between them.
    gaps_m = [each.centre.real - cube.centre.real for each in others if not each.is_round]
    halves_m = [gap_m / 2 for gap_m in gaps_m if abs(gap_m) > cube.side_m / 2]
    first_m = max((each for each in halves_m if each < 0), default=-FURTHEST_M)
    last_m = min((each for each in halves_m if each > 0), default=FURTHEST_M)
    along_m = along_m - cube.centre.real
    kept = np.isfinite(ground).all(axis=0) & (along_m > first_m - 0.3) & (along_m < last_m + 0.3)
    beside = kept & (np.abs(along_m) > cube.side_m / 3)
    if kept.sum() < LEAST_COLUMNS or not beside.any() or not np.ptp(ground[:, kept]):
        return None
    bare = None if level is None else level[ROWS]
    match = _Match(section, along_m[kept], ground.T[kept], bare, [cube, *others], aperture_deg)

    pit = match.best_pit()
    steps_m = np.arange(first_m, last_m, PROFILE_STEP_M)
    tried = match.unknowns(_nudged(pit.values))
    profiles = depths(tried, steps_m[:, None], tried.aside)[..., 0]
    areas = profiles.sum(axis=1) * PROFILE_STEP_M
    slopes = (areas[1:] - areas[0]) / NUDGE
    fitting_m2 = math.sqrt(slopes @ np.linalg.solve(match.equations(pit)[0], slopes))
    sd_m2 = math.hypot(fitting_m2, SHAPE_SHARE * areas[0], HIDDEN_DEPTH_M * cube.side_m)
    if profiles[0].max() < LEAST_DEPTH_M or not match.beats_level_seabed(pit):
        # What was fitted may still be there, hidden by the fan's thickness.
        return Pit(0.0, math.hypot(sd_m2, areas[0]), None)
    profile = cube.centre.real + steps_m - 1j * profiles[0]
    return Pit(float(areas[0]), sd_m2, profile[profiles[0] > 0])


class _Match:
    """Compares drawn pits with the ground's columns, each of which has its own brightness."""

    def __init__(
        self,
        section: Section,
        along_m: Floats,
        columns: Floats,
        level: Floats | None,
        cubes: Sequence[Cube],
        aperture_deg: float,
    ) -> None:
        own, self._heights_m = cubes[0], GROUND_HEIGHTS_M[ROWS]
        self._side_m = float(own.side_m)
        self._fan = ThickFan(
            along_m,
            self._heights_m,
            range_m=float(section.altitude_m / math.cos(section.steep_rad)),
            steep_rad=section.steep_rad,
            aperture_deg=aperture_deg,
            cube=own,
        )
        known = priors(self._side_m, self._fan.half_m)
        self._usual, self._sds, *self._bounds = np.array([*vars(known).values()]).T
        echo = np.vstack([columns, columns.mean(axis=0) if level is None else level])
        echo -= np.quantile(columns, 0.03)
        echo /= max(np.quantile(echo[:, self._heights_m < 0.1].max(axis=1), 0.75), 1e-30)
        covered = np.zeros(echo.shape, bool)
        for cube in cubes:
            covered[:-1] |= _covered(cube, along_m + own.centre.real, self._heights_m)
        weights = np.where(covered, COVERED_WEIGHT * (self._heights_m < 0.1), 1)
        weights[-1] = level is not None
        self._weights = (weights / NOISE).astype(np.float32)
        self._echo, self._covered = echo.astype(np.float32) * self._weights, covered * self._weights

    def unknowns(self, values: Floats) -> Unknowns[Floats]:
        return Unknowns(*(self._usual + self._sds * values).T.astype(np.float32)[..., None, None])

    def best_pit(self) -> _Trial:
        """A deep start may come to rest in the dark below the seabed, so it must clearly win."""
        starts = np.zeros((len(STARTS), len(self._usual)))
        starts[:, [DEPTH, FLOOR]] = STARTS
        costs = np.square(self._misses(starts)).sum(axis=1)
        rows = {costs[:SHALLOW_STARTS].argmin(), costs.argmin()}
        fits = [self._descend(starts[row], STEPS) for row in sorted(rows)]
        return self._or_flat(fits[-1 if fits[-1].cost < fits[0].cost - EVIDENCE else 0])

    def _or_flat(self, pit: _Trial) -> _Trial:
        """A fit may come to rest as a deeper bowl to one side, though a flat floor is closer."""
        seen = Unknowns(*(self._usual + self._sds * pit.values))
        if seen.depth < LEAST_DEPTH_M:
            return pit
        lost = seen.bowl / 3  # A parabola has two thirds of its rectangle's area.
        flat = replace(
            seen,
            depth=seen.depth * (1 - lost),
            floor=seen.floor + seen.wall * lost,
            wall=seen.wall * (1 - lost),
            bowl=0,
            aside=Unknowns(*self._usual).aside,
        )
        other = self._descend((astuple(flat) - self._usual) / self._sds, STEPS)
        return min(pit, other, key=lambda each: each.cost)

    def trial(self, values: Floats, *, level: bool = False) -> _Trial:
        actual = np.clip(self._usual + self._sds * values, *self._bounds)
        actual[DEPTH] *= not level
        values = (actual - self._usual) / self._sds
        return _Trial(values, self._misses(values[None])[0])

    def equations(self, trial: _Trial) -> tuple[Floats, Floats]:
        slopes = (self._misses(_nudged(trial.values)[1:]) - trial.misses) / NUDGE
        pull, actual = -slopes @ trial.misses, self._usual + self._sds * trial.values
        # A value that presses against its bound is held, or the others would count on it moving.
        held = np.isclose(actual, np.where(pull < 0, *self._bounds))
        return slopes @ slopes.T + np.diag(1e6 * held), pull

    def beats_level_seabed(self, pit: _Trial) -> bool:
        """Beside the unit too, since a buried base may echo just as a pit's floor would."""
        beside, shown = copy(self), self._covered == 0
        beside._weights, beside._echo = self._weights * shown, self._echo * shown
        beside._covered = np.zeros_like(self._covered)
        flat = beside._descend(pit.values, 3, level=True)
        gain = self.trial(flat.values).cost - pit.cost
        gains = (flat.misses**2 - pit.misses**2)[: shown.size]
        return bool(gain > EVIDENCE and gains[shown.ravel()].sum() > BESIDE_SHARE * gain)

    def _descend(self, start: Floats, steps: int, *, level: bool = False) -> _Trial:
        trial = partial(self.trial, level=level)
        return descend(trial, self.equations, start, steps, DAMPING, SETTLED)

    def _misses(self, values: Floats) -> Floats:
        seen = self.unknowns(values)
        bed = self._fan.greys(seen) * self._weights
        # A unit's faces hang like a curtain, down to where they meet the ground.
        foot_m = depths(seen, self._fan.along_m, seen.aside + self._side_m / 2)
        foot_m += seen.line + seen.bank + GLARE_M
        faces = (4 * (foot_m + self._heights_m) + 0.7).clip(0, 1)
        faces *= self._covered
        bed_bed, bed_faces, bed_echo = (_dot(bed, each) for each in (bed, faces, self._echo))
        bed_bed += 1e-3
        crossed = bed_bed * _dot(faces, self._echo) - bed_faces * bed_echo
        of_faces = (crossed / (bed_bed * (_dot(faces, faces) + 1) - bed_faces**2)).clip(0)
        of_bed = ((bed_echo - bed_faces * of_faces) / bed_bed).clip(0)
        misses = (of_bed * bed + of_faces * faces - self._echo).reshape(len(values), -1)
        # A large miss is a rock or a ripple, and counts only by its size, not by its square.
        misses /= np.sqrt(ALIKE * np.sqrt(1 + misses * misses / 4))
        return np.hstack([misses, values], dtype=np.float32)


def _dot(one: Floats, other: Floats) -> Floats:
    return np.asarray(np.einsum("...i,...i", one, other)[..., None])


def _nudged(values: Floats) -> Floats:
    """The values as they are, and then with each in turn a little larger."""
    return values + NUDGE * np.eye(len(values) + 1, len(values), -1)


def _covered(cube: Cube, along_m: Floats, heights_m: Floats) -> np.ndarray:
    """Columns x rows: within the cube's outline, or its glare."""
    ways = np.exp(-1j * np.angle(1j * np.diff(cube.edges).ravel()))
    reaches_m = (cube.corners[:, None] * ways).real
    places_m = ((along_m[:, None] + 1j * heights_m)[..., None] * ways).real
    return np.asarray(
        (np.abs(places_m - reaches_m.mean(0)) < np.ptp(reaches_m, 0) / 2 + GLARE_M).all(-1)
    )
