"""A model of how boxes wander, fitted to the tracks at hand, and the odds it gives a link.

Each axis has a rate that wanders about zero (an Ornstein-Uhlenbeck process) and is seen with
jitter. The process looks the same backwards, so one filter sums up either end of a link.
"""

from __future__ import annotations

import numpy as np

from aqua_sensing.core.arrays import Flags, Floats
from aqua_sensing.tracking.smoothing import jitter_and_agility

# The axes are x and y in body lengths, log size, log aspect and, if oriented, the angle.
# Their jitter, agility and speed are taken to be these until there are sightings to go by.
PRIOR = (
    np.array([[0.04, 0.04, 0.05, 0.1, 0.1], [0.8, 0.8, 0.4, 1.5, 1.5], [1, 1, 0.2, 0.6, 0.6]]) ** 2
)
PRIOR_RUNS, REMEMBERED_RUNS = 10, 2000
LEAST_SHARE = 0.02
PERSISTENCE_S = (0.15, 5.0)
TAIL, SHAPE_TAIL = 8.0, 6.0
# Second differences overrate agility: they also hold darts and wrong matches.
AGILITY = 0.7


class Wander:
    def __init__(self) -> None:
        self._fitted, self._runs = PRIOR.copy(), PRIOR_RUNS

    def fit(self, runs: Floats, interval_s: float) -> None:
        """Learn from axes x 4 x N values: runs of four sightings in consecutive frames."""
        axes, _, count = runs.shape
        if count:
            jitter, agility = jitter_and_agility(runs)
            speed = (((runs[:, 2] - runs[:, 0]) ** 2).mean(axis=1) - 2 * jitter) / 4
            found = np.array([jitter, agility / interval_s**3, speed / interval_s**2])
            found[:, :2] = found[:, :2].mean(axis=1, keepdims=True)
            self._runs = min(self._runs + count, REMEMBERED_RUNS + count)
            self._fitted[:, :axes] += (found - self._fitted[:, :axes]) * count / self._runs
        jitter, agility, speed = np.maximum(self._fitted, LEAST_SHARE * PRIOR)[:, :axes, None]
        self._jitter, self._speed = jitter.astype(np.float32), speed.astype(np.float32)
        self._persistence_s = np.clip(2 * speed / (AGILITY * agility), *PERSISTENCE_S).astype(
            np.float32
        )

    def summarise(self, values: Floats, steps_s: Floats, there: Flags) -> Floats:
        """Filter axes x depth x N values, farthest first, to the last of them.

        Returns the value, the rate, and the three entries of their covariance.
        """
        zero = np.zeros_like(values[:, 0])
        state = zero, zero, zero + 10, zero, zero + self._speed
        for depth in range(values.shape[1]):
            x, v, xx, xv, vv = self._ahead(state, steps_s[depth - 1]) if depth else state
            weight = there[depth] / (xx + self._jitter)
            miss, kept = (values[:, depth] - x) * weight, 1 - xx * weight
            state = x + xx * miss, v + xv * miss, xx * kept, xv * kept, vv - xv * xv * weight
        return np.array(state)

    def odds(self, head: Floats, tail: Floats, apart: Floats, gap_s: Floats) -> Floats:
        """The log density of the tail's summary given the head's, whose sightings lie `apart`."""
        x, v, xx, xv, vv = self._ahead(tuple(head), gap_s)
        # The tail was filtered backwards, so its rate has the other sign.
        dx, dv = apart + tail[0] - x, -tail[1] - v
        a, b, c = xx + tail[2], xv - tail[3], vv + tail[4]
        determinant = a * c - b * b
        pull_x, pull_v = (c * dx - b * dv) / determinant, (a * dv - b * dx) / determinant
        squared = dx * pull_x + dv * pull_v
        # Both summaries hold the prior on the rate, which must count only once.
        rate = v + xv * pull_x + vv * pull_v
        spare = self._speed - vv + (c * xv * xv - 2 * b * xv * vv + a * vv * vv) / determinant
        terms = np.minimum(rate * rate / spare, 8) - np.log(determinant * spare / self._speed**2)
        odds: Floats = terms.sum(axis=0) / 2
        odds -= (TAIL / 2 + 2) * np.log1p((squared[0] + squared[1]) / TAIL)
        odds -= (SHAPE_TAIL / 2 + 2) * np.log1p(squared[2:].sum(axis=0) / SHAPE_TAIL)
        return odds

    def _ahead(self, state: tuple[Floats, ...], step_s: Floats) -> tuple[Floats, ...]:
        x, v, xx, xv, vv = state
        speed, persistence_s = self._speed, self._persistence_s
        kept = np.exp(-step_s / persistence_s)
        reach, excess = persistence_s * (1 - kept), vv - speed
        carried = xv + reach * excess
        spread = 2 * speed * persistence_s * (step_s - reach)
        return (
            x + reach * v,
            kept * v,
            xx + reach * (xv + carried) + spread,
            kept * carried + speed * reach,
            speed + kept * kept * excess,
        )
