"""The walls of an enclosure as a billiard table. Plan points are complex numbers, x + iy.

A billiard keeps a uniform spread of positions and directions uniform (Liouville's theorem),
which is why simulated fish neither gather at a wall nor thin out near it.
"""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from aqua_sensing.core.arrays import Floats, Ints
from aqua_sensing.settings.site import Enclosure

Points = NDArray[np.complexfloating[Any, Any]]

# Only a path that grazes a curved wall needs more; it then stops at the wall.
MAX_BOUNCES = 12
ROUNDING_M = 1e-5


class Walkers(NamedTuple):
    """Positions, each with its own axes, which every bounce mirrors."""

    at: Points
    forward: Points
    """The unit vector of the walker's own x axis."""
    handedness: Floats
    """1 where its y axis is to the left of that, else -1."""

    def pick(self, columns: Ints) -> Walkers:
        return Walkers._make(np.take(values, columns, axis=-1) for values in self)


class Basin:
    """A convex outline: straight walls, a circle about the origin, or both."""

    def __init__(self, enclosure: Enclosure) -> None:
        self.radius_m: float | None = None
        self.walls: list[tuple[complex, float]] = []  # outward normal, offset along it
        if enclosure.shape == "rectangle":
            length, width = enclosure.length_m or 0.0, enclosure.width_m or 0.0
            self.walls = [(-1, 0.0), (1, length), (-1j, 0.0), (1j, width)]
            self.bounds = (0j, complex(length, width))
            self.middle, self.inradius_m = complex(length, width) / 2, min(length, width) / 2
        elif enclosure.shape == "sector":
            self.radius_m = radius = enclosure.radius_m or 0.0
            half = math.radians(enclosure.angle_deg or 0.0) / 2
            sin, cos = math.sin(half), math.cos(half)
            self.walls = [(complex(-sin, cos), 0.0), (complex(-sin, -cos), 0.0)]
            self.bounds = (complex(0, -radius * sin), complex(radius, radius * sin))
            self.middle, self.inradius_m = complex(radius / (1 + sin)), radius * sin / (1 + sin)
        else:
            self.radius_m = radius = (enclosure.diameter_m or 0.0) / 2
            self.bounds = (complex(-radius, -radius), complex(radius, radius))
            self.middle, self.inradius_m = 0j, radius

    def clearance(self, at: Points) -> Floats:
        """The distance to the nearest wall; negative outside."""
        x, y = at.real.copy(), at.imag.copy()
        gaps = [offset - normal.real * x - normal.imag * y for normal, offset in self.walls]
        if self.radius_m is not None:
            gaps.append(self.radius_m - np.sqrt(x * x + y * y))
        nearest: Floats = gaps[0]
        for gap in gaps[1:]:
            np.minimum(nearest, gap, out=nearest)
        return nearest

    def scatter(self, margins_m: Floats, rng: np.random.Generator) -> Points:
        """One point for each margin, uniform over the water at least that far from a wall."""
        low, high = self.bounds
        at = np.zeros(len(margins_m), np.complex64)
        waiting = np.arange(len(at))
        while len(waiting):
            x, y = rng.uniform((low.real, low.imag), (high.real, high.imag), (len(waiting), 2)).T
            at[waiting] = x + 1j * y
            waiting = waiting[self.clearance(at[waiting]) < margins_m[waiting]]
        return at

    def first_wall(self, at: Points, step: Points, margins_m: Floats) -> tuple[Floats, Points]:
        """How many steps away the first wall is, and its outward normal."""
        steps = np.full(len(step), np.inf)
        normals = np.ones(len(step), np.complex128)
        if self.radius_m is not None:
            squared = np.maximum(np.abs(step) ** 2, 1e-18)
            along = (at * step.conj()).real
            slack = (self.radius_m - margins_m) ** 2 - np.abs(at) ** 2
            steps = (np.sqrt(np.maximum(along**2 + squared * slack, 0)) - along) / squared
            normals = at + steps * step
            normals /= np.maximum(np.abs(normals), 1e-9)
        if self.walls:
            outward, offsets = (np.array(column) for column in zip(*self.walls, strict=True))
            closing = (step * outward.conj()[:, None]).real
            gaps = offsets[:, None] - margins_m - (at * outward.conj()[:, None]).real
            to_each = np.where(closing > 1e-9, gaps / np.maximum(closing, 1e-9), np.inf)
            straight = to_each.min(axis=0)
            normals = np.where(straight < steps, outward[to_each.argmin(axis=0)], normals)
            steps = np.minimum(straight, steps)
        return np.maximum(steps, 0), normals

    def walk(self, walkers: Walkers, own_step: Points, margins_m: Floats) -> Walkers:
        """Take steps given in the walkers' own axes, bouncing `margins_m` short of the walls.

        `own_step` has a column for each margin, and may have a row for each of several times.
        """
        shape = own_step.shape
        forward, handedness = np.empty(shape, np.complex64), np.empty(shape, np.float32)
        forward[:], handedness[:] = walkers.forward, walkers.handedness
        step: Points = own_step.astype(np.complex64, order="C")
        step.imag *= handedness
        step *= forward
        end = np.add(walkers.at, step, order="C")
        rows = np.flatnonzero(self.clearance(end) < margins_m)
        margins = margins_m[rows % shape[-1]] if len(rows) else margins_m
        step = step.take(rows).astype(np.complex128)
        at = end.take(rows) - step
        for _ in range(MAX_BOUNCES):
            if not len(rows):
                break
            share, normals = self.first_wall(at, step, margins)
            share, mirror = np.minimum(share, 1), -(normals * normals)
            at, step = at + share * step, mirror * (1 - share) * step.conj()
            forward.put(rows, mirror * forward.take(rows).conj())
            handedness.put(rows, -handedness.take(rows))
            again = self.clearance(at + step) < margins - ROUNDING_M
            end.put(rows, np.where(again, at, at + step))
            rows, at, step, margins = rows[again], at[again], step[again], margins[again]
        return Walkers(end, forward, handedness)
