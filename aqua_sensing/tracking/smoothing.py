"""A smoothing spline through many tracks at once, as one banded linear system."""

from __future__ import annotations

import numpy as np
from scipy.linalg import solveh_banded

from aqua_sensing.core.arrays import Flags, Floats

# The spline never averages over much more than this, however noisy the boxes.
LONGEST_BLUR_S = 0.3


class Spline:
    """For rows sorted by track and time. Rows that were not `seen` are interpolated."""

    def __init__(self, time_s: Floats, joined: Flags, seen: Flags, interval_s: float) -> None:
        """`joined` says of each row but the last whether the next belongs to the same track."""
        self._seen = seen.astype(float)
        self._joined = joined.astype(float)
        self._interval_s = interval_s
        self._steps = np.maximum(np.diff(time_s) / interval_s, 0.2)
        before, after = 1 / self._steps[:-1], 1 / self._steps[1:]
        middle = -before - after
        inner = joined[:-1] & joined[1:]
        weight = inner * 2 / (self._steps[:-1] + self._steps[1:])
        self._bending = np.zeros((3, len(seen)))
        self._bending[0, :-2] = weight * before * before
        self._bending[0, 1:-1] += weight * middle * middle
        self._bending[0, 2:] += weight * after * after
        self._bending[1, :-2] = weight * before * middle
        self._bending[1, 1:-1] += weight * middle * after
        self._bending[2, :-2] = weight * before * after
        whole = inner & seen[:-2] & seen[1:-1] & seen[2:]
        self._runs = (whole[:-1] & whole[1:]).nonzero()[0]

    def fit(self, values: Floats, scale: Floats | None = None) -> Floats:
        """Smooth K x N values as much as their own noise calls for, measured against `scale`."""
        system = self._stiffness(values, scale) * self._bending
        system[0] += self._seen
        smooth: Floats = solveh_banded(
            system[: len(self._seen)], (values * self._seen).T, lower=True, check_finite=False
        ).T
        return smooth

    def slope(self, values: Floats) -> Floats:
        """Change a second, from the neighbours on both sides. 0 for a track of one row."""
        rise, run = np.zeros_like(values), np.full(values.shape[1], 1e-9)
        change, span = np.diff(values) * self._joined, self._steps * self._joined
        for side in (slice(1, None), slice(None, -1)):
            rise[:, side] += change
            run[side] += span
        slope: Floats = rise / (run * self._interval_s)
        return slope

    def _stiffness(self, values: Floats, scale: Floats | None) -> float:
        stiffest = max((LONGEST_BLUR_S / self._interval_s) ** 4, 0.5)
        starts = self._runs[:: 1 + len(self._runs) // 800]
        if len(starts) < 8:
            return stiffest / 30
        runs = values.take(starts + np.arange(4)[:, None], axis=1)
        jitter, agility = jitter_and_agility(runs if scale is None else runs / scale[starts])
        # Agility below the error of its estimate is no reason to smooth more.
        least = max(agility.sum(), jitter.sum() / (2 * np.sqrt(len(starts))), 1e-12)
        return float(np.clip(jitter.sum() / least, 0.01, stiffest))


def jitter_and_agility(runs: Floats) -> tuple[Floats, Floats]:
    """The variances of each axis's noise and of its acceleration, from axes x 4 x N values.

    With jitter r and agility q, second differences have the variance 6r + 2q/3, and the
    covariance of one and the next is -4r + q/6.
    """
    bends = runs[:, :2] - 2 * runs[:, 1:3] + runs[:, 2:]
    power = (bends * bends).sum(axis=1) / 2
    # A few wrong matches must not set the figures.
    usual = 6 * power.mean(axis=1, keepdims=True) + 1e-12
    weight = usual / (power + usual) / runs.shape[2]
    variance = (power * weight).sum(axis=1)
    covariance = (bends[:, 0] * bends[:, 1] * weight).sum(axis=1)
    agility = (4 * variance + 6 * covariance) * 3 / 11
    return (variance - 2 * agility / 3) / 6, agility
