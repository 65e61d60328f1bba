"""How density changes with distance from the walls, read from the range profile.

Fish that keep off the walls make a wall station see more than its share. The bands next to
the wall hold much of the pond but little of the beam, so their measured densities are drawn
towards plausible profiles as far as their noise demands.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache

import numpy as np

from aqua_sensing.abundance.volume import BAND_EDGES, BANDS
from aqua_sensing.core.arrays import Floats

# Close to the sonar, fish are as large as the beam, and their measured density is rough.
NEAR_FIELD_ERROR = np.array([0.3, 0.15, 0.08, 0.04, 0.02, 0.01, 0.0])


@dataclass(frozen=True, eq=False)
class WallUse:
    density: Floats
    """Per band, relative to the mean over the sampled water."""
    measured: Floats
    """The same before smoothing; NaN in bands that no beam reaches."""
    relative_error: float
    """Of the mean density over the enclosure."""

    @classmethod
    def even(cls, relative_error: float) -> WallUse:
        return cls(np.ones(BANDS), np.full(BANDS, np.nan), relative_error)


def wall_use(fish: Floats, volumes: Floats, noise: Floats, areas: Floats) -> WallUse:
    """Estimate the profile.

    `fish` and `volumes` are blocks x bands, and `fish` is weighted by what it adds to the stock.
    `noise` is the variance that one unit of each block's `fish` has by chance alone.
    """
    total = float(fish.sum())
    if not total:
        return WallUse.even(0.0)
    expected = fish.sum(axis=1, keepdims=True) * volumes / volumes.sum(axis=1, keepdims=True)
    sampled = expected.sum(axis=0) / total
    seen = sampled > 0
    per_density = sampled[seen] * total
    measured = fish.sum(axis=0)[seen] / per_density
    residuals = (fish[:, seen] - expected[:, seen] * measured) / per_density
    chance = residuals.T @ residuals + np.diag(noise @ expected[:, seen] / per_density**2)

    profiles = _plausible_profiles()
    profiles = profiles / (profiles @ sampled)[:, None].clip(0.2)
    prior, spread = profiles.mean(axis=0), np.cov(profiles.T) + 0.03**2 * np.eye(BANDS)
    rough = np.diag((NEAR_FIELD_ERROR[seen] * measured) ** 2)
    gain = spread[:, seen] @ np.linalg.inv(spread[np.ix_(seen, seen)] + chance + rough)
    density = np.maximum(prior + gain @ (measured - prior[seen]), 0.01)
    density /= density @ sampled

    unlearned = areas @ (np.eye(BANDS) - gain @ np.eye(BANDS)[seen])
    variance = unlearned @ spread @ unlearned + (areas @ gain) @ chance @ (areas @ gain)
    raw = np.full(BANDS, np.nan)
    raw[seen] = measured
    return WallUse(density, raw, float(np.sqrt(variance) / (areas @ density)))


@cache
def _plausible_profiles() -> Floats:
    """Fish that ignore the walls, keep off them sharply or gradually, or follow them."""
    distance = (np.append(0, BAND_EDGES) + np.append(BAND_EDGES, 1.6)) / 2
    profiles = [
        1 + (at_wall - 1) / (1 + np.exp((distance - reach) / softness))
        for at_wall in (0.0, 0.0, 0.5, 1.0, 1.0, 1.0, 1.8)
        for reach in np.linspace(0.05, 0.65, 7)
        for softness in (0.03, 0.08, 0.15)
    ]
    return np.array(profiles)
