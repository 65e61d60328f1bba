"""From a survey's tally to a number, its interval and the working behind both."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from aqua_sensing.abundance.audit import Audit, compare
from aqua_sensing.abundance.calibration import Calibration
from aqua_sensing.abundance.census import SurveyReading
from aqua_sensing.abundance.density.stratified import Stratified, stratify
from aqua_sensing.abundance.factors import Slice, mean_slice, site_factor
from aqua_sensing.abundance.interval import (
    ErrorKind,
    ErrorSource,
    effective_degrees_of_freedom,
    interval_factor,
    log_sd_of,
)
from aqua_sensing.abundance.plausibility import likely_slip
from aqua_sensing.abundance.since_census import CROWDING_UNCERTAINTY, log_ratio
from aqua_sensing.abundance.tally import SurveyTally, Tier
from aqua_sensing.core.arrays import Floats
from aqua_sensing.core.estimate import StockEstimate

Method = Literal["stratified", "factors"]

MIN_FRAMES = 30
MAX_PROFILE_ERROR = 0.25
# Tiers see the share of the fish that they saw at a census only in water of about that depth.
SAME_WATER_DEPTH = 1.25
# Echoes only begin to fade at the nominal aperture, so a detector finds fish beyond it. This
# factor allows for them where there is no calibration.
APERTURE_WIDENING = 1.12
APERTURE_ERROR = 0.2
# Faint echoes are found in only a part of the beam. The logarithm of the count falls by
# FAINT_LOSS for each unit of range falloff above BRIGHT_FALLOFF, which bright echoes show too.
FAINT_LOSS = 0.6
BRIGHT_FALLOFF = 0.3
ONE_STATION_ERROR = 0.15
# Schools favour parts of the pond, so their shares of time in the beam differ by this much.
RESIDENCY_SPREAD = 0.23
# Fish in a school for each unit of dispersion. It exceeds 1 since the beam holds only a part.
SCHOOL_PER_DISPERSION = 2.5
# The published method's error on ponds that its factors were not fitted to is not known.
FACTORS_ERROR = 0.2
# An allowance, not a measurement: the beam may hold the crowd at the feeder, or miss it.
FEEDING_ERROR = 0.25


@dataclass(frozen=True, eq=False)
class Assessment:
    """The fields after `estimate` are empty if there was nothing to estimate from."""

    estimate: StockEstimate
    sources: list[ErrorSource] = field(default_factory=list)
    stratified: Stratified | None = None
    slice: Slice | None = None
    reading: SurveyReading | None = None
    site_factor: float = 1.0
    """From the calibration, or else the usual widening of the aperture."""
    audit: Audit | None = None
    audit_factor: float = 1.0

    def naming_lost_pings(self, lost_pings: str) -> Assessment:
        """Names lost pings first among the reasons why there is no number."""
        if self.estimate.status != "insufficient" or not lost_pings:
            return self
        reason = f"{lost_pings}. Without them, {self.estimate.reason}"
        return replace(self, estimate=replace(self.estimate, reason=reason))


def assess(
    tally: SurveyTally,
    calibration: Calibration | None = None,
    method: Method = "stratified",
    by_eye: Mapping[int, float] | None = None,
    curve: Sequence[float] | None = None,
) -> Assessment:
    """`curve` is that of the calibration which an uncalibrated census is to join."""
    tiers = tally.usable_tiers
    blank = StockEstimate(
        "insufficient",
        calibrated=calibration is not None,
        sweeps=_whole_sweeps(tally.tiers),
        frames=sum(tier.frames for tier in tiers),
    )
    if tally.tiers and (slip := likely_slip(tally, calibrated=calibration is not None)):
        return Assessment(replace(blank, reason=slip))
    if not tiers:
        reason = "no tier has 3 or more frames of water inside the enclosure"
        return Assessment(replace(blank, reason=reason))

    stratified = stratify(tally, tiers, calibration.curve if calibration else curve)
    view = mean_slice(tally, tiers)
    audit = compare(stratified, by_eye) if by_eye is not None else None
    chance = _chance_error(stratified, blank.sweeps, calibration)
    sources = [
        chance,
        ErrorSource("water between tiers", stratified.profile_error, ErrorKind.GAPS),
        _resident_schools_error(stratified),
        ErrorSource("fish still at the feeder", FEEDING_ERROR * tally.site.just_fed),
    ]
    reading = _reading(tally, stratified, view, audit, sources)

    if method == "factors":
        factor = calibration.slice_factor() if calibration else site_factor(tally, view)
        fish = view.fish * factor
        counts = replace(chance, log_sd=view.relative_error(chance.log_sd))
        sources = [counts, ErrorSource("fitted factors", FACTORS_ERROR, ErrorKind.SITE)]
        shortfall = ""
    else:
        factor, site_errors = (
            calibration.apply(reading) if calibration else _uncalibrated(tally, stratified)
        )
        fish = stratified.total * factor
        sources += [ErrorSource("test echoes", stratified.recovery_error), *site_errors]
        shortfall = _shortfall(stratified, reading, calibration)
    audit_factor, audit_errors = _audit_effect(audit, calibration)
    fish *= audit_factor
    sources += audit_errors

    estimate = replace(blank, reason=shortfall)
    if not shortfall:
        # The rule of three: seeing no fish is consistent with three expected sightings.
        high = max(fish * interval_factor(sources), fish + 3 * stratified.unseen_fish)
        estimate = replace(
            blank,
            status="ok",
            estimate=fish,
            low=fish / interval_factor(sources),
            high=high,
            sampling_error=interval_factor([chance]) - 1,
        )
        if stratified.saturated:
            reason = (
                "many of the fish lie in masses too dense to tell apart, so there may be far more"
            )
            estimate = replace(estimate, status="lower_bound", high=None, reason=reason)
    return Assessment(estimate, sources, stratified, view, reading, factor, audit, audit_factor)


def _reading(
    tally: SurveyTally,
    stratified: Stratified,
    view: Slice,
    audit: Audit | None,
    sources: list[ErrorSource],
) -> SurveyReading:
    return SurveyReading(
        fish=stratified.total,
        log_sd=log_sd_of(sources),
        degrees_of_freedom=effective_degrees_of_freedom(sources, log_sd_of(sources)),
        dispersion=stratified.sampling.dispersion,
        crowding_correction=stratified.crowding_correction,
        wall_correction=stratified.wall_correction,
        wall_error=stratified.walls.relative_error,
        wall_profile=_stored(stratified.walls.measured),
        wall_profile_sd=_stored(stratified.walls.measured_sd),
        length_m=tally.length_m.value(0.0) or tally.site.stock.length_m,
        slice_fish=view.fish,
        depths_m=sorted({round(tier.beam.depth_m, 2) for tier in stratified.tiers}),
        water_depth_m=tally.water.depth_m,
        audit_ratio=audit.ratio if audit else None,
        falloff=stratified.falloff.rate if tally.has_positions else None,
        falloff_sd=stratified.falloff.sd if tally.has_positions else 0.0,
        shade=stratified.shade,
        recovery_curve=stratified.recovery.curve.tolist() if tally.has_positions else None,
    )


def _chance_error(
    stratified: Stratified, sweeps: int, calibration: Calibration | None
) -> ErrorSource:
    """The error that more sweeps shrink."""
    sampling = stratified.sampling
    relative = sampling.variance_by_tier.sum() / stratified.total**2 if stratified.total else 0.0
    if calibration and relative:
        # A short survey can miss the schools that a census met, which would understate its error.
        known = float(np.mean([census.reading.dispersion for census in calibration.censuses]))
        relative *= max(known / sampling.dispersion, 1) ** (1 / max(sweeps, 1))
    log_sd = math.sqrt(math.log1p(relative))
    return ErrorSource(
        "fish coming and going", log_sd, ErrorKind.CHANCE, sampling.degrees_of_freedom
    )


def _resident_schools_error(stratified: Stratified) -> ErrorSource:
    """A school may keep to one part of the plan all day, which no number of sweeps evens out."""
    stations = len({tier.beam.station for tier in stratified.tiers})
    school = SCHOOL_PER_DISPERSION * max(stratified.sampling.dispersion - 1, 0)
    share_of_stock = min(school / max(stratified.total, 1), 1)
    log_sd = RESIDENCY_SPREAD * math.sqrt(share_of_stock) / stations**0.25
    return ErrorSource("schools that keep to one place", log_sd, ErrorKind.RESIDENT_SCHOOLS)


def _uncalibrated(tally: SurveyTally, stratified: Stratified) -> tuple[float, list[ErrorSource]]:
    # Counts made elsewhere come from an unknown detector, and are taken as they are.
    faint = FAINT_LOSS * max(stratified.falloff.rate - BRIGHT_FALLOFF, 0)
    factor = math.exp(faint) / APERTURE_WIDENING if tally.has_positions else 1.0
    missed = CROWDING_UNCERTAINTY * abs(math.log(stratified.crowding_correction))
    return factor, [
        ErrorSource("use of the walls", stratified.walls.relative_error),
        ErrorSource("effective aperture", math.hypot(APERTURE_ERROR, faint / 3), ErrorKind.SITE),
        ErrorSource("uneven use of the plan", _horizontal_error(stratified), ErrorKind.PLAN),
        ErrorSource("correction for missed fish", missed),
    ]


def _horizontal_error(stratified: Stratified) -> float:
    """Falls with the number of stations, unless they disagree."""
    stations = np.unique([tier.beam.station for tier in stratified.tiers], return_inverse=True)[1]
    layers = np.bincount(stations, stratified.layer_m)
    densities = np.bincount(stations, stratified.fish)[layers > 0] / layers[layers > 0]
    count = len(densities)
    seen = densities.std(ddof=1) / densities.mean() if count > 1 and densities.any() else 0.0
    return max(ONE_STATION_ERROR, float(seen)) / math.sqrt(count)


def _audit_effect(
    audit: Audit | None, calibration: Calibration | None
) -> tuple[float, list[ErrorSource]]:
    if audit is None:
        return 1.0, []
    absorbed = calibration.audit_ratio() if calibration else 1.0
    if absorbed is not None:
        return audit.ratio / absorbed, [audit.error]
    # The census may hold all of this bias or none of it: go half way, and cover both.
    unchecked = ErrorSource(
        "bias by eye, not checked at the census", abs(math.log(audit.ratio)) / 3
    )
    return math.sqrt(audit.ratio), [audit.error, unchecked]


def _shortfall(
    stratified: Stratified, reading: SurveyReading, calibration: Calibration | None
) -> str:
    frames = sum(tier.frames for tier in stratified.tiers)
    if frames < MIN_FRAMES:
        return f"only {frames} frames lie in tiers; record at least {MIN_FRAMES}, better 100 a tier"
    censuses = calibration.censuses if calibration else []
    if stratified.profile_error > MAX_PROFILE_ERROR and not any(
        _same_tiers(census.reading, reading, stratified.profile_error) for census in censuses
    ):
        depths = ", ".join(f"{depth:g}" for depth in reading.depths_m)
        return (
            f"tiers at {depths} m leave too much of the {reading.water_depth_m:g} m of water "
            "unseen. Check enclosure.depth_m in site.yaml, or record five or more tiers, spread "
            "from surface to bottom"
        )
    return ""


def _same_tiers(then: SurveyReading, now: SurveyReading, profile_error: float) -> bool:
    if then.water_depth_m is None:
        # Format 1 kept no water depth, but a census's error includes that of its gaps.
        same_water = profile_error <= 1.05 * then.log_sd
    else:
        same_water = abs(log_ratio(now.water_depth_m, then.water_depth_m)) < math.log(
            SAME_WATER_DEPTH
        )
    return same_water and then.depths_m == now.depths_m


def _stored(values: Floats) -> list[float | None]:
    return [None if math.isnan(value) else round(value, 4) for value in values.tolist()]


def _whole_sweeps(tiers: list[Tier]) -> int:
    visits = {(block.sweep, tier.info.placement.tier) for tier in tiers for block in tier.blocks}
    sizes = Counter(sweep for sweep, _ in visits)
    return sum(size >= sizes[min(sizes)] for size in sizes.values())
