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
    return np.divmod(near, points.shape[1])


def assign(rows: Ints, columns: Ints, gains: Floats) -> Ints:
    """Which of the pairs to take for the greatest total gain.

    A pair is not considered if it gains nothing, or if both its ends have far better ones.
    """
    if not len(gains):
        return rows
    best_of_row, best_of_column = np.zeros(rows.max() + 1), np.zeros(columns.max() + 1)
    np.maximum.at(best_of_row, rows, gains)
    np.maximum.at(best_of_column, columns, gains)
    least = np.minimum(best_of_row[rows], best_of_column[columns]) - FAR_BETTER
    useful = (gains > np.maximum(least, 0)).nonzero()[0]
    rows, columns = rows[useful], columns[useful]
    # Most pairs have no rival, and the solver's time grows with the square of what it is given.
    alone = np.bincount(rows)[rows] + np.bincount(columns)[columns] == 2
    if alone.all():
        return useful
    contested = useful[~alone]
    rows, columns = _renumber(rows[~alone]), _renumber(columns[~alone])
    shape = (columns.max() + 1, rows.max() + 1)
    costs, pairs = np.zeros(shape), np.full(shape, -1)
    costs[columns, rows], pairs[columns, rows] = -gains[contested], contested
    chosen = pairs[linear_sum_assignment(costs)]
    return np.concatenate([useful[alone], chosen[chosen >= 0]])


def _renumber(indices: Ints) -> Ints:
    return (np.bincount(indices) > 0).cumsum()[indices] - 1
