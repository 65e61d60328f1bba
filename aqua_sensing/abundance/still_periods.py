"""Finds the stretches of a continuous log in which the sonar stayed at one depth."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from scipy.ndimage import maximum_filter1d, median_filter, uniform_filter1d

from aqua_sensing.core.arrays import Flags, Floats
from aqua_sensing.core.frames import SonarFrame

METRES_PER_BAR = 10.2
SHORTEST_S = 2.0
SETTLING_S = 0.4
# Each is tried in turn: depth change over 1.5 s, and the picture's change over its usual one.
_DEPTH_STEPS_M = (0.015, 0.03, 0.06, 0.12)
_PICTURE_RATIOS = (1.2, 1.35, 1.6, 2.0, 3.0)
_CELLS = (24, 64)
# An even split cannot tell when each move began, so it leaves out this much at either end.
_EVEN_MARGIN = 0.2

Period = tuple[float, float]
"""Start and end, in seconds from the recording's first frame."""


@dataclass(frozen=True, eq=False)
class Trace:
    """What each frame of one recording says about the sonar's movement."""

    times_s: Floats
    changes: Floats
    """Of the picture, since the frame before."""
    depths_m: Floats | None
    """From a pressure sensor, and so with an unknown offset."""

    @property
    def step_s(self) -> float:
        steps = np.diff(self.times_s)
        return float(np.median(steps[steps > 0])) if (steps > 0).any() else 0.1

    def frames_in(self, seconds: float) -> int:
        """An odd number, for centred windows."""
        return min(round(seconds / self.step_s), len(self.times_s)) // 2 * 2 + 1

    def depth_m(self, period: Period) -> float | None:
        inside = (self.times_s >= period[0]) & (self.times_s < period[1])
        if self.depths_m is None or not inside.any():
            return None
        return float(np.median(self.depths_m[inside]))


@dataclass(frozen=True)
class Proposal:
    evidence: str
    periods: list[list[Period]]
    """For each recording."""

    @property
    def count(self) -> int:
        return sum(map(len, self.periods))


def trace(frames: Iterable[SonarFrame], pressures: Iterable[tuple[float, float]]) -> Trace:
    """`pressures` are time stamps with readings in bar; there may be none."""
    stamps, changes, last = [], [], None
    for frame in frames:
        cells = cv2.resize(frame.echo.astype(np.float32), _CELLS, interpolation=cv2.INTER_AREA)
        cells = np.log(np.maximum(cells, 0) + 1e-3 * max(float(cells.max()), 1e-20))
        stamps.append(frame.info.time_s)
        changes.append(0.0 if last is None else float(np.abs(cells - last).mean()))
        last = cells
    changes[0] = changes[min(1, len(changes) - 1)]
    readings = np.array(list(pressures)).reshape(-1, 2)
    depths_m = None
    # A sonar without the sensor repeats one value.
    if 2 * len(readings) > len(stamps) and np.ptp(readings[:, 1]):
        depths_m = METRES_PER_BAR * np.interp(stamps, *readings.T)
    return Trace(np.array(stamps) - stamps[0], np.array(changes), depths_m)


def propose(traces: Sequence[Trace], expected: int) -> Proposal:
    """The most trustworthy split into `expected` periods, or failing that the nearest to it."""
    return min(_proposals(traces), key=lambda proposal: abs(proposal.count - expected))


def split_evenly(one: Trace, count: int) -> Proposal:
    """For a log that starts and ends at rest, with equally long stays."""
    end_s = float(one.times_s[-1]) + one.step_s
    margins = np.array([_EVEN_MARGIN, 1 - _EVEN_MARGIN])
    periods = (np.arange(count)[:, None] + margins) * end_s / count
    periods[0, 0], periods[-1, 1] = 0, end_s
    return Proposal("an even split", [[(start, end) for start, end in periods.round(2).tolist()]])


def _proposals(traces: Sequence[Trace]) -> Iterator[Proposal]:
    if all(one.depths_m is not None for one in traces):
        for step_m in _DEPTH_STEPS_M:
            periods = [_between(one, _depth_changes(one, step_m)) for one in traces]
            yield Proposal("the pressure sensor", periods)
    at_rest = [_between(one, np.zeros(len(one.times_s), bool)) for one in traces]
    yield Proposal("pauses in the recording", at_rest)
    # Passing fish change the picture too, so a split counts only if two thresholds agree on it.
    looser = None
    for ratio in _PICTURE_RATIOS:
        periods = [_between(one, _picture_changes(one, ratio)) for one in traces]
        proposal = Proposal("sudden changes of the picture", periods)
        if looser and looser.count == proposal.count:
            yield looser
        looser = proposal


def _depth_changes(one: Trace, step_m: float) -> Flags:
    assert one.depths_m is not None
    window = one.frames_in(1.5)
    despiked = median_filter(one.depths_m, 3, mode="nearest")
    smooth = uniform_filter1d(despiked, one.frames_in(1.0), mode="nearest")
    spread = maximum_filter1d(smooth, window) + maximum_filter1d(-smooth, window)
    moving: Flags = spread > max(step_m, 2.5 * float(np.quantile(spread, 0.4)))
    return moving


def _picture_changes(one: Trace, ratio: float) -> Flags:
    # The usual change is that of the busier side, as one depth may hold far more fish.
    window = one.frames_in(8.0)
    around = median_filter(one.changes, window, mode="mirror")
    rows = np.arange(len(around))
    before, after = (around.take(rows + side * (window // 2), mode="clip") for side in (-1, 1))
    sudden = one.changes > ratio * np.maximum(before, after)
    moving: Flags = maximum_filter1d(sudden, one.frames_in(2 * SETTLING_S))
    return moving


def _between(one: Trace, moving: Flags) -> list[Period]:
    times_s, half_step_s = one.times_s, one.step_s / 2
    paused = np.diff(times_s) > max(1.0, 5 * one.step_s)
    cuts = np.flatnonzero(paused | np.diff(moving)) + 1
    shortest_s = SHORTEST_S if moving.any() else 0.0
    return [
        (round(max(run[0] - half_step_s, 0.0), 3), round(run[-1] + half_step_s, 3))
        for first, part in zip([0, *cuts], np.split(times_s, cuts), strict=True)
        if not moving[first] and len(run := part.tolist()) > 1 and run[-1] - run[0] >= shortest_s
    ]
