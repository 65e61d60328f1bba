"""From a ping's polar grid to a picture seen from above."""

from __future__ import annotations

import math

import cv2
import numpy as np

from aqua_sensing.core.arrays import Floats, Pixels
from aqua_sensing.core.geometry import FanGeometry, PictureMap

BODY_PX = 15.0
"""The length of a typical fish in a prepared picture."""
MAX_PIXELS = 600_000
# Pixels from the sonar to the far edge, by the fan's opening in degrees. A narrow fan has finer
# beams, and each is drawn about two pixels wide.
OPENINGS_DEG, RANGE_PX = (30, 60, 80), (640, 260, 197)
SIDE_MULTIPLE = 16
MAX_DRIFT_PX = 0.25
_BEAM_AVERAGES = np.array([1, 3, 5, 9, 17, 33])


def usual_scale(fan: FanGeometry) -> float:
    """Pixels a metre. It follows from the fan alone, so no typed figure can change a count."""
    return float(np.interp(math.degrees(fan.fov_rad), OPENINGS_DEG, RANGE_PX)) / fan.far_m


def plan_grid(fan: FanGeometry, pixels_per_m: float | None = None) -> PictureMap:
    """The smallest picture that holds the fan, with square pixels."""
    edges = np.array([[fan.near_m], [fan.far_m]])
    x_m, y_m = edges * np.cos(fan.bearings_rad), edges * np.sin(fan.bearings_rad)
    ahead_m = fan.far_m - float(x_m.min())
    across_m = max(float(np.ptp(y_m)), ahead_m / 100)
    scale = min(pixels_per_m or usual_scale(fan), math.sqrt(MAX_PIXELS / (ahead_m * across_m)))
    width, height = (
        SIDE_MULTIPLE * math.ceil((side_m * scale + 2) / SIDE_MULTIPLE)
        for side_m in (across_m, ahead_m)
    )
    middle_m = float(y_m.max() + y_m.min()) / 2
    apex_u = (width - 1) / 2 + middle_m * scale
    return PictureMap(width, height, apex_u, fan.far_m * scale + 0.5, scale, scale)


class FanResampler:
    """Draws pings on a grid. A pixel averages the samples it covers, so speckle is not aliased."""

    def __init__(self, fan: FanGeometry, grid: PictureMap) -> None:
        self.fan, self.grid = fan, grid
        pixel_m = 1 / grid.u_per_m
        self._rows_merged = int(np.clip(pixel_m / fan.step_m + 0.3, 1, fan.samples))
        self._rows = fan.samples // self._rows_merged
        row_m = fan.step_m * self._rows_merged

        u, v = np.meshgrid(np.arange(grid.width, dtype=float), np.arange(grid.height, dtype=float))
        x_m, y_m = grid.to_metres(u, v)
        self.inside: Pixels = fan.contains(x_m, y_m).astype(np.uint8) * np.uint8(255)
        """255 within the fan, 0 outside."""
        row = (np.hypot(x_m, y_m) - fan.near_m) / row_m - 0.5
        beam = np.interp(-np.arctan2(y_m, x_m), -fan.bearings_rad, np.arange(fan.beams))
        self._maps = beam.astype(np.float32), np.clip(row, 0, self._rows - 1).astype(np.float32)

        # Beams crowd together towards the sonar, so nearer bands of rows average more of them.
        ranges_m = fan.near_m + (np.arange(self._rows) + 0.5) * row_m
        beams_per_pixel = pixel_m * fan.beams / (ranges_m * fan.fov_rad)
        widths = _BEAM_AVERAGES[np.searchsorted(_BEAM_AVERAGES[:-1] * 1.3, beams_per_pixel)]
        self._bands = [
            (np.full((1, width), 1 / (width * self._rows_merged), np.float32), slice(at, at + rows))
            for width, at, rows in zip(
                *np.unique(widths, return_index=True, return_counts=True), strict=True
            )
        ]

    def fits(self, fan: FanGeometry) -> bool:
        """Whether the maps still hold, although sound speed and row count drift."""
        shift_m = abs(fan.step_m - self.fan.step_m) * fan.samples
        shift_m += abs(fan.near_m - self.fan.near_m)
        return shift_m * self.grid.u_per_m <= MAX_DRIFT_PX

    def draw(self, echo: Pixels) -> Floats:
        """The ping as float32. The fan's edge runs on outside it, so that filters do not dim it."""
        needed = self._rows * self._rows_merged
        if len(echo) < needed:
            echo = np.pad(echo, ((0, needed - len(echo)), (0, 0)), mode="edge")
        rows: Pixels = echo[: needed : self._rows_merged].astype(np.float32)
        for first in range(1, self._rows_merged):
            cv2.accumulate(echo[first : needed : self._rows_merged], rows)
        for kernel, band in self._bands:
            rows[band] = cv2.filter2D(rows[band], -1, kernel)
        picture: Pixels = cv2.remap(rows, *self._maps, cv2.INTER_LINEAR)
        return picture
