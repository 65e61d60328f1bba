"""Error and interval coverage over a set of outcomes."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from aqua_sensing.simulation.study.trials import TrialResult


@dataclass(frozen=True)
class Accuracy:
    surveys: int
    refused: int
    """Surveys that got no number. They count as missing the truth."""
    lower_bounds: int
    mean_absolute_error: float
    worst_error: float
    bias: float
    holds_truth: float
    median_half_width: float
    widest_ratio: float
    """High over low."""
    median_sweeps: float


def score(outcomes: list[TrialResult], way: str) -> Accuracy | None:
    """None where this way of estimating gave no number at all."""
    rows = [
        (o.truth, e.estimate, e.low, e.high, e.sweeps, e.status == "lower_bound")
        for o in outcomes
        if (e := o.estimates.get(way))
    ]
    if all(row[1] is None for row in rows):
        return None
    truth, estimate, low, high, sweeps, bounded = np.array(rows, float).T
    error = estimate / truth - 1
    return Accuracy(
        surveys=len(rows),
        refused=int(np.isnan(estimate).sum()),
        lower_bounds=int(bounded.sum()),
        mean_absolute_error=float(np.nanmean(np.abs(error))),
        worst_error=float(np.nanmax(np.abs(error))),
        bias=float(np.nanmean(error)),
        holds_truth=float(np.mean((low <= truth) & ((truth <= high) | (bounded > 0)))),
        median_half_width=float(np.nanmedian((high - low) / 2 / estimate)),
        widest_ratio=float(np.nanmax(high / low)),
        median_sweeps=float(np.median(sweeps)),
    )


def score_table(outcomes: list[TrialResult]) -> dict[str, dict[str, Accuracy]]:
    """By set of surveys, then by way of estimating."""
    ponds = [o for o in outcomes if o.group == "pond"]
    sets = {
        "All ponds": ponds,
        "Rendered ponds": [o for o in ponds if o.rendered],
        "Unrendered ponds": [o for o in ponds if not o.rendered],
        "Ponds whose wall avoidance changed": [o for o in ponds if o.walls_changed],
        "Ponds with schools of up to 30": [o for o in ponds if o.school_size <= 30],
        "Ponds with schools of 75 or 200": [o for o in ponds if o.school_size > 30],
        "Sector cage": [o for o in outcomes if o.group == "sector"],
        "Sea cage": [o for o in outcomes if o.group == "cage"],
    }
    return {
        name: {way: found for way in chosen[0].estimates if (found := score(chosen, way))}
        for name, chosen in sets.items()
        if chosen
    }
