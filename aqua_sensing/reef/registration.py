"""Lays a survey on an earlier one, before their units are compared one by one.

A GNSS error, a wrong clock or a wrong lever arm shifts all the units of a line alike. Each would
then be paired with its neighbour, and the differences would pass for changes.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from aqua_sensing.core.arrays import Floats
from aqua_sensing.reef.merging import PARALLEL
from aqua_sensing.reef.passes import Pass
from aqua_sensing.reef.units import ReefUnit

# How far a shift is looked for, along a line and across it.
SEARCHED_M = (60.0, 10.0)
MOST_PASSES, MOST_NEIGHBOURS = 40, 30
# A shift of more standard deviations is no GNSS error. Over lines in several directions those
# errors partly cancel, so less is enough.
LARGE_FOR_A_LINE, LARGE_FOR_A_SURVEY = 3.0, 1.8
# A large shift must pair so many more units than any small one.
MORE_UNITS = 0.9
LEAST_VOTES = 2.0


class NotComparable(Exception):
    """Its text completes "the earlier survey could not be compared:"."""


def registered(
    earlier: Sequence[ReefUnit], units: Sequence[ReefUnit], shared: Sequence[Pass]
) -> list[ReefUnit]:
    """The units without the small shift that their line has against the earlier survey.

    `shared` are the passes over seabed that both covered. A large shift raises `NotComparable`.
    """
    directions: list[list[Pass]] = []
    for seen in shared if earlier else ():
        same = (each for each in directions if each[0].located.axis @ seen.located.axis > PARALLEL)
        if (group := next(same, None)) is None:
            directions.append(group := [])
        group.append(seen)
    if len(directions) > 1:
        _shift_ahead_m(earlier, shared, LARGE_FOR_A_SURVEY)
    steps: dict[Pass, Floats] = {}
    for group in directions:
        ahead_m = _shift_ahead_m(earlier, group, LARGE_FOR_A_LINE)
        steps |= {seen: ahead_m * seen.located.axis for seen in group}
    moved = []
    for unit in units:
        east_m, north_m = next((steps[seen] for seen in unit.seen if seen in steps), (0.0, 0.0))
        moved.append(replace(unit, east_m=unit.east_m - east_m, north_m=unit.north_m - north_m))
    return moved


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
