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

    def fit(self, values: Floats, scale: Floats | float = 1.0) -> Floats:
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

    def _stiffness(self, values: Floats, scale: Floats | float) -> float:
        """Jitter over agility, from second differences.

        With jitter r and agility q their variance is 6r + 2q/3, and that between one and the
        next is -4r + q/6.
        """
        stiffest = max((LONGEST_BLUR_S / self._interval_s) ** 4, 0.5)
        runs = self._runs[:: 1 + len(self._runs) // 1500]
        if len(runs) < 8:
            return stiffest / 30
        four = values.take(runs + np.arange(4)[:, None], axis=1)
        bends = np.diff(four, 2, axis=1) / (scale[runs] if isinstance(scale, np.ndarray) else scale)
        # A few wrong matches must not set the figure.
        power = (bends * bends).sum(axis=(0, 1))
        weight = 1 / (power + 3 * power.mean() + 1e-12)
        variance = float(power @ weight) / 2
        covariance = float((bends[:, 0] * bends[:, 1]).sum(axis=0) @ weight)
        agility = (4 * variance + 6 * covariance) * 3 / 11
        jitter = (variance - 2 * agility / 3) / 6
        least = jitter / (2 * np.sqrt(len(runs)))
        return float(np.clip(jitter / max(agility, least, 1e-12), 0.01, stiffest))
