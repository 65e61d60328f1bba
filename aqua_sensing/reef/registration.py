"""Lays a survey on an earlier one, before their units are compared one by one.

A GNSS error, a wrong clock or a wrong lever arm shifts all the units of a line alike. Each would
then be paired with its neighbour, and the differences would pass for changes.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree

from aqua_sensing.core.arrays import Floats
from aqua_sensing.reef.merging import PARALLEL
from aqua_sensing.reef.passes import Pass
from aqua_sensing.reef.units import ReefUnit, fused

# How far a shift is looked for, along a line and across it.
SEARCHED_M = (60.0, 10.0)
MOST_PASSES, MOST_NEIGHBOURS = 40, 30
# A shift of more standard deviations than this cannot be a GNSS error. The limit is lower for a
# whole survey, since the GNSS errors of its lines partly cancel.
LARGE_FOR_A_LINE, LARGE_FOR_A_SURVEY = 3.0, 1.8
# A large shift is believed if it pairs this many more units than any small one.
MORE_UNITS = 0.9
LEAST_VOTES = 2.0
# With a larger position error, units are told apart only if they stand twice as far apart.
VAGUE_M = 2.5


class NotComparable(Exception):
    """Its text completes "the earlier survey could not be compared:"."""


def registered(
    earlier: Sequence[ReefUnit], units: Sequence[ReefUnit], shared: Sequence[Pass]
) -> list[ReefUnit]:
    """The units without the small shift that their line has against the earlier survey.

    `shared` are the passes over seabed that both covered. A large shift raises `NotComparable`.
    """
    _check_units_can_be_told_apart(earlier, "the earlier survey")
    _check_units_can_be_told_apart(units, "this survey")
    directions: list[list[Pass]] = []
    for seen in shared if earlier else ():
        same = (each for each in directions if each[0].located.axis @ seen.located.axis > PARALLEL)
        if (group := next(same, None)) is None:
            directions.append(group := [])
        group.append(seen)
    common_m = _shift_ahead_m(earlier, shared, LARGE_FOR_A_SURVEY) if len(directions) > 1 else 0.0
    shifts_m: dict[Pass, float] = {}
    for group in directions:
        # A crossing line has too few units to show its own shift.
        own_m = _shift_ahead_m(earlier, group, LARGE_FOR_A_LINE)
        shifts_m |= dict.fromkeys(group, own_m or common_m)
    return [_moved_back(unit, shifts_m) if unit.seen else unit for unit in units]


def _check_units_can_be_told_apart(units: Sequence[ReefUnit], survey: str) -> None:
    if len(units) < 2:
        return
    places = [(unit.east_m, unit.north_m) for unit in units]
    spacing_m = np.median(KDTree(places).query(places, 2)[0][:, 1])
    error_m = np.median([unit.position_least_sd_m for unit in units])
    if error_m > max(VAGUE_M, spacing_m / 2):
        raise NotComparable(
            f"the positions of {survey} are only good to {error_m:.1f} m, which cannot tell apart "
            f"units that stand {spacing_m:.1f} m from each other. Check its GNSS, and "
            "vessel.clock_offset_s in its site.yaml"
        )


def _moved_back(unit: ReefUnit, shifts_m: dict[Pass, float]) -> ReefUnit:
    shifted = [seen.corrected(ahead_m=-shifts_m.get(seen, 0.0)) for seen in unit.seen]
    east_m, north_m = fused(shifted, unit.seen[0].located.fix_error_m)[0]
    return replace(unit, east_m=east_m, north_m=north_m)


def _shift_ahead_m(earlier: Sequence[ReefUnit], passes: Sequence[Pass], large: float) -> float:
    """Every pairing of a pass with an earlier unit proposes a shift, and the passes vote."""
    passes = passes[:: len(passes) // MOST_PASSES + 1]
    places = np.array([(unit.east_m, unit.north_m) for unit in earlier])
    proposals = [rows for seen in passes if len(rows := _proposals(seen, earlier, places))]
    if not proposals:
        return 0.0
    tried = np.vstack([np.zeros(2), *(rows[:, :2] for rows in proposals)])
    votes = np.zeros(len(tried))
    for rows in proposals:
        misses = (((tried[:, None] - rows[:, :2]) / rows[:, 2:4]) ** 2).sum(axis=2)
        votes += (rows[:, 4] * np.exp(-misses / 2)).max(axis=1)
    usual_sd_m = np.median(np.vstack(proposals)[:, 2:4], axis=0)
    small_votes = votes * (np.linalg.norm(tried / usual_sd_m, axis=1) < large)
    # One unit may well have moved, so it takes more than one vote.
    if votes.max() > max(small_votes.max(), 0.5) + MORE_UNITS:
        raise NotComparable(
            f"whole lines of units lie {math.hypot(*tried[votes.argmax()]):.1f} m from their "
            "earlier places. Units do not move in step, so one survey's clock, lever arm or GNSS "
            "is probably off. Check vessel.clock_offset_s and vessel.forward_m in site.yaml, "
            "or raise reef.gnss_error_m"
        )
    return float(tried[small_votes.argmax(), 0]) if small_votes.max() > LEAST_VOTES else 0.0


def _proposals(seen: Pass, earlier: Sequence[ReefUnit], places: Floats) -> Floats:
    """Rows of the shift along and across the line, its two errors, and how alike the units are."""
    east, north = seen.located.axis
    axes = np.array([[east, north], [-north, east]])
    shifts = (seen.located.top[:2] - places) @ axes.T
    near = np.flatnonzero((np.abs(shifts) < SEARCHED_M).all(axis=1)).tolist()
    rows = []
    for at in sorted(near, key=lambda at: math.hypot(*shifts[at]))[:MOST_NEIGHBOURS]:
        unit = earlier[at]
        own = np.square((seen.located.fix_error_m, seen.across_sd_m))
        sds = np.sqrt(np.diag(axes @ unit.covariance @ axes.T) + own)
        rows.append(
            (*shifts[at], *sds, 1 - unit.unlikeness(seen.size_m.value, seen.height_m.value) / 5)
        )
    return np.array(rows)
