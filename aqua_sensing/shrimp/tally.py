"""Totals of animals, in memory that does not grow with their number."""

from __future__ import annotations

import datetime
import math
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import Any

from aqua_sensing.core.estimate import Z_95
from aqua_sensing.shrimp.types import Gut, Shrimp

# A count is withheld if more than this share of its animals were filmed too slowly to follow.
MOST_UNFOLLOWED = 0.1


@dataclass
class Moments:
    count: int = 0
    mean: float = 0.0
    _squares: float = 0.0

    def add(self, value: float) -> None:
        """NaN is left out."""
        if math.isfinite(value):
            self.count += 1
            step = value - self.mean
            self.mean += step / self.count
            self._squares += step * (value - self.mean)

    @property
    def sd(self) -> float:
        return math.sqrt(self._squares / (self.count - 1)) if self.count > 1 else math.nan

    def describe(self) -> dict[str, Any] | None:
        """`low` and `high` bound the mean at 95%, for sampling error alone."""
        if not self.count:
            return None
        bounds = _interval(self.mean, self.sd / math.sqrt(self.count), self.count - 1)
        return {"mean": self.mean, "sd": self.sd, **bounds, "animals": self.count}


@dataclass
class Totals:
    """Each animal counts once. Sizes in pixels are those of cameras without a scale."""

    count: int = 0
    unfollowed: int = 0
    whole: int = 0
    motionless: int = 0
    measures: defaultdict[str, Moments] = field(default_factory=lambda: defaultdict(Moments))
    guts: Counter[Gut] = field(default_factory=Counter)
    doubts: Counter[str] = field(default_factory=Counter)

    @property
    def countable(self) -> bool:
        return self.unfollowed <= MOST_UNFOLLOWED * self.count

    def add(self, animal: Shrimp, mm_per_px: float | None, followed: bool) -> None:
        unit, scale = ("mm", mm_per_px) if mm_per_px else ("px", 1.0)
        self.count += 1
        self.unfollowed += not followed
        self.whole += math.isfinite(animal.length_px)
        self.motionless += animal.motionless
        self.measures[f"length_{unit}"].add(animal.length_px * scale)
        self.measures[f"width_{unit}"].add(animal.width_px * scale)
        self.measures[f"speed_{unit}_s"].add(animal.speed_px_s * scale)
        self.measures["fullness"].add(animal.gut.fullness)
        self.guts[animal.gut.state] += 1
        if animal.gut.doubt:
            self.doubts[animal.gut.doubt] += 1

    def describe(self) -> dict[str, Any]:
        names = ("length_mm", "width_mm", "speed_mm_s", "length_px", "width_px", "speed_px_s")
        full, empty = self.guts[Gut.FULL], self.guts[Gut.EMPTY]
        return {
            "count": self.count if self.countable else None,
            "whole": self.whole,
            "motionless": self.motionless,
            **{name: self.measures[name].describe() for name in names},
            "gut": {
                "full": full,
                "empty": empty,
                "unknown": self.guts[Gut.UNKNOWN],
                "unknown_because": dict(self.doubts.most_common()),
                **_share(full, full + empty),
                "mean_fullness": self.measures["fullness"].mean if full + empty else None,
            },
        }


def _share(full: int, read: int) -> dict[str, float | None]:
    """With Wilson's 95% interval."""
    if not read:
        return dict.fromkeys(("full_share", "low", "high"))
    middle = (full + Z_95**2 / 2) / (read + Z_95**2)
    margin = Z_95 * math.sqrt(full * (read - full) / read + Z_95**2 / 4) / (read + Z_95**2)
    return {
        "full_share": full / read,
        "low": max(middle - margin, 0),
        "high": min(middle + margin, 1),
    }


class ShrimpTally:
    """An animal belongs to the day and hour when it was last seen, as its measurements do."""

    def __init__(self, undated_day: datetime.date | None = None) -> None:
        self._undated_day = undated_day
        self.all = Totals()
        self.cameras: defaultdict[str, Totals] = defaultdict(Totals)
        self.days: defaultdict[datetime.date, Totals] = defaultdict(Totals)
        self.hours: defaultdict[int, Totals] = defaultdict(Totals)
        self.lengths: dict[str, Counter[int]] = {"mm": Counter(), "px": Counter()}
        self.fullness: Counter[float] = Counter()
        self.longest_stay_s = 0.0

    def add(self, animal: Shrimp, mm_per_px: float | None, followed: bool = True) -> None:
        when, groups = animal.last.when, [self.all, self.cameras[animal.last.camera]]
        if day := when.date() if when else self._undated_day:
            groups.append(self.days[day])
        if when and animal.last.timed:
            groups.append(self.hours[when.hour])
        for totals in groups:
            totals.add(animal, mm_per_px, followed)
        self.longest_stay_s = max(self.longest_stay_s, animal.last.time_s - animal.first.time_s)
        if math.isfinite(animal.length_px):
            self.lengths["mm" if mm_per_px else "px"][int(animal.length_px * (mm_per_px or 1))] += 1
        if animal.gut.state is not Gut.UNKNOWN:
            self.fullness[animal.gut.fullness] += 1

    def over_time(self) -> dict[str, Any]:
        return {
            "growth_mm_per_day": self._growth(),
            "days": [{"date": day, **own.describe()} for day, own in sorted(self.days.items())],
            "hours": [{"hour": hour, **own.describe()} for hour, own in sorted(self.hours.items())],
        }

    def _growth(self) -> dict[str, float] | None:
        """The least-squares slope through every animal's length, with its 95% interval."""
        days = [(day.toordinal(), own.measures["length_mm"]) for day, own in self.days.items()]
        days = [(day, lengths) for day, lengths in days if lengths.count]
        if len(days) < 2:
            return None
        overall = self.all.measures["length_mm"]
        count = sum(lengths.count for _, lengths in days)
        middle = sum(day * lengths.count for day, lengths in days) / count
        spread = sum((day - middle) ** 2 * lengths.count for day, lengths in days)
        slope = sum((day - middle) * own.mean * own.count for day, own in days) / spread
        unexplained = max(overall.sd**2 * (overall.count - 1) - slope**2 * spread, 0)
        error = math.sqrt(unexplained / (count - 2) / spread) if count > 2 else math.nan
        return {"rate": slope, **_interval(slope, error, count - 2)}


def _interval(value: float, error: float, degrees_of_freedom: int) -> dict[str, float]:
    from scipy.special import stdtrit

    margin = float(stdtrit(degrees_of_freedom, 0.975)) * error
    return {"low": value - margin, "high": value + margin}
