"""Lays an NMEA log's times on those of the pings."""

from __future__ import annotations

import math
from collections.abc import Sequence

from aqua_sensing.core.errors import FileError
from aqua_sensing.navigation.nmea import DAY_S
from aqua_sensing.navigation.nmea_log import ROLLOVER_S, NmeaLog

# The year 2000. An earlier stamp counts from the start of its recording.
DATED_FROM_S = 9.46e8
SAME_LENGTH_S = 4.5


def log_shift_s(
    log: NmeaLog, first_s: float, last_s: float, others: Sequence[NmeaLog] = ()
) -> float:
    """What to add to the log's times, for pings between these two.

    For a log that only its logger has timed, the `others` show how that logger's clock stands.
    """
    offsets = () if log.has_own_times else (each.logger_offset_s for each in others)
    offset_s = next(filter(None, offsets), 0.0)
    return offset_s + _midnight_s(log, first_s - offset_s, last_s - offset_s)


def _midnight_s(log: NmeaLog, first_s: float, last_s: float) -> float:
    if log.midnight_s is not None:
        behind_s = first_s - log.midnight_s
        rollovers = round(behind_s / ROLLOVER_S)
        explained = abs(behind_s - rollovers * ROLLOVER_S) < 2 * DAY_S
        return log.midnight_s + explained * rollovers * ROLLOVER_S
    if last_s - first_s > DAY_S:
        raise FileError(
            log.path,
            "states no date, and the pings span more than a day: analyse each day by itself",
        )
    start_s = next((reading.time_s for reading in log.readings()), 0.0)
    return math.floor((last_s - start_s) / DAY_S) * DAY_S


def start_by_length(log: NmeaLog, duration_s: float) -> float | None:
    """When a recording without a clock began, if the log is just as long."""
    times = [reading.time_s for reading in log.readings() if reading.kind == "fix"]
    spare_s = max(times) - min(times) - duration_s if times else math.inf
    if abs(spare_s) > min(SAME_LENGTH_S, 0.2 * duration_s):
        return None
    # Up to a second is the fixes' own spacing. More is a margin, taken to be even.
    return (log.midnight_s or 0.0) + min(times) + (spare_s / 2 if spare_s > 1.05 else 0.0)
