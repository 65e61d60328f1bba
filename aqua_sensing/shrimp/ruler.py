"""Compares the cameras' lengths with those of a sample that was netted and measured."""

from __future__ import annotations

import datetime
import re
from collections import defaultdict
from pathlib import Path
from typing import Any

from aqua_sensing.core.errors import FileError
from aqua_sensing.formats.tables import Row, read_table
from aqua_sensing.shrimp.tally import Moments, ShrimpTally

LENGTHS_MM = (1, 1000)

Sample = dict[datetime.date | None, Moments]
"""Lengths by day, or all under None."""


def read_sample(path: Path) -> Sample:
    rows = read_table(path, {"length_mm": float}, {"date": str})
    if len(rows) < 2:
        raise FileError(path, "needs the lengths of at least two shrimp")
    sample: defaultdict[datetime.date | None, Moments] = defaultdict(Moments)
    for row, day in zip(rows, _days(path, rows), strict=True):
        if not LENGTHS_MM[0] <= row["length_mm"] <= LENGTHS_MM[1]:
            raise FileError(path, f"{row['length_mm']:g} mm is no shrimp's length", row.line)
        sample[day].add(row["length_mm"])
    return dict(sample)


def _days(path: Path, rows: list[Row]) -> list[datetime.date | None]:
    """A blank date is the one above it. The whole column decides whether days or months lead."""
    if not any(row["date"] for row in rows):
        return [None] * len(rows)
    readings: dict[str, list[datetime.date | None]] = {}
    texts, text = [], ""
    for row in rows:
        texts.append(text := row["date"] or text)
        if text not in readings:
            readings[text] = [_parsed(text, day_first) for day_first in (True, False)]
            if not any(readings[text]):
                raise FileError(path, f"date is '{text:.40}': write it as 2027-01-31", row.line)
    orders = {order for order in zip(*readings.values(), strict=True) if all(order)}
    if len(orders) != 1:
        row = next(
            row for row, text in zip(rows, texts, strict=True) if len(set(readings[text])) > 1
        )
        cause = f"date is '{row['date']:.40}', where day and month could be either way round"
        raise FileError(path, f"{cause}: write it as 2027-01-31", row.line)
    days = dict(zip(readings, orders.pop(), strict=True))
    return [days[text] for text in texts]


def _parsed(text: str, day_first: bool) -> datetime.date | None:
    from dateutil.parser import parse

    numbers = re.match(r"(\d\d?)([/-])(\d\d?)\2", text)
    if not numbers:  # The year leads, the month has a name, or dots make it day first.
        day_first = not re.match(r"\d{4}", text)
    try:
        # A part that is missing would be taken from the default.
        defaults = datetime.datetime(2000, 1, 1), datetime.datetime(2004, 3, 3)
        day, other = (
            parse(text[:40], default=one, ignoretz=True, dayfirst=day_first).date()
            for one in defaults
        )
    except (ValueError, OverflowError):
        return None
    swapped = numbers and int(numbers[1 if day_first else 3]) != day.day
    return day if day == other and not swapped else None


def compare(sample: Sample, tally: ShrimpTally) -> dict[str, Any]:
    """Welch's t-test for each day of the sample. Over several days, `t` and `p_value` at the top
    are those of a paired test of the days' means."""
    from scipy.stats import ttest_rel

    days: list[dict[str, Any]] = []
    for day, ruler in sorted(sample.items()):
        undated = day is None or (len(sample) == 1 and not tally.days)
        totals = tally.all if day is None or undated else tally.days.get(day)
        days.append(
            {"date": day} | _test(totals.measures["length_mm"] if totals else Moments(), ruler)
        )
    tested = [day for day in days if day["p_value"] is not None]
    overall = {key: tested[0][key] if tested else None for key in ("error", "t", "p_value")}
    if len(tested) > 1:
        camera, by_hand = ([day[key] for day in tested] for key in ("camera_mm", "ruler_mm"))
        test = ttest_rel(camera, by_hand)
        overall = {
            "error": sum(camera) / sum(by_hand) - 1,
            "t": test.statistic,
            "p_value": test.pvalue,
        }
    return {**overall, "days": days}


def _test(camera: Moments, ruler: Moments) -> dict[str, Any]:
    from scipy.stats import ttest_ind_from_stats

    t = p_value = None
    if camera.sd + ruler.sd > 0:
        groups = (camera.mean, camera.sd, camera.count, ruler.mean, ruler.sd, ruler.count)
        t, p_value = ttest_ind_from_stats(*groups, equal_var=False)
    return {
        "camera_mm": camera.mean if camera.count else None,
        "camera_animals": camera.count,
        "ruler_mm": ruler.mean,
        "ruler_animals": ruler.count,
        "error": camera.mean / ruler.mean - 1 if camera.count else None,
        "t": t,
        "p_value": p_value,
    }
