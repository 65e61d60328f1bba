"""Resamples a fan picture onto beams and ranges, so that it can be treated as any other ping."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator

import cv2
import numpy as np

from aqua_sensing.core.arrays import Pixels
from aqua_sensing.core.geometry import FanGeometry, PictureMap
from aqua_sensing.formats.pictures.fan_evidence import gather
from aqua_sensing.formats.pictures.fan_finder import NoFan, find_fan
from aqua_sensing.formats.pictures.palettes import Palette

_MAX_BEAMS, _MAX_SAMPLES = 1024, 2048
_PALETTE_GRID = 80
_RIM_PX = 1.5


class FanUnwrapper:
    """Learns where the fan lies, and its palette, from a few pictures of one size."""

    def __init__(
        self, samples: Iterable[Pixels], range_m: float, near_m: float, fov_deg: float | None
    ) -> None:
        thumbnails: list[Pixels] = []
        evidence = gather(_as_colour(samples, thumbnails))
        self.fan = fan = find_fan(evidence, math.radians(fov_deg) if fov_deg else None)
        height, width = evidence.lit.shape

        # The picture is to scale, so the far range also fixes where a truncated fan begins.
        px_per_m = fan.far_px / range_m
        near_m = max(near_m, fan.near_px / px_per_m)
        if near_m > 0.98 * range_m:
            raise NoFan("the near range must be less than the far range")
        samples_per_beam = int(np.clip(round((range_m - near_m) * px_per_m), 2, _MAX_SAMPLES))
        beams = int(np.clip(round(2 * fan.half_angle_rad * fan.far_px), 2, _MAX_BEAMS))
        # A fan that opens downwards is still seen from above, with port on the right.
        turn = -px_per_m if fan.down else px_per_m
        picture = PictureMap(width, height, fan.apex_u, fan.apex_v, turn * fan.stretch, turn)
        bearings = np.linspace(fan.half_angle_rad, -fan.half_angle_rad, beams)
        step_m = (range_m - near_m) / samples_per_beam
        self.geometry = FanGeometry(bearings, near_m, step_m, samples_per_beam, picture)

        # Samples on the rim are taken from just inside it, clear of the surround's colour.
        rim_m = _RIM_PX / px_per_m
        ranges = np.clip(self.geometry.ranges_m, near_m + rim_m, range_m - rim_m)[:, None]
        widest = np.maximum(fan.half_angle_rad - rim_m / ranges, 0).astype(np.float32)
        ranges, angles = (
            ranges.astype(np.float32),
            np.clip(bearings.astype(np.float32), -widest, widest),
        )
        u, v = picture.to_pixels(ranges * np.cos(angles), ranges * np.sin(angles))
        outside = (u < -1) | (u > width) | (v < -1) | (v > height)
        self.share_outside = float(np.average(outside.mean(axis=1), weights=ranges[:, 0]))
        """How much of the fan's area the picture's edges cut off."""
        self._maps = cv2.convertMaps(u, v, cv2.CV_16SC2)

        stride = _stride(evidence.lit)
        rows, columns = np.mgrid[:height:stride, :width:stride].astype(float)
        inside = fan.covers(columns, rows)
        if not inside.any():
            raise NoFan("the fan is too small to read")
        self.palette = Palette(np.concatenate([small[inside] for small in thumbnails]))

    def echo(self, picture: Pixels) -> Pixels:
        return cv2.remap(self.palette.intensity(picture), *self._maps, cv2.INTER_LINEAR)


def _stride(picture: Pixels) -> int:
    return int(max(picture.shape[:2])) // _PALETTE_GRID + 1


def _as_colour(pictures: Iterable[Pixels], thumbnails: list[Pixels]) -> Iterator[Pixels]:
    """Each picture as 8-bit BGR, leaving a thumbnail of it behind."""
    scale = 0.0
    for picture in pictures:
        if picture.dtype != np.uint8:
            # Deep pictures seldom use their whole range.
            bright = float(np.percentile(picture[::3, ::3], 99))
            scale = scale or (150 / bright if bright > 0 else 0.0)
            picture = cv2.convertScaleAbs(picture, alpha=scale)
        if picture.ndim == 2:
            picture = cv2.cvtColor(picture, cv2.COLOR_GRAY2BGR)
        thumbnails.append(picture[:: _stride(picture), :: _stride(picture)].copy())
        yield picture
