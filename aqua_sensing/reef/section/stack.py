"""Lays the pings of a pass on one another, in the frame of the seabed at a unit.

A single ping is mostly speckle, and lights one or two faces. The stack shows them all.
"""

from __future__ import annotations

import math
from collections import deque
from dataclasses import dataclass

import cv2
import numpy as np

from aqua_sensing.core.arrays import Floats
from aqua_sensing.reef.ping.seabed_fit import sample_bed
from aqua_sensing.reef.ping.view import Sampler, covered, facing
from aqua_sensing.reef.types import ReefPing, Seabed

CELL_M = 0.06
BESIDE_M = 3.0
GROUND_HEIGHTS_M = np.arange(10, -36, -1, dtype=np.float32) * CELL_M
# A ping from nearly the last one's place adds little, so the view must turn or wait this much.
NEW_VIEW_RAD, NEW_VIEW_S = math.radians(1.5), 1.0
# How far up and down a ping is searched for its fit to the stack.
DROP_CELLS = 12
# Steep views have the thinnest fan and the shortest shadows: this power of the cosine picks them.
STEEPNESS = 8
LEVEL_PROFILES, LEVEL_COLUMNS, LEVEL_SPAN_RAD = 40, 48, math.radians(18)


@dataclass(frozen=True, eq=False)
class Section:
    """Rows go down and columns the way that the sonar looked. NaN was never in view."""

    ahead_m: Floats
    """Of each column, from where the single pings put the unit."""
    height_m: Floats
    """Of each row, above the seabed's line."""
    echo: Floats
    """The mean of the views from all sides."""
    ground: Floats
    """That of the steepest views, at `GROUND_HEIGHTS_M`."""
    altitude_m: float
    steep_rad: float
    """How far from straight down those views were."""


class Stack:
    """Its memory does not grow with the number of pings."""

    def __init__(self, size_m: float) -> None:
        size_m = min(max(size_m, 1.0), 7.0)
        half = round((0.9 * size_m + BESIDE_M) / CELL_M)
        self._ahead_m = np.arange(-half, half + 1) * CELL_M
        above = round((1.4 * size_m + 0.3) / CELL_M)
        self._height_m = (
            GROUND_HEIGHTS_M[-1] + CELL_M * np.arange(above + len(GROUND_HEIGHTS_M))[::-1]
        )
        reach = round((0.8 * size_m + 0.3) / CELL_M)
        self._body = slice(half - reach, half + reach)
        self._all = _Mean(len(self._height_m), 2 * half + 1)
        self._steep = _Mean(len(GROUND_HEIGHTS_M), 2 * half + 1)
        self._views = np.zeros(3)
        self._last = (math.inf, -math.inf)
        self.pings = 0

    def add(self, sampler: Sampler, seabed: Seabed, along_m: float, time_s: float) -> None:
        """`along_m` is where the unit is, along this ping's seabed.

        Matching the echoes would not improve on it, since each view lights other faces.
        """
        angle = math.atan2(facing(seabed) * along_m, seabed.distance_m)
        if abs(angle - self._last[0]) < NEW_VIEW_RAD and time_s - self._last[1] < NEW_VIEW_S:
            return
        self._last = angle, time_s
        columns_m = along_m + facing(seabed) * self._ahead_m
        echo = sample_bed(sampler, seabed, columns_m, self._height_m)
        if rows := self._drop(echo):
            echo = sample_bed(sampler, seabed, columns_m, self._height_m - rows * CELL_M)
        self._all.add(echo, math.cos(angle) ** 2)
        steepness = math.cos(angle) ** STEEPNESS
        self._steep.add(echo[-len(GROUND_HEIGHTS_M) :], steepness)
        self._views += steepness * np.array([1, seabed.distance_m, angle])
        self.pings += 1

    def section(self) -> Section:
        altitude_m, steep_rad = self._views[1:] / self._views[0]
        echoes = self._all[:], self._steep[:]
        return Section(self._ahead_m, self._height_m, *echoes, altitude_m, steep_rad)

    def _drop(self, echo: Floats) -> int:
        """The rows by which the ping lies low. Where pits fill the view, its seabed line strays."""
        columns, rows = self._body, len(echo)
        known, seen = (
            np.nan_to_num(np.diff(each.mean(axis=1)))
            for each in (self._all[:, columns], echo[:, columns])
        )
        fits = np.correlate(seen, known, "full")[rows - 2 - DROP_CELLS : rows - 1 + DROP_CELLS]
        best = int(fits.argmax()) - DROP_CELLS
        return (
            best if self.pings >= 3 and abs(best) > 2 and fits.max() > 2 * fits[DROP_CELLS] else 0
        )


class _Mean:
    """Of pictures with gaps."""

    def __init__(self, rows: int, columns: int) -> None:
        self._sums = np.zeros((rows, columns), np.float32)
        self._weights = np.zeros_like(self._sums)

    def add(self, picture: Floats, weight: float) -> None:
        self._weights += np.float32(weight) * np.isfinite(picture)
        self._sums += cv2.patchNaNs(picture * np.float32(weight), 0)

    def __getitem__(self, part: slice | tuple[slice, slice]) -> Floats:
        with np.errstate(invalid="ignore"):
            return self._sums[part] / self._weights[part]


class LevelEcho:
    """How bare seabed has lately looked from above. The fan's thickness smears it downwards."""

    def __init__(self) -> None:
        self._profiles: deque[Floats] = deque(maxlen=LEVEL_PROFILES)
        self._last_s = -math.inf

    def add(self, sampler: Sampler, ping: ReefPing) -> None:
        if not (seabed := ping.seabed) or abs(ping.info.time_s - self._last_s) < NEW_VIEW_S / 2:
            return
        self._last_s = ping.info.time_s
        first_m, last_m = covered(ping.info.geometry, seabed)
        nearest = math.atan2(max(first_m + 0.5, 0), seabed.distance_m)
        angles = np.linspace(nearest, min(nearest + LEVEL_SPAN_RAD, 1.5), LEVEL_COLUMNS)
        along = facing(seabed) * np.minimum(seabed.distance_m * np.tan(angles), last_m)
        for unit in ping.units:
            middle_m = np.array([unit.x_m, unit.y_m]) @ seabed.along
            along = along[np.abs(along - middle_m) > 0.7 * unit.size_m + 1.5]
        if len(along) >= LEVEL_COLUMNS / 4:
            profile = sample_bed(sampler, seabed, along, GROUND_HEIGHTS_M).mean(axis=1)
            if np.isfinite(profile).all():
                self._profiles.append(profile)

    def profile(self) -> Floats | None:
        """At `GROUND_HEIGHTS_M`."""
        return np.median(self._profiles, axis=0) if len(self._profiles) > 2 else None
