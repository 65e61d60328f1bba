"""Finds the stretches in which a GNSS or a compass keeps talking but cannot be believed."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.ndimage import median_filter, minimum_filter1d

from aqua_sensing.core.arrays import Floats
from aqua_sensing.navigation.readings import ReadingSeries

STUCK_FIX = "the GNSS is stuck on one fix while the vessel moves"
JUMPED_FIX = "the GNSS position jumps further than the vessel can sail"
POOR_FIX = "the GNSS reports a poor fix, worse than the HDOP that vessel.max_hdop allows"
STUCK_HEADING = "the heading is stuck on one value while the vessel sails another way"

EARTH_RADIUS_M = 6.371e6
# An error in metres stands for the HDOP that a plain receiver would need to be that far off.
METRES_PER_HDOP = 2.0
# Drivers repeat the latest fix, and coarse ones move in steps of 2 m. A stuck fix outlasts both.
STUCK_FIX_S, STUCK_FIX_M = 1.9, 4.0
# A vessel that really lay still leaves at less than this speed.
DEPARTURE_M_S = 3.0
TOP_SPEED_M_S, FIX_SCATTER_M = 15.0, 10.0
# A jump that is undone within this time marks an excursion, such as a reflection causes.
EXCURSION_S = 300.0
# A receiver may take this long to settle after a gap. Any other lasting jump leaves both of its
# sides in doubt.
SETTLING_S, DOUBTED_S = 10.0, 120.0
# A constant heading is stuck if the track runs this far off it, this fast, for this long.
OFF_COURSE_DEG, UNDER_WAY_M_S, OFF_COURSE_S = 30.0, 0.7, 8
COURSE_BASELINE_S = 4


class Fault(NamedTuple):
    start_s: float
    end_s: float
    cause: str


def fix_faults(
    fixes: ReadingSeries,
    speeds: Sequence[ReadingSeries],
    odometry_m: Callable[[float, float], float],
    max_gap_s: float,
) -> list[Fault]:
    """`odometry_m` gives the distance between two moments by another sensor, or 0."""
    times, places = _track(fixes)
    steps, intervals = np.diff(places), np.diff(times)
    stated = [each.table() for each in speeds]
    faults = []
    for first, last in _constant_runs(times, places[:, None], STUCK_FIX_S):
        start_s, end_s = times[first], times[last]
        sailed_m = [_sailed_m(*each, start_s, end_s) for each in stated]
        if last < len(steps):
            sailed_m.append(abs(steps[last]) - DEPARTURE_M_S * intervals[last])
        if max([odometry_m(start_s, end_s), *sailed_m]) > STUCK_FIX_M:
            faults.append(Fault(start_s, _next_s(times, last), STUCK_FIX))
            # Catching up is no jump.
            steps[last : last + 1] = 0
    return faults + list(_jumps(times, steps, max_gap_s))


def heading_faults(
    headings: ReadingSeries, fixes: ReadingSeries, bearing_deg: Callable[[float], float]
) -> list[Fault]:
    """A heading that never changes may be true, so only the track can show it to be stuck."""
    (times, values), (fix_times, places) = headings.table(), _track(fixes)
    faults = []
    for first, last in _constant_runs(times, values, OFF_COURSE_S + COURSE_BASELINE_S):
        # Fixes are only interpolated between their own ends.
        seconds = np.arange(max(times[first], fix_times[0]), min(times[last], fix_times[-1]))
        track = np.interp(seconds, fix_times, places)
        velocity = (track[COURSE_BASELINE_S:] - track[:-COURSE_BASELINE_S]) / COURSE_BASELINE_S
        ahead = np.exp(1j * math.radians(90 - bearing_deg(times[first])))
        off_course = np.abs(np.angle(velocity / ahead, deg=True)) > OFF_COURSE_DEG
        off_course &= np.abs(velocity) > UNDER_WAY_M_S
        if minimum_filter1d(off_course, OFF_COURSE_S, mode="constant").any():
            faults.append(Fault(times[first], _next_s(times, last), STUCK_HEADING))
    return faults


def _track(fixes: ReadingSeries) -> tuple[Floats, np.ndarray]:
    """The times, and metres east plus i times metres north."""
    times, rows = fixes.table()
    latitudes, longitudes = np.radians(rows[:, 0]), np.unwrap(np.arctan2(rows[:, 1], rows[:, 2]))
    return times, EARTH_RADIUS_M * (longitudes * math.cos(latitudes[0]) + 1j * latitudes)


def _constant_runs(times: Floats, rows: np.ndarray, least_s: float) -> list[tuple[int, int]]:
    """The first and last index of each stretch of equal rows that lasts so long."""
    changes = np.flatnonzero((rows[1:] != rows[:-1]).any(axis=1))
    firsts, lasts = np.append(0, changes + 1), np.append(changes, len(times) - 1)
    long = times[lasts] - times[firsts] >= least_s
    return list(zip(firsts[long].tolist(), lasts[long].tolist(), strict=True))


def _next_s(times: Floats, index: int) -> float:
    return float(times[index + 1]) if index + 1 < len(times) else math.inf


def _sailed_m(times: Floats, speeds: Floats, start_s: float, end_s: float) -> float:
    """Low speeds give no reading, so a reading counts for two seconds at most."""
    inside = slice(*np.searchsorted(times, (start_s, end_s), "right"))
    return float(speeds[inside, 0] @ np.diff(times[inside], prepend=start_s).clip(max=2))


def _jumps(times: Floats, steps: np.ndarray, max_gap_s: float) -> Iterator[Fault]:
    intervals, lengths = np.diff(times), np.abs(steps)
    usual_m_s = median_filter(lengths / np.maximum(intervals, 1e-3), 9)
    possible_m = FIX_SCATTER_M + np.minimum(2 * usual_m_s, TOP_SPEED_M_S) * intervals
    in_gap = intervals > max_gap_s
    # The first and last index of each stretch without a gap.
    firsts = np.append(0, np.flatnonzero(in_gap) + 1)
    lasts = np.append(np.flatnonzero(in_gap), len(intervals))
    jumps = np.flatnonzero((lengths > possible_m) & ~in_gap).tolist()
    while jumps:
        at, stretch = jumps[0], np.searchsorted(lasts, jumps[0])
        soon = jumps[: np.searchsorted(times[jumps], times[at] + EXCURSION_S, "right")]
        offsets = np.abs(np.cumsum(steps[soon]))
        undone = np.flatnonzero(offsets < np.maximum.accumulate(offsets) / 2)
        start_s, end_s = times[at], times[at + 1]
        if len(undone):
            end_s = times[soon[undone[0]] + 1]
        elif start_s - times[firsts[stretch]] < SETTLING_S:
            start_s = times[firsts[stretch]]
        elif times[lasts[stretch]] - end_s < SETTLING_S:
            end_s = _next_s(times, lasts[stretch])
        else:
            start_s, end_s = start_s - DOUBTED_S, end_s + DOUBTED_S
        yield Fault(start_s, end_s, JUMPED_FIX)
        del jumps[: undone[0] + 1 if len(undone) else 1]
