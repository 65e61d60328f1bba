"""What every source of navigation is turned into, and the store that interpolates it."""

from __future__ import annotations

import math
from array import array
from bisect import bisect_left
from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np

from aqua_sensing.core.arrays import Floats

Kind = Literal[
    "fix",  # Latitude in degrees, then the longitude as a direction.
    "hdop",  # The horizontal dilution of precision.
    "fix_error",  # Metres: one standard deviation, as the receiver states it.
    "speed",  # Over the ground, in metres a second.
    "heading",  # A direction, clockwise from true north.
    "magnetic",  # Likewise from magnetic north.
    "course",  # Over the ground, likewise from true north.
    "variation",  # Degrees, east positive.
    "attitude",  # Degrees of roll with port up, and of pitch with the bow up.
    "heave",  # Metres up.
    "imu",  # A quaternion as x, y, z, w.
    "transform",  # x, y, z and a quaternion, of `frame` in `parent`.
    "mounting",  # The same, for all time.
]
Values = tuple[float, ...]

# Stamps that are this close to the end of a series take its last value.
HOLD_S = 0.11
# A live stamp that goes back further is a bag that loops, or a simulator that restarted.
RESTART_S = 2.0


class Reading(NamedTuple):
    kind: Kind
    time_s: float
    values: Values
    source: str = ""
    """Readings of different sources are never mixed."""
    rank: int = 0
    """Of the sources that cover a moment, the lowest is used."""
    frame: str = ""
    parent: str = ""


def direction(degrees: float) -> Values:
    """An angle as its sine and cosine, which can be interpolated through north."""
    return math.sin(math.radians(degrees)), math.cos(math.radians(degrees))


def degrees_of(values: Values) -> float:
    return math.degrees(math.atan2(values[-2], values[-1]))


class ReadingSeries:
    """The readings of one kind from one source."""

    def __init__(self, first: Reading, *, live: bool) -> None:
        self.about, self._live = first, live
        self._width = len(first.values)
        self._times, self._values = array("d"), array("d")
        self._in_order = True

    def add(self, reading: Reading) -> None:
        if self._live and self._times and reading.time_s < self._times[-1] - RESTART_S:
            del self._times[:], self._values[:]
        self._in_order &= not self._times or reading.time_s >= self._times[-1]
        self._times.append(reading.time_s)
        self._values.extend(reading.values)

    @property
    def span_s(self) -> tuple[float, float]:
        self._sort()
        return self._times[0], self._times[-1]

    def at(self, time_s: float, max_gap_s: float) -> Values | None:
        """Interpolated, and None in a gap. Nothing is extrapolated."""
        after, times = self._index(time_s), self._times
        if 0 < after < len(times) and (gap_s := times[after] - times[after - 1]) <= max_gap_s:
            was, now = self._row(after - 1), self._row(after)
            if self.about.kind in ("imu", "transform") and np.dot(was[-4:], now[-4:]) < 0:
                now = (*now[:-4], *(-part for part in now[-4:]))  # q and -q are one rotation.
            share = (time_s - times[after - 1]) / gap_s
            return tuple(old + share * (new - old) for old, new in zip(was, now, strict=True))
        nearest_s, values = self.nearest(time_s)
        return values if abs(nearest_s - time_s) <= HOLD_S else None

    def nearest(self, time_s: float) -> tuple[float, Values]:
        after = self._index(time_s)
        places = (max(after - 1, 0), min(after, len(self._times) - 1))
        place = min(places, key=lambda place: abs(self._times[place] - time_s))
        return self._times[place], self._row(place)

    def between(self, start_s: float, end_s: float) -> Iterator[tuple[float, Values]]:
        for place in range(self._index(start_s), self._index(end_s)):
            yield self._times[place], self._row(place)

    def table(self) -> tuple[Floats, Floats]:
        """A copy of the times, and of the values with a row for each."""
        self._sort()
        return np.array(self._times), np.array(self._values).reshape(-1, self._width)

    def forget_before(self, time_s: float, keep_s: float) -> None:
        """The last `keep_s` of a source that has fallen silent stay."""
        count = self._index(min(time_s, self.span_s[1]) - keep_s)
        del self._times[:count], self._values[: count * self._width]

    def _row(self, place: int) -> Values:
        return tuple(self._values[place * self._width : (place + 1) * self._width])

    def _index(self, time_s: float) -> int:
        self._sort()
        return bisect_left(self._times, time_s)

    def _sort(self) -> None:
        if not self._in_order:
            self._in_order = True
            times, rows = self.table()
            order = np.argsort(times, kind="stable")
            self._times = array("d", times[order].tobytes())
            self._values = array("d", rows[order].tobytes())
