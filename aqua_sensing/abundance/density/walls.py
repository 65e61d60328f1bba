"""How density changes with distance from the walls, read from the range profile.

Fish that keep off the walls make a wall station see more than its share. The water next to the
wall is much of the pond but little of the beam, so its measured density is noisy. Each of many
plausible profiles is therefore weighed by how well it explains the counts.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.special import expit, logit

from aqua_sensing.abundance.density.falloff import Falloff
from aqua_sensing.abundance.density.volume import BANDS, STRIPS, SampledVolume, in_bands
from aqua_sensing.core.arrays import Floats

# Close to the sonar, fish are as large as the beam, and their measured density is rough.
NEAR_FIELD_ERROR = np.array([0.35, 0.18, 0.1, 0.06, 0.04, 0.03, 0.03])
# The falloff near the walls may differ by this much from that in open water.
RANGE_TREND = 0.2
# Density at the wall, relative to open water, and how likely each is beforehand.
AT_WALL = {0.0: 0.4, 0.25: 0.05, 0.5: 0.04, 1.0: 0.45, 1.7: 0.04, 3.0: 0.02}
# The prior chance that the profile differs from the census's, and by how much it then does.
CHANCE_OF_CHANGE = 0.45
CHANGE_BY_BAND = np.array([0.7, 0.6, 0.4, 0.15, 0.05, 0.0, 0.0])


@dataclass(frozen=True, eq=False)
class WallUse:
    density: Floats
    """Per strip, relative to the mean over the sampled water."""
    measured: Floats
    """The same as counted, per band; NaN where no beam reaches."""
    measured_sd: Floats
    """What chance alone does to `measured`."""
    relative_error: float
    """Of the mean density over the enclosure."""

    @classmethod
    def even(cls, relative_error: float) -> WallUse:
        return cls(np.ones(STRIPS), np.full(BANDS, np.nan), np.full(BANDS, np.nan), relative_error)


def wall_use(
    samples: list[SampledVolume],
    fish: Floats,
    noise: Floats,
    dispersion: float,
    areas: Floats,
    falloff: Falloff,
) -> WallUse:
    """Estimate the profile from a survey's blocks.

    `fish` is blocks x bands, weighted by what each adds to the stock. `noise` is the variance
    that a unit of it would have if fish were independent, and `dispersion` that of the whole beam
    over this. `areas` are the plan's, by strip.
    """
    total = float(fish.sum())
    if not total:
        return WallUse.even(0.0)
    strips = np.array([sample.by_strip_m3 * falloff.found(sample) for sample in samples])
    strips *= (fish.sum(axis=1) / total / strips.sum(axis=1))[:, None]
    share = in_bands(strips.sum(axis=0))
    seen = np.flatnonzero(share > 1e-6)
    expected, share = in_bands(strips)[:, seen], share[seen]
    measured = np.full(BANDS, np.nan)
    measured[seen] = fish[:, seen].sum(axis=0) / total / share

    profiles, prior = _plausible_profiles()
    profiles = profiles / (profiles @ strips.sum(axis=0))[:, None].clip(1e-3)
    predicted = in_bands(profiles * strips.sum(axis=0))[:, seen] / share
    range_squared = (
        in_bands((strips * [s.range_squared_by_strip for s in samples]).sum(axis=0))[seen] / share
    )

    # A small band holds little of a school at a time.
    modelled = noise @ expected / total / share**2 * (1 + (dispersion - 1) * np.sqrt(share))
    residuals = (fish[:, seen] / total - expected * measured[seen]) / share
    chance = _per_unit_density(residuals, measured[seen], modelled)
    root, trend = np.sqrt(predicted + 0.02), predicted * (range_squared - range_squared @ share)
    rough = (NEAR_FIELD_ERROR[seen] * predicted) ** 2 + 0.03**2
    covariance = (
        chance * root[:, :, None] * root[:, None]
        + (RANGE_TREND**2 + falloff.sd**2) * trend[:, :, None] * trend[:, None]
        + rough[:, None] * np.eye(len(seen))
    )
    # The shares add up to one, so the largest band says nothing more.
    free = np.delete(np.arange(len(seen)), share.argmax())
    covariance, misfit = (
        covariance[:, free][:, :, free],
        (measured[seen] - predicted)[:, free, None],
    )
    distance = (misfit * np.linalg.solve(covariance, misfit)).sum(axis=(1, 2))
    # Student's t, so that one outlying band does not decide the profile.
    log_fit = -7 * np.log1p(distance / 8) - np.linalg.slogdet(covariance)[1] / 2
    belief = prior * np.exp(log_fit - log_fit.max())
    belief /= belief.sum()

    mean_density = profiles @ areas
    spread = np.sqrt(belief @ (mean_density / (belief @ mean_density) - 1) ** 2)
    measured_sd = np.full(BANDS, np.nan)
    measured_sd[seen] = np.sqrt(
        chance.diagonal() * (belief @ predicted + measured[seen] + 0.04) / 2
    )
    return WallUse(belief @ profiles, measured, measured_sd, float(spread))


def chance_of_change(difference: Floats, variance: Floats) -> float:
    """How likely it is that fish use the walls otherwise than before, from two `measured`.

    The sonar's quirks are the same in both, so their difference is much more precise.
    """
    known = np.isfinite(difference + variance)
    difference, same = difference[known], variance[known] + 0.05**2
    changed = same + CHANGE_BY_BAND[known] ** 2

    def log_fit(spread: Floats) -> float:
        return float(-(4 * np.log1p(difference**2 / spread / 7) + np.log(spread) / 2).sum())

    return float(expit(logit(CHANCE_OF_CHANGE) + log_fit(changed) - log_fit(same)))


def _per_unit_density(residuals: Floats, measured: Floats, modelled: Floats) -> Floats:
    """The chance covariance of the bands' densities: as seen, or modelled where little was."""
    seen = residuals.T @ residuals
    # The model counts for more in a short survey, and in a band with few fish.
    pull = 0.15 + 10 / len(residuals)
    scale = 1 / np.sqrt(measured + pull)
    covariance: Floats = (1.3 * seen + np.diag(pull * modelled)) * np.outer(scale, scale)
    return covariance


@cache
def _plausible_profiles() -> tuple[Floats, Floats]:
    """Fish that ignore the walls, keep off them sharply or gradually, or follow them."""
    distance = np.append((np.arange(STRIPS - 1) + 0.5) / (STRIPS - 1), 1.5)
    reach = np.linspace(0.06, 0.8, 32)[:, None]
    steps = [expit((reach - distance) / softness) for softness in (0.02, 0.05, 0.1, 0.17)]
    near = np.vstack([*steps, np.exp(-distance / reach)])
    # A narrow margin is commoner than a wide one.
    common = np.tile(np.exp(-1.5 * reach.ravel()), len(steps) + 1)
    profiles = np.vstack([1 + (at_wall - 1) * near for at_wall in AT_WALL])
    return profiles, np.outer(list(AT_WALL.values()), common).ravel()
