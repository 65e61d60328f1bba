"""Lengths and biomass of the stock."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from aqua_sensing.abundance.assessment import Assessment
from aqua_sensing.abundance.interval import ErrorSource, interval_factor
from aqua_sensing.abundance.species import species_of
from aqua_sensing.abundance.tally import LENGTH_EDGES_M, SurveyTally
from aqua_sensing.core.arrays import Floats

# An echo is longer or shorter than its fish by about this much, alike in every survey...
LENGTH_BIAS = 0.05
# ...and by this much more from one survey to the next.
LENGTH_ERROR = 0.02
OWN_LAW_ERROR = 0.04
MIN_SIGHTINGS = 30
LENGTHS_M = np.sqrt(LENGTH_EDGES_M[1:] * LENGTH_EDGES_M[:-1])


@dataclass(frozen=True, eq=False)
class Sizes:
    shares: Floats
    """Of the stock, over `LENGTHS_M`."""
    measured: bool
    """False where the site file's length stands in."""

    @property
    def mean_m(self) -> float:
        return float(self.shares @ LENGTHS_M)


@dataclass(frozen=True)
class Biomass:
    kg: float
    low_kg: float
    high_kg: float | None
    mean_weight_g: float
    law: str


def stock_sizes(tally: SurveyTally, assessment: Assessment) -> Sizes | None:
    """Each tier's lengths, weighted by the fish that it stands for."""
    stratified = assessment.stratified
    if stratified and (tally.length_m.count >= MIN_SIGHTINGS or tally.typed_length_disagrees):
        lengths = np.array([tier.lengths for tier in stratified.tiers])
        shares = stratified.fish @ (lengths / lengths.sum(axis=1, keepdims=True).clip(1))
        if shares.any():
            return Sizes(shares / shares.sum(), measured=True)
    if stated_m := tally.site.stock.length_m:
        nearest = np.abs(LENGTHS_M - stated_m).argmin()
        return Sizes(np.eye(1, len(LENGTHS_M), int(nearest))[0], measured=False)
    return None


def stock_biomass(
    tally: SurveyTally, assessment: Assessment, sizes: Sizes | None
) -> Biomass | None:
    """None without an estimate, a length or a length-weight law."""
    stock, estimate = tally.site.stock, assessment.estimate
    species = species_of(stock)
    if stock.length_weight:
        law, law_error, origin = stock.length_weight, OWN_LAW_ERROR, "from site.yaml"
    elif species:
        law, law_error, origin = species.length_weight, species.weight_error, species.name
    else:
        return None
    if sizes is None or estimate.estimate is None:
        return None
    grams = float(sizes.shares @ (law.a * (100 * LENGTHS_M) ** law.b))
    weight_error = math.hypot(law_error, law.b * LENGTH_BIAS, law.b * LENGTH_ERROR)
    width = interval_factor([*assessment.sources, ErrorSource("weight", weight_error)])
    kg = estimate.estimate * grams / 1000
    high_kg = None if estimate.high is None else max(kg * width, estimate.high * grams / 1000)
    return Biomass(kg, kg / width, high_kg, grams, f"{law.a:g} x cm^{law.b:g} ({origin})")
