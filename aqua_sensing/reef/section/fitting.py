"""Moves a body until its picture best matches a section, by least squares."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import partial

import cv2
import numpy as np
from scipy.optimize import nnls

from aqua_sensing.core.arrays import Floats, Ints
from aqua_sensing.reef.section.bodies import AHEAD, BLUR, HEIGHT, Body
from aqua_sensing.reef.section.descent import descend
from aqua_sensing.reef.section.stack import CELL_M, Section

# The seabed's own echo reaches this high, and fades above that over this distance.
CLEAR_M, GLOW_M = 0.25, 0.15
# How far the patch reaches from the unit's centre, in widths.
REACH = 0.9
# With more blur than a sonar has, a cube would pass for a boulder.
BLUR_PX, MOST_BLUR_M = (0.65, 1.5), 0.14
NUDGE, DAMPING, SETTLED = 0.01, 0.02, 0.98


@dataclass(frozen=True)
class Rough:
    """What the single pings read."""

    width_m: float
    height_m: float
    lean_rad: float
    room_m: tuple[float, float] = (math.inf, math.inf)
    """From its centre to the neighbours' faces, behind and ahead."""


@dataclass(frozen=True, eq=False)
class Fit:
    values: Floats
    """The pose."""
    misfit: float
    """The share of the patch's variance that is left."""
    cost: float
    """The misfit, raised by the body's reluctance."""
    brightness: Floats
    pictures: Floats
    """Of the parts and the background."""


class Patch:
    """The part of a section around a square, at so many pixels to its width at most.

    Comparing brightness finds a body from afar. Comparing `edges` places it more exactly.
    """

    def __init__(self, section: Section, rough: Rough, pixels: int, *, edges: bool) -> None:
        width_m, up = rough.width_m, complex(math.sin(rough.lean_rad), math.cos(rough.lean_rad))
        zoom = min(CELL_M * pixels / width_m, 1)
        echo = cv2.resize(section.echo, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
        down_m, along_m = (CELL_M * ((np.arange(side) + 0.5) / zoom - 0.5) for side in echo.shape)
        places = section.ahead_m[0] + along_m + 1j * (section.height_m[0] - down_m[:, None])
        own = (places - 1j * (rough.height_m - up.imag * width_m / 2)) / (up * width_m)
        inside = (np.abs(own.real) < REACH) & (np.abs(own.imag) < REACH)
        inside &= (places.imag > CLEAR_M) & np.isfinite(echo)
        inside &= (places.real > -rough.room_m[0]) & (places.real < rough.room_m[1])
        left, upper, width, height = cv2.boundingRect(inside.view(np.uint8))
        box = np.s_[upper : upper + height, left : left + width]
        self._shape, self._pixel = (height + 2, width + 2), CELL_M / zoom / width_m
        self._corner = places[upper, left] / width_m + self._pixel * (-1 + 1j)

        self._blurs = BLUR_PX[0] * self._pixel, max(BLUR_PX[1] * self._pixel, MOST_BLUR_M / width_m)
        steps = np.arange(max(self._shape), dtype=np.float32)
        self._gaps = -0.5 * (steps[:, None] - steps) ** 2

        kept = np.pad(inside[box], 1).ravel()
        self._to, self._from = np.flatnonzero(kept), None
        if edges:
            pairs = {step: np.flatnonzero(kept[:-step] & kept[step:]) for step in (1, width + 2)}
            self._from = np.concatenate(list(pairs.values()))
            self._to = np.concatenate([at + step for step, at in pairs.items()])
        glow = np.exp((CLEAR_M - places.imag[box]) / GLOW_M)
        layers = [echo[box] - echo[inside].min(initial=np.inf), glow, np.ones_like(glow)]
        read = self._read(np.pad(layers, ((0, 0), (1, 1), (1, 1))).astype(np.float32))
        self._echo, self._background = read[0], read[1:]
        self.is_blank = np.count_nonzero(self._echo) < pixels**2 / 8
        if not self.is_blank:
            self._echo /= self._echo.std()

    def fit(self, body: Body, pose: Floats, steps: int) -> Fit:
        """The brightnesses are solved anew at each pose."""
        return descend(
            partial(self._at, body), partial(self._equations, body), pose, steps, DAMPING, SETTLED
        )

    def _equations(self, body: Body, fit: Fit) -> tuple[Floats, Floats]:
        slopes, count = self._slopes(body, fit), len(self._echo)
        prior = body.reluctance * fit.misfit**2 / fit.cost
        pull = slopes @ (self._echo - fit.brightness @ fit.pictures) / count - prior * fit.values
        return slopes @ slopes.T / count + np.diag(prior), pull

    def _at(self, body: Body, pose: Floats) -> Fit:
        pose = body.possible(pose)
        pose[BLUR] = min(max(pose[BLUR], self._blurs[0]), self._blurs[1])
        drawn = self._draw(body.matrices(pose[None]) @ body.points, pose[None], body.parts, 1.0)
        pictures = np.vstack([self._blurred(drawn, pose[BLUR]), self._background])
        root = np.linalg.cholesky(_gram(pictures))
        brightness = nnls(root.T, np.linalg.solve(root, pictures @ self._echo), maxiter=1000)[0]
        brightness = brightness.astype(np.float32)
        misfit = float(np.mean((brightness @ pictures - self._echo) ** 2)) + 1e-9
        return Fit(
            pose, misfit, misfit * float(1 + body.reluctance @ pose**2), brightness, pictures
        )

    def _slopes(self, body: Body, fit: Fit) -> Floats:
        """How the picture changes with each value of the pose, beyond what brightness can do."""
        count, weights = len(fit.values), fit.brightness[body.parts]
        poses = fit.values + NUDGE * np.eye(count)
        points = body.matrices(poses) @ body.points[:, weights > 0]
        drawn = self._draw(points, poses, np.arange(count)[:, None], weights[weights > 0])
        nudged = self._blurred(drawn, fit.values[BLUR])
        unmoved = nudged[BLUR].copy()
        nudged[BLUR] = self._blurred(drawn[BLUR, None], fit.values[BLUR] + NUDGE)[0]
        slopes, used = (nudged - unmoved) / NUDGE, fit.pictures[fit.brightness > 0]
        return slopes - np.linalg.solve(_gram(used), used @ slopes.T).T.astype(np.float32) @ used

    def _draw(self, points: Floats, poses: Floats, layers: Ints, weights: Floats | float) -> Floats:
        """Each point is shared among four pixels of its layer. A border takes those outside."""
        height, width = self._shape
        rows = (self._corner.imag - poses[:, HEIGHT, None] - points[:, 2]) / self._pixel
        columns = (poses[:, AHEAD, None] - self._corner.real + points[:, 0]) / self._pixel
        rows, columns = rows.clip(0, height - 1.001), columns.clip(0, width - 1.001)
        row, column = rows.astype(np.intp), columns.astype(np.intp)
        lower, right = (rows - row) * weights, columns - column
        upper, cells = weights - lower, (layers * height + row) * width + column
        shares = upper - upper * right, upper * right, lower - lower * right, lower * right
        places = cells, cells + 1, cells + width, cells + width + 1
        sums = np.bincount(np.ravel(places), np.ravel(shares), (layers.max() + 1) * height * width)
        return sums.reshape(-1, height, width).astype(np.float32)

    def _blurred(self, drawn: Floats, blur: float) -> Floats:
        sigma_px = float(blur / self._pixel)
        spread = np.exp(np.maximum(self._gaps / sigma_px**2, -15)) / sigma_px
        down, across = (spread[:side, 1 : side - 1] for side in self._shape)
        return self._read(down @ drawn[:, 1:-1, 1:-1] @ across.T)

    def _read(self, pictures: Floats) -> Floats:
        flat = pictures.reshape(len(pictures), -1)
        values = flat.take(self._to, axis=1)
        return values if self._from is None else values - flat.take(self._from, axis=1)


def _gram(pictures: Floats) -> Floats:
    """Steadied, since parts may hide one another exactly, or lie outside the patch."""
    gram = (pictures @ pictures.T).astype(float)
    return gram + np.diag(1e-4 * gram.diagonal() + 1e-2)
