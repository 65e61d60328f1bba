"""Levenberg and Marquardt's method, for pictures that are drawn a few at a time.

SciPy's solvers take several times as long at these sizes, and cannot solve the brightnesses apart.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Protocol, TypeVar

import numpy as np

from aqua_sensing.core.arrays import Floats


class Trial(Protocol):
    @property
    def values(self) -> Floats: ...

    @property
    def cost(self) -> float: ...


Tried = TypeVar("Tried", bound=Trial)


def descend(
    trial: Callable[[Floats], Tried],
    equations: Callable[[Tried], tuple[Floats, Floats]],
    start: Floats,
    steps: int,
    damping: float,
    settled: float,
) -> Tried:
    """`equations` gives the normal equations at a trial: their matrix and their right side.

    A step that leaves more than the share `settled` of the cost is the last.
    """
    best = trial(start.copy())
    for _ in range(steps):
        normal, pull = equations(best)
        for caution in (1, 10, 100, 1000):
            move = np.linalg.solve(normal + caution * damping * np.eye(len(start)), pull)
            if (tried := trial(best.values + move)).cost < best.cost:
                break
        if tried.cost > settled * best.cost:
            return min(best, tried, key=lambda each: each.cost)
        best = tried
    return best
