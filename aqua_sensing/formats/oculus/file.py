"""What the three kinds of Oculus file share: stored messages, and the time of each ping."""

from __future__ import annotations

import math
from abc import abstractmethod
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import islice
from statistics import median  # NumPy's would import its masked arrays.
from typing import NamedTuple

import numpy as np

from aqua_sensing.core.frames import SonarFrame
from aqua_sensing.formats.oculus.protocol import (
    PING_ID,
    PingHead,
    parse_header,
    parse_ping,
    parse_ping_head,
    pressure_bar,
)
from aqua_sensing.formats.reader import (
    COUNTED_BYTES,
    COUNTED_FRAMES,
    MAX_TIME_S,
    SAMPLED_FRAMES,
    Extent,
    Losses,
    Recording,
)

_PROBES = 16

_CLOCK_PINGS = 60
_UNITS_S = (1.0, 1e-3, 1e-6, 1e-9)
_YEAR_2000_S = 9.4e8
_MAX_MISSED_PINGS = 1000


class Stored(NamedTuple):
    position: int
    """A byte offset or row number, from which reading can start."""
    stamp: float
    """In the file's own unit."""
    message: bytes


class OculusFile(Recording):
    @abstractmethod
    def _messages(self, start: int, losses: Losses, *, heads_only: bool) -> Iterator[Stored]:
        """Whole messages from `start` on. With `heads_only` their images may be left out."""

    def _end(self) -> int:
        """The position after the last message."""
        return self.path.stat().st_size

    def _pings(
        self, start: int, losses: Losses, *, heads_only: bool = True
    ) -> Iterator[tuple[Stored, PingHead]]:
        for stored in self._messages(start, losses, heads_only=heads_only):
            with losses.skipping():
                if parse_header(stored.message).message_id == PING_ID:
                    yield stored, parse_ping_head(stored.message)

    def _read(self, losses: Losses) -> Iterator[SonarFrame]:
        for time_s, stored in self._timed(self._pings(0, losses, heads_only=False)):
            with losses.skipping():
                yield parse_ping(stored.message).frame(time_s)

    def pressures(self) -> Iterator[tuple[float, float]]:
        with self._naming_the_file():
            for time_s, stored in self._timed(self._pings(0, Losses())):
                if (reading := pressure_bar(parse_ping_head(stored.message))) is not None:
                    yield time_s, reading

    @cached_property
    def _clock(self) -> Clock | None:
        pings = islice(self._pings(0, Losses()), _CLOCK_PINGS)
        return fit_clock([stored.stamp for stored, _ in pings])

    def _timed(self, pings: Iterable[tuple[Stored, PingHead]]) -> Iterator[tuple[float, Stored]]:
        clock, last = self._clock, None
        time_s = 0.0 if clock is None else clock.start_s - clock.period_s
        for stored, head in pings:
            if clock is not None:
                # Where stamps are whole seconds, the pings within each are spread evenly.
                stamp_s = stored.stamp * clock.unit_s
                latest_s = stamp_s + max(clock.tick_s - clock.period_s / 4, 0.0)
                time_s = max(stamp_s, min(latest_s, time_s + clock.period_s))
            elif last is not None:
                time_s += self._interval_s(last, head)
            last = head
            yield time_s, stored

    def _interval_s(self, last: PingHead, head: PingHead) -> float:
        """The time between two pings, from the pings alone."""
        if head.uptime_s is not None and last.uptime_s is not None:
            interval_s = head.uptime_s - last.uptime_s
            if 1e-3 < interval_s < 3600:
                return interval_s
        fired = head.ping_id - last.ping_id
        return (fired if 1 <= fired <= _MAX_MISSED_PINGS else 1) / self._assumed_fps()

    def _extent(self, losses: Losses) -> Extent:
        times: list[float] = []
        read_bytes, end = 0, self._end()
        for time_s, stored in self._timed(self._pings(0, losses)):
            if not 0 <= time_s <= MAX_TIME_S:
                losses.add("its time stamp is not possible")
                continue
            times.append(time_s)
            read_bytes += len(stored.message)
            effort = max(len(times) / COUNTED_FRAMES, read_bytes / COUNTED_BYTES)
            if len(times) > SAMPLED_FRAMES and effort > stored.position / end:
                # Damage is left to `frames`, which sees all of it.
                losses.damaged = 0
                return self._estimate(times, stored.position)
        return Extent(len(times), times[-1] - times[0])

    def _estimate(self, times: list[float], position: int) -> Extent:
        """Sample how closely pings lie in the rest of the file, from the last one counted."""
        counted, end = len(times) - 1, self._end()
        stride, densities = position / counted, []
        for start in np.linspace(position, end, _PROBES, endpoint=False):
            found = [ping.position for ping, _ in islice(self._pings(int(start), Losses()), 4)]
            if len(found) > 1:
                stride = (found[-1] - found[0]) / (len(found) - 1)
                densities.append(1 / stride)
        density = float(np.mean(densities)) if densities else 1 / stride
        frames = counted + max(1, math.floor((end - position) * density + 1e-3))
        duration_s = (times[-1] - times[0]) / counted * (frames - 1)
        if self._clock is not None:
            tail = self._pings(max(position, int(end - 4 * stride)), Losses())
            for stored, _ in islice(tail, COUNTED_FRAMES):
                if 0 <= stored.stamp * self._clock.unit_s <= MAX_TIME_S:
                    duration_s = stored.stamp * self._clock.unit_s - times[0]
        return Extent(frames, duration_s, estimated=True)


class Clock(NamedTuple):
    unit_s: float
    start_s: float = 0.0
    period_s: float = 0.0
    tick_s: float = 0.0
    """The stamps' resolution, where it is too coarse to tell pings apart."""


def fit_clock(stamps: list[float]) -> Clock | None:
    """Tell the unit of a log's first stamps from their spacing. None if they never advance.

    Writers differ, and a wrong unit would scale every speed by a thousand.
    """
    values = np.array([stamp for stamp in stamps if 0 <= stamp < 1e19])
    steps = np.diff(values)
    (advances,) = np.nonzero(steps > 0)
    if not len(values) or (len(values) > 1 and not len(advances)):
        return None
    level = median(values.tolist())
    dated = [unit for unit in _UNITS_S if _YEAR_2000_S <= level * unit <= MAX_TIME_S]
    if len(values) == 1:
        return Clock(dated[0]) if dated else None
    tick = spacing = median(steps[advances].tolist())
    coarse = np.mean(steps == 0) > 0.4
    if coarse:
        spacing /= float(np.mean(np.diff(advances))) if len(advances) > 1 else len(values)
    # A plausible date allows time-lapse logs; otherwise a ping takes between 5 ms and 5 s.
    units = [unit for unit in dated if spacing * unit <= 60]
    units += [unit for unit in _UNITS_S if spacing * unit < 5]
    unit = units[0] if units else _UNITS_S[-1]
    if not coarse:
        return Clock(unit)
    start = values[advances[0] + 1] - (advances[0] + 1) * spacing
    return Clock(unit, float(start) * unit, spacing * unit, tick * unit)
