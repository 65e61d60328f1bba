"""How fast the counted density falls with range, which shows how faint the echoes are.

Bright echoes are found at every range. Faint ones are found close to the sonar only, and their
count then moves with whatever brightens or dims them: growth, and the shadows of other fish.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from aqua_sensing.abundance.density.volume import BAND_STARTS, SampledVolume
from aqua_sensing.core.arrays import Floats

# From this band outward, the walls hardly matter to the fish.
OPEN_BAND = 4
FIT_STEPS = 6
MAX_RATE = 4.0


@dataclass(frozen=True)
class Falloff:
    """Density as counted goes with exp(-rate x (range / far range) squared).

    The defaults are the prior.
    """

    rate: float = 0.15
    sd: float = 0.45

    def found(self, sample: SampledVolume) -> Floats:
        """The share of fish found in each strip, against that close to the sonar.

        A density that rises with range is the fish's own doing, and is left to the wall profile.
        """
        return np.exp(-max(self.rate, 0) * sample.range_squared_by_strip)


def range_falloff(samples: list[SampledVolume], fish: Floats, noise: Floats) -> Falloff:
    """From a survey's blocks.

    `fish` is blocks x bands x rings, weighted by what each adds to the stock, and `noise` the
    variance of a unit of it.
    """
    first, usual = BAND_STARTS[OPEN_BAND], Falloff()
    fish = fish[:, OPEN_BAND:].sum(axis=1)
    volumes = np.array([sample.by_cell_m3[first:].sum(axis=0) for sample in samples])
    summed = np.array([sample.range_squared_by_cell[first:].sum(axis=0) for sample in samples])
    range_squared, totals = summed / volumes.clip(1e-12), fish.sum(axis=1)
    rate = 0.0
    for _ in range(FIT_STEPS):
        shares = volumes * np.exp(-rate * range_squared)
        shares /= shares.sum(axis=1, keepdims=True).clip(1e-12)
        beyond = range_squared - (shares * range_squared).sum(axis=1, keepdims=True)
        excess, spreads = (fish * beyond).sum(axis=1), totals * (shares * beyond**2).sum(axis=1)
        if spreads.sum() < 1e-9:
            return usual
        rate = float(np.clip(rate - excess.sum() / spreads.sum(), -MAX_RATE, MAX_RATE))

    # The differences between blocks give the error; in a short survey, the model does.
    trust = len(fish) / (len(fish) + 10)
    variance = (trust * excess @ excess + (1 - trust) * noise @ spreads) / spreads.sum() ** 2
    weight = float(usual.sd**2 / (usual.sd**2 + variance))
    return Falloff(usual.rate + weight * (rate - usual.rate), usual.sd * (1 - weight) ** 0.5)
