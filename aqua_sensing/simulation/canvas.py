"""The polar grid that echoes are summed on, and painting bodies onto it."""

from __future__ import annotations

import math
from typing import NamedTuple

import cv2
import numpy as np

from aqua_sensing.core.arrays import Floats, Ints
from aqua_sensing.core.geometry import FanGeometry
from aqua_sensing.simulation.echo import Echo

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


class Outline(NamedTuple):
    """As the `Echo` settings of the same names. The default is a stiff, even rod."""

    taper: float = 0.1
    bend: float = 0.0
    body_waves: float = 0.0
    mottle: float = 0.0


class Canvas:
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
        self._column_edges = -(self.bearings_rad[1:] + self.bearings_rad[:-1]) / 2

    def blank(self) -> Floats:
        return np.zeros(self.shape, np.float32)

    def rows(self, range_m: Floats) -> Ints:
        rows = ((range_m - self.fan.near_m) / self.fan.step_m).astype(np.intp)
        return np.minimum(np.maximum(rows, 0), self.shape[0] - 1)

    def columns(self, bearing_rad: Floats) -> Ints:
        return self._column_edges.searchsorted(-bearing_rad)

    def blur(self, field: Floats) -> Floats:
        return cv2.sepFilter2D(field, -1, *self._kernels)  # type: ignore[return-value,call-overload]

    def to_beams(self, field: Floats) -> Floats:
        return cv2.resize(field, (self.fan.beams, self.fan.samples))  # type: ignore[return-value]

    def paint(self, field: Floats, bodies: Bodies, outline: Outline) -> None:
        """Add the bodies' power to `field`, all in one pass over the cells around them."""
        x, y, heading, length, width, power, beat, marking = np.array(bodies, np.float32)
        if not len(x):
            return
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
        cells, counts = self._cells_around(spine_x, spine_y, half_width * (1 + swing / 2))
        x, y, *axes = np.repeat(
            [x, y, cos / half_length, sin / half_length, cos / half_width, sin / half_width],
            counts,
            axis=1,
        )
        dx, dy = self._x.take(cells) - x, self._y.take(cells) - y
        along, across = dx * axes[0] + dy * axes[1], dy * axes[2] - dx * axes[3]
        near = np.flatnonzero((np.abs(along) < 0.999) & (np.abs(across) < 1 + swing.max()))
        body = np.repeat(np.arange(len(counts)), counts).take(near)
        along, across = along.take(near), across.take(near)

        # The wave grows towards the tail, and the body is fullest ahead of its middle.
        wave = np.sin(beat.take(body) + along * (math.pi * outline.body_waves))
        across -= swing.take(body) * wave * (0.6 - 0.4 * along)
        fullness = 1 - along * along
        girth = np.exp(np.log(fullness) * outline.taper) * (1 + 0.25 * outline.taper * along)
        profile = np.maximum(1 - (across / (0.15 + 0.85 * girth)) ** 2, 0) * girth
        phase = marking.take(body)
        profile *= 1 + outline.mottle * np.sin(along * (4 + 0.6 * phase) + 5 * phase)
        np.add.at(field.reshape(-1), cells.take(near), profile * power.take(body))

    def _cells_around(self, x_m: Floats, y_m: Floats, pad_m: Floats) -> tuple[Ints, Ints]:
        """The flat indices of the polar box around each column of points, and their counts."""
        ranges, bearings = np.hypot(x_m, y_m), np.arctan2(y_m, x_m)
        nearest = ranges.min(axis=0)
        pad_rad = pad_m / np.maximum(nearest, 1e-3)
        top, left = self.rows(nearest - pad_m), self.columns(bearings.max(axis=0) + pad_rad)
        heights = self.rows(ranges.max(axis=0) + pad_m) - top + 1
        widths = self.columns(bearings.min(axis=0) - pad_rad) - left + 1
        starts = _runs(top, heights) * self.shape[1] + np.repeat(left, heights)
        return _runs(starts, np.repeat(widths, heights)), heights * widths


def _runs(starts: Ints, lengths: Ints) -> Ints:
    """Every `range(start, start + length)`, joined."""
    ends = np.cumsum(lengths)
    return np.repeat(starts - ends + lengths, lengths) + np.arange(ends[-1])
