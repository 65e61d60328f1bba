"""The water that one tier samples, from the real geometry of beam and enclosure."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from aqua_sensing.core.arrays import Flags, Floats, Ints
from aqua_sensing.core.geometry import FanGeometry
from aqua_sensing.survey.water import Water

DEPTH_BINS = 80
# The plan is cut into even strips along the walls, with open water as the last.
STRIPS = 21
# Fish are tallied in bands of several strips, which start at these.
BAND_STARTS = np.array([0, 3, 6, 9, 12, 16, 20])
BANDS = len(BAND_STARTS)
# The fan is cut into rings of equal area.
RINGS = 4


def in_bands(by_strip: Floats) -> Floats:
    return np.add.reduceat(by_strip, BAND_STARTS, axis=-1)


def rings_of(range_m: Floats, far_m: float) -> Ints:
    return np.minimum(((range_m / far_m) ** 2 * RINGS).astype(int), RINGS - 1)


class WallStrips:
    """The enclosure's area, divided by distance from the walls."""

    def __init__(self, water: Water, range_m: float) -> None:
        self.water = water
        corners = water.outline()
        low, size = corners.min(axis=0), np.ptp(corners, axis=0)
        self.span_m = float(np.hypot(*size))
        cells = 400
        centres = (np.arange(cells) + 0.5) / cells
        x, y = np.meshgrid(low[0] + centres * size[0], low[1] + centres * size[1])
        distance = water.wall_distance(x, y)
        wet = (distance >= 0) & ~water.masked(x, y, solid_only=True)
        # The strips end where a sonar on the wall still has open water left to compare with.
        self.reach_m = 0.6 * min(range_m, float(distance.max()))
        self.strip_areas_m2: Floats = (
            np.bincount(self.strips(x[wet], y[wet]), minlength=STRIPS) * size.prod() / cells**2
        )

    @property
    def area_m2(self) -> float:
        return float(self.strip_areas_m2.sum())

    def strips(self, x_m: Floats, y_m: Floats) -> Ints:
        strips = self.water.wall_distance(x_m, y_m) / self.reach_m * (STRIPS - 1)
        return strips.clip(0, STRIPS - 1).astype(int)

    def bands(self, x_m: Floats, y_m: Floats) -> Ints:
        return np.searchsorted(BAND_STARTS[1:], self.strips(x_m, y_m), side="right")


@dataclass(frozen=True)
class Beam:
    """The sonar at one station and depth."""

    station: str
    depth_m: float
    fan: FanGeometry
    aperture_deg: float
    margin_m: float = 0.0
    """The strip along the fan's edges that is left out, since fish there are half seen."""

    def counts_in(self, water: Water, x_m: Floats, y_m: Floats) -> Flags:
        """Which points of the picture belong to the sample."""
        distance, bearing = np.hypot(x_m, y_m), np.arctan2(y_m, x_m)
        to_side = np.minimum(
            self.fan.bearings_rad[0] - bearing, bearing - self.fan.bearings_rad[-1]
        )
        clear: Flags = (
            (distance >= self.fan.near_m + self.margin_m)
            & (distance <= self.fan.far_m - self.margin_m)
            & (distance * np.sin(np.minimum(to_side, math.pi / 2)) >= self.margin_m)
        )
        return clear & water.countable(self.station, x_m, y_m)


@dataclass(frozen=True, eq=False)
class SampledVolume:
    """A beam's volume within the water, split in two ways."""

    by_cell_m3: Floats
    """Strips x rings."""
    range_squared_by_cell: Floats
    """The square of range over the far range, summed over each cell's volume."""
    by_depth_m3: Floats
    area_m2: float
    """The part of the picture that is counted in."""

    @cached_property
    def by_strip_m3(self) -> Floats:
        return np.asarray(self.by_cell_m3.sum(axis=1))

    @cached_property
    def volume_m3(self) -> float:
        return float(self.by_cell_m3.sum())

    @cached_property
    def range_squared_by_strip(self) -> Floats:
        """Its mean; zero where the beam does not reach."""
        return np.asarray(self.range_squared_by_cell.sum(axis=1) / self.by_strip_m3.clip(1e-12))


def sampled_volume(plan: WallStrips, beam: Beam) -> SampledVolume:
    """Integrate the beam, clipped by near range, surface, bottom, walls and masks."""
    water, fan = plan.water, beam.fan
    far_m = max(min(fan.far_m, 1.2 * math.hypot(plan.span_m, water.depth_m)), fan.near_m)
    ranges, range_step = _midpoints(fan.near_m, far_m, 160)
    bearings, bearing_step = _midpoints(fan.bearings_rad[-1], fan.bearings_rad[0], 96)
    half_aperture = math.radians(beam.aperture_deg) / 2
    elevations, elevation_step = _midpoints(-half_aperture, half_aperture, 16)

    x, y = np.outer(ranges, np.cos(bearings)), np.outer(ranges, np.sin(bearings))
    counted = beam.counts_in(water, x, y)
    x, y = x[counted], y[counted]
    distance = np.hypot(x, y)
    areas = distance * range_step * bearing_step

    tilt = math.radians(water.site.sonar.tilt_deg)
    up = np.outer(distance, np.sin(elevations))
    ahead = np.outer(x, np.cos(elevations))
    depth = beam.depth_m + ahead * math.sin(tilt) - up * math.cos(tilt)
    volumes = np.outer(areas * distance, np.cos(elevations)) * elevation_step
    volumes *= (depth >= 0) & (depth <= water.depth_m)

    strips = plan.strips(*water.to_plan(beam.station, x, y))
    cells = strips * RINGS + rings_of(distance, fan.far_m)

    def by_cell(values: Floats) -> Floats:
        return np.bincount(cells, values, STRIPS * RINGS).reshape(STRIPS, RINGS).astype(float)

    return SampledVolume(
        by_cell(volumes.sum(axis=1)),
        by_cell(volumes.sum(axis=1) * (distance / fan.far_m) ** 2),
        np.histogram(depth, DEPTH_BINS, (0, water.depth_m), weights=volumes)[0],
        float(areas.sum()),
    )


def _midpoints(start: float, stop: float, count: int) -> tuple[Floats, float]:
    step = float(stop - start) / count
    return start + (np.arange(count) + 0.5) * step, step
