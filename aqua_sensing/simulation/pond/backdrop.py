"""The echoes of still things: water, surface, bottom, walls and fixtures."""

from __future__ import annotations

import math

import cv2
import numpy as np

from aqua_sensing.core.arrays import Floats
from aqua_sensing.settings.site import Enclosure
from aqua_sensing.simulation.pond.basin import Basin, Points
from aqua_sensing.simulation.pond.canvas import Bodies, BodyShape, PolarCanvas
from aqua_sensing.simulation.pond.echo import Echo, power
from aqua_sensing.simulation.pond.scenery import Bed, Scenery
from aqua_sensing.simulation.pond.view import Viewpoint, apparent

BED_CELLS = 512
CELLS_PER_ROCK = 10
NET_DB = -6.0
WALL_ROUGHNESS_M = 0.015


class Backdrop:
    """Mean echo power on the canvas, before blur, gain and speckle."""

    def __init__(
        self,
        canvas: PolarCanvas,
        echo: Echo,
        aperture_rad: float,
        enclosure: Enclosure | None,
        scenery: Scenery,
        rng: np.random.Generator,
    ) -> None:
        self._canvas, self._echo, self._aperture_rad = canvas, echo, aperture_rad
        self._enclosure, self._scenery = enclosure, scenery
        self._bed_map = _bed_map(scenery.bed, rng) if scenery.bed else None

    def seen_from(self, view: Viewpoint) -> Floats:
        canvas, echo, enclosure = self._canvas, self._echo, self._enclosure
        field = canvas.blank() + np.float32(power(echo.volume_db))
        if enclosure:
            bearings = canvas.bearings_rad
            rays = np.cos(bearings) * math.cos(view.tilt_rad) + 1j * np.sin(bearings)
            rays = rays * view.facing
            field += power(echo.surface_db) * self._plane(view, -view.depth_m)
            altitude = enclosure.depth_m - view.depth_m
            bottom = self._plane(view, altitude) * self._relief(view, rays, altitude)
            field += power(echo.bottom_db) * bottom
            self._add_walls(field, view, rays, enclosure)
        self._add_fixtures(field, view)
        return field

    def _plane(self, view: Viewpoint, below_m: float) -> Floats:
        """The beam's weight where each cell's range meets a level plane."""
        canvas = self._canvas
        lean = np.cos(canvas.bearings_rad) * math.sin(view.tilt_rad)
        upright = math.cos(view.tilt_rad)
        sine = below_m / (canvas.ranges_m * np.hypot(lean, upright))
        elevation = np.arctan2(lean, upright) - np.arcsin(np.clip(sine, -1, 1))
        # Backscatter fades towards grazing incidence.
        grazing = np.minimum(0.4 + 3 * abs(below_m) / canvas.ranges_m, 1)
        return np.where(
            np.abs(sine) < 1, self._echo.pattern(elevation, self._aperture_rad) * grazing, 0
        )

    def _relief(self, view: Viewpoint, rays: Points, altitude_m: float) -> Floats | float:
        """A rough bed's brightness over a flat one's."""
        if self._bed_map is None or self._scenery.bed is None:
            return 1.0
        canvas, altitude_m = self._canvas, max(altitude_m, 0.05)
        cell_m = self._scenery.bed.rock_size_m / CELLS_PER_ROCK
        ground = np.sqrt(np.maximum(canvas.ranges_m**2 - altitude_m**2, 1e-4))
        unit = (rays / np.abs(rays)).astype(np.complex64)
        u = ground * (unit.real / cell_m) + view.x_m / cell_m % BED_CELLS
        v = ground * (unit.imag / cell_m) + view.y_m / cell_m % BED_CELLS
        sampled = cv2.remap(self._bed_map, u, v, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)
        # A cell returns the sound between its horizon and the last one's: none in a shadow.
        height = np.minimum(sampled[..., 1], 0.6 * altitude_m)
        horizon = np.maximum.accumulate((height - altitude_m) / ground, axis=0)
        flat = np.maximum(np.diff(-altitude_m / ground, axis=0, prepend=np.float32(-1e4)), 1e-9)
        lit = np.diff(horizon, axis=0, prepend=horizon[:1]) / flat
        # By Lambert's law a face twice as steep to the sound is four times as bright.
        relief: Floats = sampled[..., 0] * (0.03 + np.minimum(lit, 4.5) ** 2)
        return relief

    def _add_walls(self, field: Floats, view: Viewpoint, rays: Points, walls: Enclosure) -> None:
        start = np.full(len(rays), view.at)
        distance, normals = Basin(walls).first_wall(start, rays, np.zeros(len(rays)))
        distance = np.minimum(distance, 1e4).astype(np.float32)
        behind = self._canvas.ranges_m - distance
        # The beam's upper and lower edges meet an upright wall later than its axis does.
        depth = WALL_ROUGHNESS_M + self._canvas.fan.step_m + distance * self._aperture_rad**2 / 8
        facing = ((rays * normals.conj()).real ** 2).astype(np.float32)
        level = power(self._echo.wall_db + (NET_DB if walls.shape == "cage" else 0))
        if walls.shape != "cage":
            field *= behind < 0
        field += level * (0.05 + facing) * np.exp(-np.minimum((behind / depth - 1) ** 2 * 2, 60))

    def _add_fixtures(self, field: Floats, view: Viewpoint) -> None:
        rows = [
            (
                one.x_m,
                one.y_m,
                one.depth_m,
                one.heading_deg,
                one.length_m,
                one.width_m,
                one.level_db,
            )
            for one in self._scenery.fixtures
        ]
        x, y, depth, heading_deg, length, width, level_db = np.array(rows, float).reshape(-1, 7).T
        at = x + 1j * y
        on_axis = ((at - view.at) / view.facing).real * math.tan(view.tilt_rad) + view.depth_m
        x, y, elevation = apparent(*view.to_sonar(at, np.where(np.isnan(depth), on_axis, depth)))
        level = power(level_db) * self._echo.pattern(elevation, self._aperture_rad)
        heading, plain = np.radians(heading_deg) - view.heading_rad, np.zeros(len(x))
        bodies = Bodies(x, y, heading, length, width, level, plain, plain)
        self._canvas.paint(field, self._canvas.prepare(bodies, BodyShape()), BodyShape())


def _bed_map(bed: Bed, rng: np.random.Generator) -> Floats:
    """A tile of reflectivity and height that repeats over the plan."""
    frequency = np.hypot(np.fft.fftfreq(BED_CELLS)[:, None], np.fft.rfftfreq(BED_CELLS))
    spectrum = np.exp(2j * np.pi * rng.random(frequency.shape)) / (frequency + 0.006) ** 1.2
    texture = np.fft.irfft2(spectrum)
    height = np.zeros((BED_CELLS, BED_CELLS), np.float32)
    area_m2 = (BED_CELLS * bed.rock_size_m / CELLS_PER_ROCK) ** 2
    for _ in range(min(rng.poisson(bed.rocks_per_m2 * area_m2), 3000)):
        axes = CELLS_PER_ROCK * rng.lognormal(-0.1, 0.4) * rng.uniform(0.7, 1.4, 2)
        outline = (rng.uniform(0, BED_CELLS, 2).tolist(), axes.tolist(), rng.uniform(0, 180))
        cv2.ellipse(height, outline, bed.rock_size_m * rng.uniform(0.1, 0.4), -1)
    reflectivity = power((texture - texture.mean()) * (bed.texture_db / texture.std()))
    return np.dstack([reflectivity, cv2.GaussianBlur(height, (0, 0), 1.5)]).astype(np.float32)
