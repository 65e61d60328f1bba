"""What known censuses teach about a site, and the file that keeps it."""

from __future__ import annotations

import hashlib
import math
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from pydantic import Field, field_validator

from aqua_sensing.abundance.conditions import Conditions, first_difference, listed
from aqua_sensing.abundance.falloff import MAX_RATE
from aqua_sensing.abundance.interval import MAX_FREEDOM, ErrorSource, Kind, freedom_of
from aqua_sensing.abundance.volume import BANDS
from aqua_sensing.abundance.walls import chance_of_change
from aqua_sensing.core.errors import AquaError
from aqua_sensing.core.estimate import Z_95
from aqua_sensing.settings.base import Group, load

# The share of the crowding correction, or of its change since a census, that may be wrong...
CROWDING_DOUBT = 0.25
# ...and of the Poisson correction, which knows nothing of the detector behind the counts.
POISSON_DOUBT = 1.0
# Larger fish are seen further off the beam's axis: the count goes with length to this power.
GROWTH_WIDENING = 0.1
GROWTH_DOUBT = 0.08
# For each unit of falloff, the logarithm of the count also moves by this much with that of
# length, and by this much with shade. Both were fitted in simulation.
FAINT_GROWTH = 0.85
FAINT_SHADE = -0.06
FAINT_DOUBT = 0.25
# The doubt about a falloff, measured or not, since the fish's own habits can feign one.
FALLOFF_DOUBT = 0.12
MAX_GROWTH = 2.0
# Counts made elsewhere have no range profile. This covers a small change in use of the walls.
UNSEEN_WALL_CHANGE = 0.045
# Fish never use a pond in quite the same way on two days.
DAY_TO_DAY_ERROR = 0.015


Bands = Annotated[list[float | None], Field(min_length=BANDS, max_length=BANDS)]


class CalibrationError(AquaError):
    """A calibration made under other conditions than the survey."""


class Reading(Group):
    """One survey before calibration."""

    fish: float = Field(ge=0)
    """The stratified estimate at the nominal aperture."""
    log_sd: float = Field(ge=0, le=10)
    """Its error from sampling, test echoes and the gaps between tiers."""
    freedom: float = Field(MAX_FREEDOM, gt=0)
    """The degrees of freedom of `log_sd`."""
    crowding_correction: float = Field(gt=0)
    wall_correction: float = Field(gt=0)
    wall_error: float = Field(ge=0)
    wall_profile: Bands
    """Relative density as counted, in bands from the wall outward."""
    wall_profile_sd: Bands
    length_m: float | None = Field(None, gt=0)
    slice_fish: float = Field(ge=0)
    """The mean Poisson-corrected count, which `--method factors` scales."""
    depths_m: list[float] = Field(min_length=1)
    audit_ratio: float | None = Field(None, gt=0)
    """Counts by eye over ours, if the survey was audited."""
    falloff: float | None = Field(None, ge=-MAX_RATE, le=MAX_RATE)
    """How fast the counted density falls with range. Unset for counts made elsewhere."""
    falloff_sd: float = Field(0.0, ge=0, le=MAX_RATE)
    shade: float | None = Field(None, ge=0, le=1000)
    """How much the fish stand in each other's sound."""


class Census(Group):
    survey: str = ""
    known: float = Field(gt=0)
    """The fish known to be there."""
    known_error: float = Field(ge=0)
    """The 95% half-width of `known`, in fish."""
    reading: Reading

    @field_validator("reading")
    @classmethod
    def _saw_fish(cls, reading: Reading) -> Reading:
        if not (reading.fish and reading.slice_fish):
            raise ValueError("a census in which no fish were seen teaches nothing")
        return reading


class Calibration(Group):
    format_version: Literal[1]
    software_version: str
    conditions: Conditions
    """What affects counts. A survey made otherwise is refused."""
    censuses: list[Census] = Field(min_length=1, max_length=1000)

    @property
    def fingerprint(self) -> str:
        return hashlib.sha256(self.model_dump_json().encode()).hexdigest()[:12]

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
        elif min(abs(_log_ratio(length_m, then)) for then in lengths) > math.log(MAX_GROWTH):
            difference = f"the fish are now {length_m:.2f} m long, and were {lengths[-1]:.2f} m"
        else:
            return
        raise CalibrationError(
            f"the calibration does not apply to this survey: {difference}. {advice}"
        )

    def apply(self, reading: Reading) -> tuple[float, list[ErrorSource]]:
        """The factor on a reading, and its errors. Censuses most like it count most."""
        shifts, walls = np.array([_wall_change(c.reading, reading) for c in self.censuses]).T
        gains, drift = np.array([_echo_change(c.reading, reading) for c in self.censuses]).T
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


def _wall_change(then: Reading, now: Reading) -> tuple[float, float]:
    """A shift of the logarithm, and its error.

    If the fish use the walls as they did, the two wall corrections differ only by noise, and
    the shift takes that difference out again.
    """
    was, was_sd, found, found_sd = np.array(
        [then.wall_profile, then.wall_profile_sd, now.wall_profile, now.wall_profile_sd], float
    )
    if np.isnan(found - was).all():
        return 0.0, UNSEEN_WALL_CHANGE
    changed = chance_of_change(found - was, was_sd**2 + found_sd**2)
    difference = math.log(now.wall_correction / then.wall_correction)
    if_changed = (1 - changed) * difference**2 + then.wall_error**2 + now.wall_error**2
    # More than its chance: the interval must hold on the day of a change, not only on average.
    variance = math.sqrt(changed) * if_changed
    return (changed - 1) * difference, math.sqrt(variance)


def _echo_change(then: Reading, now: Reading) -> tuple[float, float]:
    """How much more of the stock is counted than at a census, as a logarithm, and its error."""
    growth = _log_ratio(now.length_m, then.length_m)
    shading = 0.0 if now.shade is None or then.shade is None else now.shade - then.shade
    falloff = max(((now.falloff or 0) + (then.falloff or 0)) / 2, 0)
    falloff_sd = math.hypot(FALLOFF_DOUBT, now.falloff_sd / 2, then.falloff_sd / 2)
    brighter, dimmer = FAINT_GROWTH * growth, FAINT_SHADE * shading
    crowding_doubt = POISSON_DOUBT if now.falloff is None else CROWDING_DOUBT
    return GROWTH_WIDENING * growth + falloff * (brighter + dimmer), math.hypot(
        crowding_doubt * _log_ratio(now.crowding_correction, then.crowding_correction),
        GROWTH_DOUBT * growth,
        FAINT_DOUBT * falloff * math.hypot(brighter, dimmer),
        falloff_sd * (brighter + dimmer),
    )


def _log_ratio(now: float | None, then: float | None) -> float:
    return math.log(now / then) if now and then else 0.0
