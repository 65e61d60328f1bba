"""The shapes that a section is compared with.

The fan is about as thick as a unit, so a section is a view from the side, through the unit. Axes
are ahead, to the left and up. A pose has the values named below, with lengths in unit widths.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from itertools import product

import numpy as np

from aqua_sensing.core.arrays import Floats, Ints

AHEAD, HEIGHT, BLUR, LEAN, SIDE, ROLL, YAW = range(7)
"""A boulder's pose ends with its length and height instead of the last three."""
GRID = 12
# As shares of the half side: a face's window, the inside of a wall, and the bars of a frame.
WINDOW, WALL, BAR = 0.65, 0.75, 0.9


@dataclass(frozen=True, eq=False)
class Body:
    points: Floats
    """3 x N."""
    parts: Ints
    """Each part has its own brightness, so nothing is assumed of material, shadow or gain."""
    matrices: Callable[[Floats], Floats]
    """From K poses to K x 3 x 3, which turn and scale the points."""
    possible: Callable[[Floats], Floats]
    """The nearest pose that such a body can have."""
    reluctance: Floats
    """The share by which the square of each value must lower the misfit, to be believed."""


def _turns(axis: int, angles_rad: Floats) -> Floats:
    """K x 3 x 3, anticlockwise about one axis."""
    one, other = (axis + 1) % 3, (axis + 2) % 3
    matrices = np.zeros((len(angles_rad), 3, 3))
    matrices[:, axis, axis] = 1
    matrices[:, one, one] = matrices[:, other, other] = np.cos(angles_rad)
    matrices[:, other, one] = np.sin(angles_rad)
    matrices[:, one, other] = -matrices[:, other, one]
    return matrices


def attitudes(poses: Floats) -> Floats:
    """Of cubes. In this order of turns, upright edges show at the lean whatever the other two."""
    return _turns(1, poses[:, LEAN]) @ _turns(0, poses[:, ROLL]) @ _turns(2, poses[:, YAW])


def _cube() -> Body:
    """Faces with windows, their insides, and twelve bars: anything from a block to a bare frame."""
    steps = (np.arange(GRID) + 0.5) * 2 / GRID - 1
    flat = np.array(list(product(steps, steps)))
    out = np.abs(flat).max(axis=1)
    faces = [
        *product(range(3), (-1, 1), (out < WINDOW, out > WINDOW)),
        *product((0, 2), (-WALL, WALL), [out <= WALL + 0.01]),
    ]
    pieces = [np.roll(np.insert(flat[part], 0, at, axis=1), axis, 1) for axis, at, part in faces]
    pieces += [
        np.roll([(step, *corner) for step in steps], axis, axis=1)
        for axis, *corner in product(range(3), (-BAR, BAR), (-BAR, BAR))
    ]

    def matrices(poses: Floats) -> Floats:
        return attitudes(poses) * poses[:, SIDE, None, None] / 2

    def possible(pose: Floats) -> Floats:
        pose[SIDE] = min(max(pose[SIDE], 0.5), 1.4)
        return pose

    parts = np.repeat(np.arange(len(pieces)), list(map(len, pieces)))
    # Thick walls look much like a cube that is turned a little.
    return Body(np.vstack(pieces).T, parts, matrices, possible, np.array([0] * ROLL + [0.1] * 2))


def _boulder() -> Body:
    """Half an ellipsoid, since the other half looks the same, in 12 sectors of 3 rings."""
    count = 3 * GRID**2
    aside, around = (np.arange(count) + 0.5) / count, np.arange(count) * np.pi * (3 - 5**0.5)
    radii = np.sqrt(1 - aside**2)

    def matrices(poses: Floats) -> Floats:
        return _turns(1, poses[:, LEAN]) * poses[:, None, [SIDE, SIDE, SIDE + 1]] / 2

    def possible(pose: Floats) -> Floats:
        """It is no thin slab and does not float, as the lit top of a dark cube might seem to."""
        pose[SIDE:] = np.clip(pose[SIDE:], max(pose[SIDE:].max() / 2, 0.4), 1.8)
        pose[HEIGHT] = min(pose[HEIGHT], pose[SIDE:].max() / 2)
        return pose

    points = np.array([radii * np.cos(around), aside, radii * np.sin(around)])
    parts = (around * 6 / np.pi).astype(int) % 12 * 3 + np.digitize(radii, (0.6, 0.9))
    return Body(points, parts, matrices, possible, np.zeros(SIDE + 2))


CUBE, BOULDER = _cube(), _boulder()
