"""Every source of navigation, and the choice of the best healthy one at each moment."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from aqua_sensing.navigation import health, rigid
from aqua_sensing.navigation.mounting import Mounting
from aqua_sensing.navigation.readings import Kind, Reading, ReadingSeries, Values, degrees_of
from aqua_sensing.settings.site import Vessel

# Live, faults are looked for anew this often.
RECHECK_S = 0.5


class Sources:
    def __init__(self, vessel: Vessel, mounting: Mounting, *, live: bool) -> None:
        self._vessel, self._mounting, self._live = vessel, mounting, live
        self._series: dict[tuple[Kind, str], ReadingSeries] = {}
        self.ranked: dict[Kind, list[ReadingSeries]] = defaultdict(list)
        """Of each kind, the best first."""
        self._faults: dict[ReadingSeries, tuple[float, list[health.Fault]]] = {}

    def __iter__(self) -> Iterator[ReadingSeries]:
        return iter(self._series.values())

    def add(self, reading: Reading) -> None:
        key = reading.kind, reading.source
        if key not in self._series:
            self._series[key] = ReadingSeries(reading, live=self._live)
            self.ranked[reading.kind].append(self._series[key])
            self.ranked[reading.kind].sort(key=lambda series: series.about.rank)
        self._series[key].add(reading)
        if not self._live:
            self._faults.clear()

    def at(
        self, kind: Kind, time_s: float, faults: list[str] | None = None
    ) -> tuple[Reading, Values] | None:
        """Why any better source was passed over is appended to `faults`."""
        for series in self.ranked[kind]:
            if values := series.at(time_s, self._vessel.max_gap_s):
                if not (cause := self.fault(series, time_s)):
                    return series.about, values
                if faults is not None:
                    faults.append(cause)
        return None

    def fault(self, series: ReadingSeries, time_s: float) -> str:
        """Why the series cannot be believed at that time; empty if it can."""
        if series.about.kind == "fix":
            hdop, error_m = self.fix_quality(series.about, time_s)
            if max(hdop, error_m / health.METRES_PER_HDOP) > self._vessel.max_hdop:
                return health.POOR_FIX
        checked_s, faults = self._faults.get(series, (None, []))
        if checked_s is None or (self._live and abs(time_s - checked_s) > RECHECK_S):
            faults = self._find_faults(series)
            self._faults[series] = time_s, faults
        return next((each.cause for each in faults if each.start_s <= time_s < each.end_s), "")

    def fix_quality(self, fix: Reading, time_s: float) -> tuple[float, float]:
        """The HDOP and the error in metres that the receiver states; 0 for what it does not."""
        if error_m := self._stated("fix_error", time_s, fix.source):
            return 0.0, error_m
        # RMC and GLL state none. Their own talker's applies, or else any, as on a chart plotter.
        return self._stated("hdop", time_s, fix.source[:2]) or self._stated("hdop", time_s), 0.0

    def _stated(self, kind: Kind, time_s: float, source: str = "") -> float:
        own = (each for each in self.ranked[kind] if each.about.source.startswith(source))
        values = (each.at(time_s, self._vessel.max_gap_s) for each in own)
        return next(filter(None, values), (0.0,))[0]

    def _find_faults(self, series: ReadingSeries) -> list[health.Fault]:
        kind, fixes = series.about.kind, self.ranked["fix"]
        if kind == "fix":
            speeds = self.ranked["speed"]
            return health.fix_faults(series, speeds, self._odometry_m, self._vessel.max_gap_s)
        gives_north = kind == "imu" and self._vessel.imu_heading != "none"
        if not (gives_north or kind in ("heading", "magnetic")):
            return []

        def bearing_deg(time_s: float) -> float:
            values = series.nearest(time_s)[1]
            if kind != "imu":
                return degrees_of(values)
            turn = self._mounting.hull_in(series.about.frame, time_s)
            return 90 - math.degrees(rigid.to_pose(rigid.from_quaternion(values) @ turn).yaw_rad)

        return [f for each in fixes for f in health.heading_faults(series, each, bearing_deg)]

    def _odometry_m(self, start_s: float, end_s: float) -> float:
        # Live, the odometry may not have reached the newest fix.
        start, end = map(self._mounting.hull_in_world, (start_s, end_s - RECHECK_S))
        return 0.0 if start is None or end is None else float(np.linalg.norm((end - start)[:2, 3]))
