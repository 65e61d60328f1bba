"""Joins a unit's marked and refined faces into one square. Points are as in `attitude`."""

from __future__ import annotations

import cmath
import math
from dataclasses import dataclass

import numpy as np

from aqua_sensing.reef.ping.attitude import Edge, Faces, folded
from aqua_sensing.reef.ping.edges import fit_edges
from aqua_sensing.reef.ping.view import Sampler
from aqua_sensing.reef.types import Seabed

# How far one end of an edge is off against the other: as marked, and as refined at a clarity of 1.
MARKED_M, REFINED_M = 0.10, 1.0
BEST_REFINED_M = 0.06
MIN_CLARITY = 3.0
BLUR_M = 0.1
"""An echo begins to rise about this far outside the face that gives it."""


@dataclass(frozen=True)
class Square:
    corners: tuple[complex, ...]
    """Those that show, going round."""
    centre: complex
    size_m: float
    tilt_rad: float
    tilt_sd_rad: float

    @property
    def span(self) -> tuple[float, float]:
        return self.centre.real - self.size_m / 2, self.centre.real + self.size_m / 2


@dataclass(frozen=True)
class _Face:
    middle: complex
    tilt_rad: float
    weight: float


def refine_squares(sampler: Sampler, seabed: Seabed, units: list[Faces]) -> list[Square]:
    edges = [edge for faces in units for edge in faces.edges]
    fits = fit_edges(sampler, seabed, edges)
    refined = map(_face, edges, *(part.tolist() for part in vars(fits).values()))
    return [_square(faces, [next(refined) for _ in faces.edges]) for faces in units]


def _face(edge: Edge, turn_rad: float, shift_m: float, clarity: float) -> _Face:
    """The marks and the echoes, each weighted by how well it knows the edge."""
    way = edge[1] - edge[0]
    marked = MARKED_M**-2
    echoed = 1 / ((REFINED_M / clarity) ** 2 + BEST_REFINED_M**2) if clarity > MIN_CLARITY else 0
    share = echoed / (marked + echoed)
    middle = sum(edge) / 2 + share * (shift_m - BLUR_M) * 1j * way / abs(way)
    return _Face(middle, cmath.phase(way) + share * turn_rad, (marked + echoed) * abs(way) ** 2)


def _square(faces: Faces, refined: list[_Face]) -> Square:
    top, *sides = refined
    weights = np.array([face.weight for face in refined])
    turns = np.array([folded(face.tilt_rad - top.tilt_rad) for face in refined])
    turn = weights @ turns / weights.sum()
    # Faces that disagree are less sure than their clarity says.
    sd_rad = math.sqrt((1 + weights @ (turns - turn) ** 2 / len(sides)) / weights.sum())
    tilt_rad = top.tilt_rad + float(turn)

    level = cmath.rect(1, tilt_rad)
    left, right = ((end / level).real for end in faces.top)
    height = (top.middle / level).imag
    left = (sides[0].middle / level).real if faces.left else left
    right = (sides[-1].middle / level).real if faces.right else right
    corners = [complex(left, height), complex(right, height)]
    if faces.left:
        corners.insert(0, complex(left, (faces.left[0] / level).imag))
    if faces.right:
        corners.append(complex(right, (faces.right[1] / level).imag))
    size_m = max(abs(right - left), *(height - corner.imag for corner in corners))
    start = left if faces.left else right - size_m
    middle = (left + right) / 2 if faces.left and faces.right else start + size_m / 2
    centre = complex(middle, height - size_m / 2) * level
    placed = tuple(corner * level for corner in corners)
    return Square(placed, centre, size_m, folded(tilt_rad), sd_rad)
