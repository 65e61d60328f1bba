"""The dates that cameras and recorders put in the names of files."""

from __future__ import annotations

import datetime
import re
from contextlib import suppress
from dataclasses import dataclass

_DATE = re.compile(
    r"(?<!\d)(20\d\d)(?P<dash>[-_./]?)(\d\d)(?P=dash)(\d\d)"
    r"(?:(?:[-_ ./T]{0,3}| at )([01]\d|2[0-3])[-_:.h]?([0-5]\d)"
    r"(?:[-_:.m]?([0-5]\d)(?:[-_.]?(?P<fraction>\d{3}(?:\d{3})?))?)?(?P<utc>Z\b)?)?(?!\d)"
)


@dataclass(frozen=True)
class Start:
    time_s: float
    """Unix time."""
    timed: bool = True
    """False where only the day is known. It is then taken to be noon."""


def date_in(name: str) -> Start | None:
    """Year first, as in `2027-01-31_08-00-00`. Local time, unless a Z follows."""
    for found in reversed(list(_DATE.finditer(name))):
        year, _, month, day, hour, minute, second, *_ = found.groups()
        clock = f"{hour or 12}:{minute or '00'}:{second or '00'}{'+00:00' * bool(found['utc'])}"
        with suppress(ValueError):
            whole_s = datetime.datetime.fromisoformat(f"{year}-{month}-{day}T{clock}").timestamp()
            return Start(whole_s + float(f"0.{found['fraction'] or 0}"), hour is not None)
    return None


def without_date(name: str) -> str:
    kept = _DATE.sub(lambda found: " " if date_in(found[0]) else found[0], name)
    return re.sub(r"[-_. ]* [-_. ]*", " ", kept).strip("-_. ")
