"""The published method: a Poisson-corrected mean count, scaled by fitted factors."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from aqua_sensing.abundance.density.recovery import echo_ellipse
from aqua_sensing.abundance.occlusion import Ellipse, corrected_variance, fish_from_count
from aqua_sensing.abundance.tally import SurveyTally
from aqua_sensing.abundance.tiers import Tier
from aqua_sensing.core.errors import AquaError

CORE_SHARE = 0.8


def horizontal_coefficient(roaming_radius_m: float, pond_area_m2: float) -> float:
    """The share of the plan that the fish roam over."""
    return min(math.pi * roaming_radius_m**2 / pond_area_m2, 1.0)


def vertical_coefficient(layer_counts: ArrayLike) -> float:
    """The smallest share of consecutive layers that holds 80% of the fish."""
    totals = np.cumsum(np.append(0.0, layer_counts))
    layers = len(totals) - 1
    core = CORE_SHARE * totals[-1] * (1 - 1e-9)
    spans = (s for s in range(1, layers + 1) if (totals[s:] - totals[:-s]).max() >= core)
    return next(spans) / layers


def beam_volume(range_m: float, fov_deg: float, aperture_deg: float) -> float:
    return range_m**3 / 3 * math.radians(fov_deg) * math.sin(math.radians(aperture_deg))


def extrapolation_factor(
    pond_volume_m3: float, beam_volume_m3: float, horizontal: float, vertical: float
) -> float:
    return pond_volume_m3 * horizontal * vertical / beam_volume_m3


@dataclass(frozen=True)
class Slice:
    """A survey as the published method sees it: one mean over all frames."""

    raw: float
    fish: float
    body: Ellipse | None
    fan_area_m2: float
    horizontal: float
    """NaN without tracks."""
    vertical: float
    derived_extrapolation: float

    def relative_error(self, count_error: float) -> float:
        """Of `fish`, from a relative error in the count and a tenth in the fish's area."""
        if not self.body or not self.fish:
            return count_error
        area_m2 = self.body.area_m2
        variance = corrected_variance(
            self.raw, (count_error * self.raw) ** 2, area_m2, (0.1 * area_m2) ** 2, self.fan_area_m2
        )
        return math.sqrt(variance) / self.fish


def mean_slice(tally: SurveyTally, tiers: list[Tier]) -> Slice:
    assert tally.plan is not None
    counts = [np.concatenate([block.pictured for block in tier.blocks]) for tier in tiers]
    raw = float(np.concatenate(counts).mean(dtype=float))
    fan, aperture_deg = tiers[0].footprint.fan, tiers[0].setting.aperture_deg
    body = echo_ellipse(tally)
    by_depth = np.argsort([tier.depth_m for tier in tiers])
    horizontal = horizontal_coefficient(tally.roaming_radius_m, tally.plan.area_m2)
    vertical = vertical_coefficient([counts[index].mean() for index in by_depth])
    return Slice(
        raw,
        float(fish_from_count(raw, body.area_m2, fan.area_m2)) if body else raw,
        body,
        fan.area_m2,
        horizontal,
        vertical,
        extrapolation_factor(
            tally.plan.area_m2 * tally.water.depth_m,
            beam_volume(fan.far_m, math.degrees(fan.fov_rad), aperture_deg),
            horizontal,
            vertical,
        ),
    )


def site_factor(tally: SurveyTally, view: Slice) -> float:
    """From the slice to the whole pond, by the site's `factors`."""
    factors = tally.site.factors
    if factors is None:
        raise AquaError(
            "--method factors needs 'factors: {occupancy, extrapolation}' in site.yaml, or "
            "--calibration. The published constants hold only for the ponds they were fitted to"
        )
    if view.body is None and view.raw:
        raise AquaError("--method factors needs stock.length_m in site.yaml")
    extrapolation = factors.extrapolation or view.derived_extrapolation
    if math.isnan(extrapolation):
        raise AquaError("site.yaml needs factors.extrapolation: there are no tracks to derive it")
    return extrapolation / factors.occupancy
