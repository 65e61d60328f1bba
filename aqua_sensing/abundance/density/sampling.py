"""The error from fish coming and going: correlated frames and schools."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from aqua_sensing.core.arrays import Floats, Ints

# The variance modelled from within blocks carries the weight of this many repeated blocks.
MODEL_DEGREES_OF_FREEDOM = 5.0
# A short look may miss the schools, so unrepeated counts are taken to vary at least this many
# times more than those of independent fish.
MIN_DISPERSION = 3.0
# Schools vary a count within blocks as well as between them. Variation between blocks above this
# multiple is put down to the depth profile.
MAX_BETWEEN_OVER_WITHIN = 4.0


@dataclass(frozen=True, eq=False)
class Blocks:
    """A survey's blocks in time order, an entry each."""

    tier: Ints
    share: Floats
    """Of its tier's frames."""
    fish: Floats
    """Mean corrected count."""
    volume_m3: Floats
    frame_variance: Floats
    """The variance of the corrected count from frame to frame."""
    turnovers: Floats
    """Its duration over the time that a fish stays in the beam."""

    @property
    def kept_variance(self) -> Floats:
        """The share of a single frame's variance that averaging over the block leaves."""
        turnovers = np.maximum(self.turnovers, 1e-3)
        kept: Floats = 2 * (turnovers + np.expm1(-turnovers)) / turnovers**2
        return kept

    def by_tier(self, values: Floats) -> Floats:
        return np.bincount(self.tier, values).astype(float)


@dataclass(frozen=True, eq=False)
class Sampling:
    variance_by_tier: Floats
    degrees_of_freedom: float
    dispersion: float
    """How many times more the counts vary than those of independent fish."""


def sampling_error(blocks: Blocks, expansion: Floats) -> Sampling:
    """The variance of the sum over tiers of `expansion` x mean count.

    Where tiers were repeated, the differences between repeats give it. Otherwise it is scaled
    up from the variation within each block and from one to the next.
    """
    mean = blocks.by_tier(blocks.share * blocks.fish)
    weight = expansion[blocks.tier] * blocks.share
    kept = blocks.kept_variance
    independent = blocks.by_tier(weight**2 * mean[blocks.tier] * kept)
    if not independent.sum():
        return Sampling(independent, math.inf, 1.0)
    # The extra 0.05 keeps the detector's flicker in a very short block from looking like schools.
    within = (weight**2 * blocks.frame_variance).sum() / (
        weight**2 * blocks.fish * (1.05 - kept)
    ).sum()
    between = min(_between_block_dispersion(blocks), MAX_BETWEEN_OVER_WITHIN * within)
    modelled = independent * max(within + 1.5 * between, MIN_DISPERSION)

    repeats = 1 / blocks.by_tier(blocks.share**2) - 1
    repeated = repeats > 0.3
    residuals = weight * (blocks.fish - mean[blocks.tier]) * repeated[blocks.tier]
    residuals /= np.sqrt(np.maximum(1 - blocks.share, 1e-9))
    squares = float(residuals @ residuals)
    if not squares:
        degrees_of_freedom = float(MODEL_DEGREES_OF_FREEDOM + blocks.turnovers.sum() / 4)
        return Sampling(modelled, degrees_of_freedom, float(modelled.sum() / independent.sum()))

    # A school stays for the next tier or two.
    carried = sum(float(residuals[lag:] @ residuals[:-lag]) for lag in (1, 2))
    observed = blocks.by_tier(residuals**2) * np.clip(1 + 2 * carried / squares, 1, 3)
    # A few large residuals are worth fewer degrees of freedom than their number.
    degrees_of_freedom = min(
        float(repeats[repeated].sum()), 1.5 * squares**2 / float((residuals**4).sum())
    )
    trust = repeated * repeats.sum() / (repeats.sum() + MODEL_DEGREES_OF_FREEDOM)
    variance = trust * observed + (1 - trust) * modelled
    return Sampling(
        variance,
        degrees_of_freedom + MODEL_DEGREES_OF_FREEDOM,
        float(variance.sum() / independent.sum()),
    )


def _between_block_dispersion(blocks: Blocks) -> float:
    """How far each block's density lies from its neighbours', over what independent fish give.

    A school can outstay a block, and then hardly shows within it.
    """
    density = blocks.fish / blocks.volume_m3
    chance = density / blocks.volume_m3 * blocks.kept_variance
    expected = float((chance[:-2] + 4 * chance[1:-1] + chance[2:]).sum())
    return float((np.diff(density, 2) ** 2).sum()) / expected if expected else math.inf
