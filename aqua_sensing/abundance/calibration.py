"""What known censuses teach about a site, and the file that keeps it."""

from __future__ import annotations

import hashlib
import math
from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import Field

from aqua_sensing.abundance.census import Census, Reading
from aqua_sensing.abundance.conditions import Conditions, first_difference, listed
from aqua_sensing.abundance.interval import ErrorSource, Kind, freedom_of
from aqua_sensing.abundance.since_census import echo_change, log_ratio, wall_change
from aqua_sensing.core.errors import AquaError
from aqua_sensing.core.estimate import Z_95
from aqua_sensing.core.settings import Group, load

MAX_GROWTH = 2.0
# Fish never use a pond in quite the same way on two days.
DAY_TO_DAY_ERROR = 0.015


class CalibrationError(AquaError):
    """A calibration made under other conditions than the survey."""


class Calibration(Group):
    format_version: Literal[1]
    software_version: str
    conditions: Conditions
    """What affects counts. A survey made otherwise is refused."""
    censuses: list[Census] = Field(min_length=1, max_length=1000)

    @property
    def fingerprint(self) -> str:
        # Fields that a later release adds must not give a stored file another name.
        return hashlib.sha256(self.model_dump_json(exclude_unset=True).encode()).hexdigest()[:12]

    @property
    def curve(self) -> list[float] | None:
        """The first census's recovery of test echoes, which every later survey shares."""
        return self.censuses[0].reading.recovery_curve

    def check(
        self, conditions: Conditions, length_m: float | None = None, *, finished: bool = True
    ) -> None:
        """Refuse a survey that this calibration says nothing about."""
        fact = first_difference(self.conditions, conditions, finished=finished)
        lengths = [census.reading.length_m for census in self.censuses]
        advice = "Survey as it was made, or calibrate again"
        if fact == "counting_version" and self.conditions.get("source") == conditions["source"]:
            difference = f"release {self.software_version}, which made it, counted fish otherwise"
            advice = "Run aqua calibrate again on its census recordings; no new census is needed"
        elif fact:
            now, was = listed(conditions[fact]), listed(self.conditions[fact])
            difference = f"{fact} is now {now}, and was {was}"
        elif min(abs(log_ratio(length_m, then)) for then in lengths) > math.log(MAX_GROWTH):
            difference = f"the fish are now {length_m:.2f} m long, and were {lengths[-1]:.2f} m"
        else:
            return
        raise CalibrationError(
            f"the calibration does not apply to this survey: {difference}. {advice}"
        )

    def apply(self, reading: Reading) -> tuple[float, list[ErrorSource]]:
        """The factor on a reading, and its errors. Censuses most like it count most."""
        shifts, walls = np.array([wall_change(c.reading, reading) for c in self.censuses]).T
        gains, drift = np.array([echo_change(c, reading) for c in self.censuses]).T
        logs = np.log([c.known / c.reading.fish for c in self.censuses]) + shifts - gains
        own = np.array([_log_sd(census) for census in self.censuses])
        weights = 1 / (own**2 + drift**2 + walls**2)
        mean = float(weights @ logs / weights.sum())
        # Censuses that disagree by more than their errors widen the result.
        excess = max(float(weights @ (logs - mean) ** 2) / max(len(logs) - 1, 1), 1)
        weights /= weights.sum()
        learned = math.sqrt(excess * float(weights**2 @ own**2))
        measured = [
            ErrorSource("", weight * c.reading.log_sd, freedom=c.reading.freedom)
            for weight, c in zip(weights.tolist(), self.censuses, strict=True)
        ]
        return math.exp(mean), [
            ErrorSource("use of the walls", float(weights @ walls)),
            ErrorSource("calibration", learned, Kind.SITE, freedom_of(measured, learned)),
            ErrorSource(
                "change since calibration", math.hypot(float(weights @ drift), DAY_TO_DAY_ERROR)
            ),
        ]

    def slice_factor(self) -> float:
        """The one constant that `--method factors` needs, from the same censuses."""
        logs = [math.log(census.known / census.reading.slice_fish) for census in self.censuses]
        return math.exp(float(np.mean(logs)))

    def audit_ratio(self) -> float | None:
        """The bias by eye that the censuses already hold, if all were audited."""
        ratios = [census.reading.audit_ratio or math.nan for census in self.censuses]
        mean = math.exp(float(np.mean(np.log(ratios))))
        return None if math.isnan(mean) else mean


def load_calibration(path: Path) -> Calibration:
    return load(Calibration, path)


def _log_sd(census: Census) -> float:
    return math.hypot(
        census.reading.log_sd, census.known_error / census.known / Z_95, DAY_TO_DAY_ERROR
    )
