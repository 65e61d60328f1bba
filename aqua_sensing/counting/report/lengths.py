"""The distribution of fish lengths, in bounded memory."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from aqua_sensing.core.arrays import Floats
from aqua_sensing.report import style
from aqua_sensing.report.page import Page

STEP_M = 0.001
LONGEST_M = 10.0
_BAR_WIDTHS_CM = (0.2, 0.5, 1, 2, 5, 10, 20, 50)
_MOST_BARS = 24


class LengthDistribution:
    """Sightings by millimetre, which describe the fish in view at any moment.

    Counting tracks instead would favour fast fish, and those whose tracks break.
    """

    def __init__(self) -> None:
        self.lengths_m: Floats = np.arange(round(LONGEST_M / STEP_M) + 1) * STEP_M
        self.weights: Floats = np.zeros_like(self.lengths_m)

    def add(self, lengths_m: ArrayLike, weights: ArrayLike = 1.0) -> None:
        bins = np.rint(np.minimum(lengths_m, LONGEST_M) / STEP_M).astype(int)
        np.add.at(self.weights, bins, weights)

    def quantile(self, share: float) -> float:
        total = np.cumsum(self.weights)
        return round(float(self.lengths_m[np.searchsorted(total, share * total[-1])]), 3)

    def summary(self) -> dict[str, float | None]:
        if not self.weights.any():
            return dict.fromkeys(("mean", "median", "p10", "p90"))
        return {
            "mean": round(float(np.average(self.lengths_m, weights=self.weights)), 4),
            "median": self.quantile(0.5),
            "p10": self.quantile(0.1),
            "p90": self.quantile(0.9),
        }

    def plot(self, page: Page, *, wide: bool = False) -> None:
        if not self.weights.any():
            return
        low, p10, median, p90, high = (
            100 * self.quantile(share) for share in (0.002, 0.1, 0.5, 0.9, 0.998)
        )
        low, high = min(low, 0.7 * median), max(high, 1.3 * median)
        width = next((w for w in _BAR_WIDTHS_CM if (high - low) / w <= _MOST_BARS), 100)
        edges = np.arange(low // width, high // width + 2) * width
        # Half a step keeps a whole millimetre off the bars' edges.
        lengths_cm = 100 * (self.lengths_m + STEP_M / 2)
        shares = np.histogram(lengths_cm, edges, weights=self.weights)[0] / self.weights.sum()
        caption = (
            f"Length as the sonar sees it. Eight in ten sightings are of fish between "
            f"{style.number(p10)} and {style.number(p90, 'cm')}; the line is the median."
        )
        labels = "Length (cm)", "Share of sightings (%)"
        page.histogram(edges, 100 * shares, caption, mark=median, labels=labels, wide=wide)
