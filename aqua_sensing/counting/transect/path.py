"""The vehicle's path, and the fit of its odometry to its GNSS fixes."""

from __future__ import annotations

import cmath
import math

import numpy as np

from aqua_sensing.core.arrays import Floats

# Odometry drifts, so each place is fitted only to the fixes within this distance along the path.
TIE_REACH_M = 50.0
# The errors of a GNSS change slowly, so averaging leaves at least this much of them.
LEAST_FIX_ERROR_M = 0.5


class VehiclePath:
    def __init__(self) -> None:
        self.positions: list[Floats] = []
        """Of the hull, in the grid's frame."""
        self.distance_m = 0.0
        self.z_down = False
        """Seen from above, such a frame is a mirror image."""
        # For each position with a fix: the distance so far, both places, and the frame's turn.
        self._fixes: list[tuple[float, complex, complex, complex]] = []
        self._table: Floats | None = None

    @property
    def georeferenced(self) -> bool:
        return bool(self._fixes)

    def add(self, hull: Floats, on_earth: Floats | None, step_m: float) -> None:
        """Takes the hull's 4 x 4 pose in both frames, and keeps a position every `step_m`."""
        position = hull[:3, 3]
        moved_m = math.dist(self.positions[-1][:2], position[:2]) if self.positions else math.inf
        if moved_m >= step_m:
            self.distance_m += moved_m if self.positions else 0.0
            self.positions.append(position)
        if on_earth is not None and (moved_m >= step_m or not self._fixes):
            tie = on_earth @ np.linalg.inv(hull)
            self.z_down = bool(tie[2, 2] < 0)
            places = complex(self._plane(position)), complex(*on_earth[:2, 3])
            self._fixes.append(
                (self.distance_m, *places, cmath.rect(1, cmath.phase(complex(*tie[:2, 0]))))
            )
            self._table = None

    def to_earth(self, points: Floats, distance_m: float) -> Floats:
        """East and north of points that were seen that far along the path."""
        if self._table is None:
            self._table = np.array(self._fixes).T
        along_m, *columns = self._table
        apart_m = np.abs(along_m.real - distance_m)
        ours, theirs, turns = (column[apart_m <= apart_m.min() + TIE_REACH_M] for column in columns)
        places = (self._plane(points) - ours.mean()) * _turn(
            ours, theirs, turns.mean()
        ) + theirs.mean()
        return np.stack([places.real, places.imag], axis=-1)

    def _plane(self, points: Floats) -> Floats:
        return points[..., 0] + (-1j if self.z_down else 1j) * points[..., 1]


def _turn(ours: Floats, theirs: Floats, by_heading: complex) -> complex:
    """The rotation from odometry to earth: by the heading, or by the fixes if they disagree."""
    ours, theirs = ours - ours.mean(), theirs - theirs.mean()
    fitted, stated = cmath.phase(np.vdot(ours, theirs)), cmath.phase(by_heading)
    scatter_m = max(float(np.std(theirs - ours * cmath.rect(1, fitted))), LEAST_FIX_ERROR_M)
    disagreement_m = abs(cmath.rect(1, fitted) - cmath.rect(1, stated)) * float(np.std(ours))
    return cmath.rect(1, fitted if disagreement_m > scatter_m else stated)
