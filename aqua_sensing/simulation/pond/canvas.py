"""The polar grid that echoes are summed on, and painting bodies onto it."""

from __future__ import annotations

import math
from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from aqua_sensing.core.arrays import Floats, Ints
from aqua_sensing.core.geometry import FanGeometry
from aqua_sensing.simulation.pond.echo import Echo

FWHM_PER_SIGMA = 2.355
_SPINE = np.linspace(-0.5, 0.5, 5, dtype=np.float32)[:, None]


class Bodies(NamedTuple):
    """Things to paint, at their apparent places."""

    x_m: Floats
    y_m: Floats
    heading_rad: Floats
    length_m: Floats
    width_m: Floats
    power: Floats
    beat_rad: Floats
    """The phase of the body wave."""
    marking_rad: Floats
    """The phase of the brightness along the body."""


class BodyShape(NamedTuple):
    """As the `Echo` settings of the same names. The default is a stiff, even rod."""

    taper: float = 0.1
    bend: float = 0.0
    body_waves: float = 0.0
    mottle: float = 0.0
    softness: float = 1.0


class Strokes(NamedTuple):
    """Bodies ready to paint, a column each."""

    boxes: Ints
    """Top, left, height and width, in cells."""
    bodies: Floats


class PolarCanvas:
    """A ping's rows, and only as many columns as the beam's blur leaves worth computing."""

    def __init__(self, fan: FanGeometry, echo: Echo) -> None:
        self.fan = fan
        blur_rad = math.radians(echo.beam_width_deg)
        columns = min(fan.beams, max(math.ceil(1.6 * fan.fov_rad / blur_rad), 16))
        # The centres that cv2.resize assumes.
        beams = (np.arange(columns) + 0.5) * fan.beams / columns - 0.5
        self.bearings_rad = np.interp(beams, np.arange(fan.beams), fan.bearings_rad).astype("f4")
        self.ranges_m = fan.ranges_m.astype(np.float32)[:, None]
        self.shape = (fan.samples, columns)
        self.column_rad = fan.fov_rad / columns
        self.sigma_m, self.sigma_rad = echo.pulse_m / FWHM_PER_SIGMA, blur_rad / FWHM_PER_SIGMA
        self.sigma_cells = (self.sigma_m / fan.step_m, self.sigma_rad / self.column_rad)
        self._kernels = [
            cv2.getGaussianKernel(2 * math.ceil(2.5 * sigma) + 1, sigma, cv2.CV_32F)
            for sigma in self.sigma_cells[::-1]
        ]
        self._x = (self.ranges_m * np.cos(self.bearings_rad)).ravel()
        self._y = (self.ranges_m * np.sin(self.bearings_rad)).ravel()
        # A table of the column at evenly spaced bearings is quicker than a search.
        edges = (self.bearings_rad[1:] + self.bearings_rad[:-1]) / 2
        self._port_rad, self._tick_rad = float(fan.bearings_rad[0]), self.column_rad / 8
        ticks = self._port_rad - (np.arange(8 * columns) + 0.5) * self._tick_rad
        self._column_at = np.searchsorted(-edges, -ticks)

    def blank(self) -> Floats:
        return np.zeros(self.shape, np.float32)

    def rows(self, range_m: Floats) -> Ints:
        rows = ((range_m - self.fan.near_m) / self.fan.step_m).astype(np.intp)
        return np.minimum(np.maximum(rows, 0), self.shape[0] - 1)

    def columns(self, bearing_rad: Floats) -> Ints:
        ticks = ((self._port_rad - bearing_rad) / self._tick_rad).astype(np.intp)
        return self._column_at.take(ticks, mode="clip")

    def blur(self, field: Floats) -> Floats:
        across, along = self._kernels
        return np.asarray(cv2.sepFilter2D(field, -1, across, along))

    def to_beams(self, field: Floats) -> Floats:
        return np.asarray(cv2.resize(field, (self.fan.beams, self.fan.samples)))

    def prepare(self, bodies: Bodies, outline: BodyShape) -> Strokes:
        x, y, heading, length, width, power, beat, marking = np.array(bodies, np.float32)
        cos, sin = np.cos(heading), np.sin(heading)
        # A body thinner than a cell is widened and dimmed, or it could fall between cells.
        tangential = np.abs(x * sin - y * cos) / np.maximum(np.hypot(x, y), 1e-6)
        across_beam = np.hypot(x, y) * self.column_rad
        cell = self.fan.step_m * tangential + across_beam * (1 - tangential)
        half_width = np.hypot(width / 2, 0.6 * cell)
        half_length = np.hypot(length / 2, 0.6 * (self.fan.step_m + across_beam - cell))
        power = power * (width / 2 / half_width) * (length / 2 / half_length)
        swing = outline.bend * length / half_width

        spine_x, spine_y = x + _SPINE * 2 * half_length * cos, y + _SPINE * 2 * half_length * sin
        boxes = self._boxes_around(spine_x, spine_y, half_width * (1 + swing / 2))
        axes = (cos / half_length, sin / half_length, cos / half_width, sin / half_width)
        return Strokes(boxes, np.array([x, y, *axes, swing, power, beat, marking]))

    def paint(
        self, field: Floats, strokes: Strokes, outline: BodyShape, rows: slice = slice(None)
    ) -> None:
        """Add the bodies' power to `field`, all in one pass over the cells around them."""
        top, left, heights, widths = strokes.boxes[:, rows]
        x, y, *axes, swing, power, beat, marking = strokes.bodies[:, rows]
        if not len(x):
            return
        starts = runs(top, heights) * self.shape[1] + left.repeat(heights)
        cells, counts = runs(starts, widths.repeat(heights)), heights * widths

        # Each cell in its body's own axes, where the body spans -1 to 1.
        dx, dy = self._x.take(cells), self._y.take(cells)
        dx -= x.repeat(counts)
        dy -= y.repeat(counts)
        along = dx * axes[0].repeat(counts) + dy * axes[1].repeat(counts)
        across = dy * axes[2].repeat(counts) - dx * axes[3].repeat(counts)
        near = np.flatnonzero((np.abs(along) < 1) & (np.abs(across) < 1 + swing.max()))
        counts = np.diff(near.searchsorted(counts.cumsum()), prepend=0)
        along, across = along.take(near), across.take(near)

        # The wave grows towards the tail.
        wave = np.sin(beat.repeat(counts) + along * (math.pi * outline.body_waves))
        across -= swing.repeat(counts) * wave * (0.6 - 0.4 * along)
        girth = _girths(outline.taper).take((along * 128 + 128).astype(np.intp), mode="clip")
        profile = np.maximum(1 - (across / (0.15 + 0.85 * girth)) ** 2, 0) * girth
        profile **= outline.softness
        phase = marking.repeat(counts)
        profile *= 1 + outline.mottle * np.sin(along * (4 + 0.6 * phase) + 5 * phase)
        np.add.at(field.reshape(-1), cells.take(near), profile * power.repeat(counts))

    def _boxes_around(self, x_m: Floats, y_m: Floats, pad_m: Floats) -> Ints:
        """The polar box around each column of points."""
        ranges, bearings = np.hypot(x_m, y_m), np.arctan2(y_m, x_m)
        nearest = ranges.min(axis=0)
        pad_rad = pad_m / np.maximum(nearest, 1e-3)
        top, left = self.rows(nearest - pad_m), self.columns(bearings.max(axis=0) + pad_rad)
        heights = self.rows(ranges.max(axis=0) + pad_m) - top + 1
        widths = self.columns(bearings.min(axis=0) - pad_rad) - left + 1
        return np.array([top, left, heights, widths])


@lru_cache(maxsize=8)
def _girths(taper: float) -> Floats:
    """From tail to snout. A body is fullest ahead of its middle."""
    along = (np.arange(256, dtype=np.float32) - 127.5) / 128
    girths: Floats = (1 - along**2) ** taper * (1 + 0.25 * taper * along)
    return girths


def runs(starts: Ints, lengths: Ints) -> Ints:
    """Every `range(start, start + length)`, joined."""
    ends = np.cumsum(lengths)
    joined: Ints = np.repeat(starts - ends + lengths, lengths)
    joined += np.arange(len(joined))
    return joined
