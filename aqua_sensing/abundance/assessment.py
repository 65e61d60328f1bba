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
from aqua_sensing.abundance.census import Reading
from aqua_sensing.abundance.density.stratified import Stratified, stratify
from aqua_sensing.abundance.factors import Slice, mean_slice, site_factor
from aqua_sensing.abundance.interval import ErrorSource, Kind, freedom_of, log_sd_of, spread
from aqua_sensing.abundance.since_census import CROWDING_DOUBT
from aqua_sensing.abundance.tally import Tally, Tier
from aqua_sensing.core.arrays import Floats
from aqua_sensing.core.estimate import StockEstimate

Method = Literal["stratified", "factors"]

MIN_FRAMES = 30
MAX_PROFILE_ERROR = 0.25
# Until a census says otherwise. The nominal aperture is where echoes have only begun to fade,
# so a detector finds fish beyond it.
APERTURE_WIDENING = 1.12
APERTURE_ERROR = 0.2
# Faint echoes are found in less of the beam: the logarithm of the loss for each unit of falloff
# beyond what bright echoes show.
FAINT_LOSS = 0.6
BRIGHT_FALLOFF = 0.3
ONE_STATION_ERROR = 0.15
# One school's time in the beam differs by this share from another's, however long the survey.
HAUNT_SPREAD = 0.23
# The beam holds only a part of a school at a time.
SCHOOL_PER_DISPERSION = 2.5
# The published method's error on ponds that its factors were not fitted to is not known.
FACTORS_ERROR = 0.2


@dataclass(frozen=True, eq=False)
class Assessment:
    """The fields after `estimate` are empty for a survey without one usable tier."""

    estimate: StockEstimate
    sources: list[ErrorSource] = field(default_factory=list)
    stratified: Stratified | None = None
    slice: Slice | None = None
    reading: Reading | None = None
    site_factor: float = 1.0
    """From the calibration, or else the usual widening of the aperture."""
    audit: Audit | None = None
    audit_factor: float = 1.0


def assess(
    tally: Tally,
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
    if not tiers:
        reason = "no tier has 3 or more frames of water inside the enclosure"
        return Assessment(replace(blank, reason=reason))

    stratified = stratify(tally, tiers, calibration.curve if calibration else curve)
    view = mean_slice(tally, tiers)
    audit = compare(stratified, by_eye) if by_eye is not None else None
    chance = _chance_error(stratified, blank.sweeps, calibration)
    sources = [
        chance,
        ErrorSource("water between tiers", stratified.profile_error, Kind.GAPS),
        _haunts_error(stratified),
    ]
    reading = Reading(
        fish=stratified.total,
        log_sd=log_sd_of(sources),
        freedom=freedom_of(sources, log_sd_of(sources)),
        dispersion=stratified.sampling.dispersion,
        crowding_correction=stratified.crowding_correction,
        wall_correction=stratified.wall_correction,
        wall_error=stratified.walls.relative_error,
        wall_profile=_stored(stratified.walls.measured),
        wall_profile_sd=_stored(stratified.walls.measured_sd),
        length_m=tally.length_m.value(0.0) or tally.site.stock.length_m,
        slice_fish=view.fish,
        depths_m=sorted({round(tier.beam.depth_m, 2) for tier in tiers}),
        audit_ratio=audit.ratio if audit else None,
        falloff=stratified.falloff.rate if tally.has_positions else None,
        falloff_sd=stratified.falloff.sd if tally.has_positions else 0.0,
        shade=stratified.shade,
        recovery_curve=stratified.recovery.curve.tolist() if tally.has_positions else None,
    )

    if method == "factors":
        factor = calibration.slice_factor() if calibration else site_factor(tally, view)
        fish = view.fish * factor
        counts = replace(chance, log_sd=view.relative_error(chance.log_sd))
        sources = [counts, ErrorSource("fitted factors", FACTORS_ERROR, Kind.SITE)]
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
        # With no sighting at all, three could still have been expected.
        high = max(fish * spread(sources), fish + 3 * stratified.unseen_fish)
        estimate = replace(
            blank,
            status="ok",
            estimate=fish,
            low=fish / spread(sources),
            high=high,
            sampling_error=spread([chance]) - 1,
        )
        if stratified.saturated:
            reason = "the fish are too crowded to tell apart, so there may be many more"
            estimate = replace(estimate, status="lower_bound", high=None, reason=reason)
    return Assessment(estimate, sources, stratified, view, reading, factor, audit, audit_factor)


def _chance_error(
    stratified: Stratified, sweeps: int, calibration: Calibration | None
) -> ErrorSource:
    """The error that more sweeps shrink."""
    sampling = stratified.sampling
    relative = sampling.variance_by_tier.sum() / stratified.total**2 if stratified.total else 0.0
    if calibration and relative:
        # A short look can miss the schools that a census met, and so seem surer than it is.
        known = float(np.mean([census.reading.dispersion for census in calibration.censuses]))
        relative *= max(known / sampling.dispersion, 1) ** (1 / max(sweeps, 1))
    log_sd = math.sqrt(math.log1p(relative))
    return ErrorSource("fish coming and going", log_sd, Kind.CHANCE, sampling.freedom)


def _haunts_error(stratified: Stratified) -> ErrorSource:
    """A school may keep to one part of the plan all day, which no number of sweeps evens out."""
    stations = len({tier.beam.station for tier in stratified.tiers})
    school = SCHOOL_PER_DISPERSION * max(stratified.sampling.dispersion - 1, 0)
    share_of_stock = min(school / max(stratified.total, 1), 1)
    log_sd = HAUNT_SPREAD * math.sqrt(share_of_stock) / stations**0.25
    return ErrorSource("schools that keep to one place", log_sd, Kind.HAUNTS)


def _uncalibrated(tally: Tally, stratified: Stratified) -> tuple[float, list[ErrorSource]]:
    # Counts made elsewhere come from an unknown detector, and are taken as they are.
    faint = FAINT_LOSS * max(stratified.falloff.rate - BRIGHT_FALLOFF, 0)
    factor = math.exp(faint) / APERTURE_WIDENING if tally.has_positions else 1.0
    missed = CROWDING_DOUBT * abs(math.log(stratified.crowding_correction))
    return factor, [
        ErrorSource("use of the walls", stratified.walls.relative_error),
        ErrorSource("effective aperture", math.hypot(APERTURE_ERROR, faint / 3), Kind.SITE),
        ErrorSource("uneven use of the plan", _horizontal_error(stratified), Kind.PLAN),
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
    doubt = ErrorSource("bias by eye, not checked at the census", abs(math.log(audit.ratio)) / 3)
    return math.sqrt(audit.ratio), [audit.error, doubt]


def _shortfall(stratified: Stratified, reading: Reading, calibration: Calibration | None) -> str:
    frames = sum(tier.frames for tier in stratified.tiers)
    if frames < MIN_FRAMES:
        return f"only {frames} frames lie in tiers; record at least {MIN_FRAMES}, better 100 a tier"
    censuses = calibration.censuses if calibration else []
    same_tiers = any(census.reading.depths_m == reading.depths_m for census in censuses)
    if stratified.profile_error > MAX_PROFILE_ERROR and not same_tiers:
        depths = ", ".join(f"{depth:g}" for depth in reading.depths_m)
        return (
            f"tiers at {depths} m leave too much of the water column unseen; "
            "record five or more, spread from surface to bottom"
        )
    return ""


def _stored(values: Floats) -> list[float | None]:
    return [None if math.isnan(value) else round(value, 4) for value in values.tolist()]


def _whole_sweeps(tiers: list[Tier]) -> int:
    visits = {(block.sweep, tier.info.placement.tier) for tier in tiers for block in tier.blocks}
    sizes = Counter(sweep for sweep, _ in visits)
    return sum(size >= sizes[min(sizes)] for size in sizes.values())
