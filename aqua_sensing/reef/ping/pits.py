"""Checks marked pits against the echoes, since the network draws every pit near average size.

Points are complex, as in `attitude`.
"""

from __future__ import annotations

import numpy as np

from aqua_sensing.core.arrays import Floats, Ints
from aqua_sensing.reef.ping.bed_profile import COLUMN_M, RIM_M, BedProfile, runs
from aqua_sensing.reef.ping.seabed import quick_median
from aqua_sensing.reef.ping.subsidence import pit_area

# A hollow is a pit if so many columns show so deep.
DEEP_M, DEEP_COLUMNS = 0.2, 4
THIN_ECHO_M = 0.55
"""A thicker echo may be the seabed to the sides of a pit, with the pit's floor beneath it."""
BESIDE_M = 0.3
FOOT, BEFORE = np.arange(-2, 10), np.arange(-35, -5)
"""In columns from a unit's near edge: where its foot shows, and the seabed to compare it with."""


def refine_pits(profile: BedProfile, marked: list[np.ndarray]) -> list[np.ndarray]:
    """A thick beam only ever makes a pit look shallower, so the larger of two readings is kept."""
    along, depths = profile.along, profile.filled()
    traced = [
        _trapezium(along[first:last], depths[first:last])
        for first, last in runs(depths > RIM_M)
        if np.count_nonzero(profile.depths[first:last] > DEEP_M) >= DEEP_COLUMNS
    ]
    kept = []
    for pit in (_deepened(each, profile) for each in marked):
        area = sum(pit_area(each) for each in traced if _overlap(pit, each))
        # One level side will do where the echoes show the pit to lie on the other.
        if pit_area(pit) > area and _level_sides(pit, profile) < (1 if area else 2):
            kept.append(pit)
    return kept + [pit for pit in traced if not any(_overlap(pit, each) for each in kept)]


def _deepened(pit: np.ndarray, profile: BedProfile) -> np.ndarray:
    """A unit's shadow hides the pit's floor, so take the depth from the foot of its near face."""
    under = _under(pit, profile)
    if len(under) < len(FOOT) or np.isnan(profile.ends[under]).mean() < 0.3:
        return pit
    foot, before = (profile.ends.take(under[0] + each, mode="clip") for each in (FOOT, BEFORE))
    level = np.abs(profile.depths.take(under[0] + BEFORE, mode="clip")) < 2 * RIM_M
    foot, before = foot[np.isfinite(foot)], before[level & np.isfinite(before)]
    if min(len(foot), len(before)) < DEEP_COLUMNS:
        return pit
    points = np.sort(pit)
    floor_m = np.sort(foot)[-DEEP_COLUMNS] - quick_median(before)
    points[1:3] -= 1j * max(floor_m + points[1:3].imag.mean(), 0)
    return points


def _under(pit: np.ndarray, profile: BedProfile) -> Ints:
    along = profile.along
    return np.flatnonzero(profile.covered & (along > pit.real.min()) & (along < pit.real.max()))


def _level_sides(pit: np.ndarray, profile: BedProfile) -> int:
    """On how many sides the seabed shows thin and level right up to a unit, in place of a wall."""
    first, last = pit.real.min(), pit.real.max()
    inside = (profile.along > first - BESIDE_M) & (profile.along < last + BESIDE_M)
    under = _under(np.array([first - BESIDE_M, last + BESIDE_M]), profile)
    if not len(under):
        return 0
    beside = under[0] - np.arange(1, DEEP_COLUMNS + 1), under[-1] + np.arange(1, DEEP_COLUMNS + 1)
    return sum(
        bool(inside.take(side[0], mode="clip"))
        and float(profile.depths.take(side, mode="clip").mean()) < RIM_M / 2
        and quick_median(profile.thickness.take(side, mode="clip")) < THIN_ECHO_M
        for side in beside
    )


def _trapezium(along: Floats, depths: Floats) -> np.ndarray:
    """The paper's four points, with the rims and the area of what was traced."""
    start, end = along.min() - COLUMN_M, along.max() + COLUMN_M
    area = depths.sum() * COLUMN_M
    floor = max(np.sort(depths)[len(depths) * 3 // 4], area / (end - start))
    wall = min(end - start - area / floor, (end - start) / 2)
    down = -1j * area / (end - start - wall)
    return np.array([start, start + wall + down, end - wall + down, end])


def _overlap(one: np.ndarray, other: np.ndarray) -> bool:
    return bool(one.real.min() < other.real.max() and other.real.min() < one.real.max())
