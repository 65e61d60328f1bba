"""Finding the pairs worth comparing, and the best one-to-one choice among them."""

from __future__ import annotations

import numpy as np
from scipy.optimize import linear_sum_assignment

from aqua_sensing.core.arrays import Floats, Ints

FAR_BETTER = 4.0


def pairs_within(centres: Floats, reach: Floats, points: Floats) -> tuple[Ints, Ints]:
    """The indices of every centre and point no further apart than that centre's reach.

    Both are 2 x N. One matrix product gives all the squared distances.
    """
    origin = points[:, :1]
    centres, points = centres - origin, points - origin
    left, right = (np.ones((3, each.shape[1]), np.float32) for each in (centres, points))
    left[:2], right[:2], right[2] = -2 * centres, points, (points * points).sum(axis=0)
    # The slack covers float32's rounding.
    limit = (reach * reach - (1 - 1e-6) * (centres * centres).sum(axis=0)).astype(np.float32)
    near = (left.T @ right <= limit[:, None]).ravel().nonzero()[0]
    rows = near // points.shape[1]
    return rows, near - rows * points.shape[1]


def assign(rows: Ints, columns: Ints, gains: Floats) -> Ints:
    """Which of the pairs to take for the greatest total gain.

    A pair is not considered if it gains nothing, or if both its ends have far better ones.
    """
    if not len(gains):
        return rows
    least = np.minimum(_best(rows, gains), _best(columns, gains)) - FAR_BETTER
    useful = (gains > np.maximum(least, 0)).nonzero()[0]
    rows, columns, gains = rows[useful], columns[useful], gains[useful]
    # Most pairs gain more than all their rivals together, and so need no solver.
    sure = 3 * gains > np.bincount(rows, gains)[rows] + np.bincount(columns, gains)[columns]
    taken = np.bincount(rows, sure)[rows] + np.bincount(columns, sure)[columns]
    contested = (taken == 0).nonzero()[0]
    if not len(contested):
        return useful[sure]
    rows, columns = _renumber(rows[contested]), _renumber(columns[contested])
    shape = (columns.max() + 1, rows.max() + 1)
    costs, pairs = np.zeros(shape), np.full(shape, -1)
    costs[columns, rows], pairs[columns, rows] = -gains[contested], useful[contested]
    chosen = pairs[linear_sum_assignment(costs)]
    return np.concatenate([useful[sure], chosen[chosen >= 0]])


def _best(indices: Ints, gains: Floats) -> Floats:
    """For each pair, the greatest gain among those with its index."""
    best = np.zeros(indices.max() + 1)
    np.maximum.at(best, indices, gains)
    return best[indices]


def _renumber(indices: Ints) -> Ints:
    return (np.bincount(indices) > 0).cumsum()[indices] - 1
