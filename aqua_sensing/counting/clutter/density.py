"""How many echoes lie around a point."""

from __future__ import annotations

import cv2
import numpy as np
from scipy.spatial import cKDTree

from aqua_sensing.core.arrays import Flags, Floats, Ints
from aqua_sensing.tracking.paths import Paths
from aqua_sensing.tracking.sightings import Points

MAX_CELLS = 300


def companions(paths: Paths, rows: Ints, radius: float, counted: Flags) -> Floats:
    """For each of the rows, how many `counted` others lie within `radius` of it in its frame."""
    places = paths.centre[rows] / radius
    # Frames lie further apart than the search reaches.
    points = np.column_stack([places.real, places.imag, 2 * paths.frame[rows]])
    pairs = cKDTree(points).query_pairs(1, output_type="ndarray")
    return np.bincount(pairs.ravel(), counted[rows[pairs[:, ::-1]]].ravel(), len(rows)).astype(
        float
    )


class Density:
    """Sums over the square of 3 x 3 cells around each of a fixed set of points."""

    def __init__(self, points: Points, side: float) -> None:
        x, y = points.real - points.real.min(), points.imag - points.imag.min()
        cell = max(side / 3, x.max() / MAX_CELLS, y.max() / MAX_CELLS)
        rows, columns = (x / cell).astype(np.intp), (y / cell).astype(np.intp)
        self._shape = (int(rows.max()) + 1, int(columns.max()) + 1)
        self._cells = rows * self._shape[1] + columns
        self.area = 9 * cell * cell

    def squares(self, weights: Floats | Flags) -> Floats:
        """For each cell, the sum of the points' weights in the square around it."""
        grid = np.bincount(self._cells, weights, self._shape[0] * self._shape[1])
        sums = cv2.boxFilter(
            grid.reshape(self._shape), -1, (3, 3), normalize=False, borderType=cv2.BORDER_CONSTANT
        )
        return np.asarray(sums, float)

    def at_points(self, cells: Floats) -> Floats:
        return cells.ravel()[self._cells]
