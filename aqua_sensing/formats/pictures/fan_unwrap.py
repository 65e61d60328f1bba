"""Resamples a fan picture onto beams and ranges, so that it can be treated as any other ping."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator

import cv2
import numpy as np

from aqua_sensing.core.arrays import Flags, Floats, Pixels
from aqua_sensing.core.geometry import FanGeometry, PictureMap
from aqua_sensing.formats.pictures.fan import SAME_OPENING_RAD, Fan
from aqua_sensing.formats.pictures.fan_evidence import FanEvidence, PictureStack
from aqua_sensing.formats.pictures.fan_finder import NoFan, find_fan
from aqua_sensing.formats.pictures.palettes import Palette, as_colour, colour_sample
from aqua_sensing.formats.polar import MAX_BEAMS, DamagedFrame

_MAX_SAMPLES = 4096
# A screen with an overlay also draws the outline, which has to stay out of the echoes.
_RIM_PX, _DRAWN_RIM_PX = 1.5, 4.0
_THIN_OVERLAY_PX = 3
_MIN_OVERLAY_SHARE = 0.002

_INFERRED = {
    "labels": "The fan's outline is not visible, so it is placed by its range labels.",
    "sides": "The fan's far edge is not visible, so it is placed by the echoes.",
    "cropping": "The fan's outline is not visible, so it is taken to fill the picture.",
    "echoes": "The fan's far edge and sides are not visible, so it is fitted around the echoes.",
}


class FanUnwrapper:
    """Learns where the fan lies, and its palette, from a sample of pictures of one size."""

    def __init__(
        self,
        samples: Iterable[Pixels],
        range_m: float,
        near_m: float,
        fov_deg: float | None,
        stated: Fan | None = None,
    ) -> None:
        colours: list[Pixels] = []
        stack = PictureStack.of(_sampling_colours(as_colour(samples), colours))
        height, width = stack.mean.shape[:2]
        evidence = FanEvidence.of(stack)
        fov_rad = math.radians(fov_deg) if fov_deg else None
        self.fan = fan = stated or find_fan(evidence, fov_rad)
        self.geometry = _polar_grid(fan, width, height, range_m, near_m)

        v, u = np.mgrid[:height, :width].astype(np.float32)
        inside = fan.covers(colour_sample(u), colour_sample(v))
        if not inside.any():
            raise NoFan("the fan lies outside the picture, or is too small to read")
        self._palette = Palette(np.concatenate([sample[inside] for sample in colours]))

        overlay = self._palette.overlay(stack)
        overlay &= overlay[fan.covers(u, v)].mean() > _MIN_OVERLAY_SHARE
        self._covered, self._stand_ins = _fill_from_beside(overlay)
        rim_px = _DRAWN_RIM_PX if len(self._covered) else _RIM_PX
        u, v = self._sample_points(rim_px * max(1, 1 / evidence.zoom))
        outside = (u < -1) | (u > width) | (v < -1) | (v > height)
        share_outside = float(np.average(outside.mean(axis=1), weights=self.geometry.ranges_m))
        self._maps = cv2.convertMaps(u, v, cv2.CV_16SC2)
        self.notes = list(_notes(fan, fov_rad, share_outside))
        """What had to be assumed, as sentences for the user."""

    def _sample_points(self, rim_px: float) -> tuple[Floats, Floats]:
        """Samples on the rim are taken from just inside it, clear of the surround's colour."""
        grid, fan = self.geometry, self.fan
        px_per_m = fan.far_px / grid.far_m
        first_px = max(grid.near_m * px_per_m, rim_px) + rim_px
        distance = (grid.ranges_m[:, None] * px_per_m).clip(first_px, fan.far_px - rim_px)
        widest = np.maximum(fan.half_angle_rad - rim_px / distance, 0)
        to_port = np.clip(grid.bearings_rad, -widest, widest)
        u, v = fan.pixels(distance, to_port if fan.down else -to_port)
        return u.astype(np.float32), v.astype(np.float32)

    def echo(self, picture: Pixels) -> Pixels:
        place = self.geometry.picture
        assert place is not None
        if picture.shape[:2] != (place.height, place.width):
            raise DamagedFrame(f"its size is not the {place.width} x {place.height} of the first")
        grey = self._palette.intensity(picture)
        if len(self._covered):
            levels = np.append(grey, grey.dtype.type(0))
            levels[self._covered] = levels[self._stand_ins]
            grey = levels[:-1].reshape(grey.shape)
        # Cubic keeps echoes of a pixel or two apart. Its overshoot is cut off.
        echo: Pixels = cv2.remap(grey, *self._maps, cv2.INTER_CUBIC)
        return echo.clip(min(grey.min(), 0), grey.max(), out=echo)


def _polar_grid(fan: Fan, width: int, height: int, range_m: float, near_m: float) -> FanGeometry:
    """A sample for each pixel along a beam, and a beam for each pixel of the far edge."""
    # The picture is to scale, so the far range also fixes where a truncated fan begins.
    px_per_m = fan.far_px / range_m
    near_m = max(near_m, fan.near_px / px_per_m)
    if near_m > 0.98 * range_m:
        raise NoFan("the near range must be less than the far range")
    samples = int(np.clip(round((range_m - near_m) * px_per_m), 2, _MAX_SAMPLES))
    arc_px = 2 * fan.half_angle_rad * fan.far_px * max(fan.stretch, 1)
    bearings = np.linspace(1, -1, int(np.clip(round(arc_px), 2, MAX_BEAMS))) * fan.half_angle_rad
    # A fan that opens downwards is still seen from above, with port on the right.
    scale = -px_per_m if fan.down else px_per_m
    picture = PictureMap(width, height, fan.apex_u, fan.apex_v, scale * fan.stretch, scale)
    return FanGeometry(bearings, near_m, (range_m - near_m) / samples, samples, picture)


def _fill_from_beside(overlay: Flags) -> tuple[Pixels, Pixels]:
    """The flat index of each covered pixel, and of the nearest free one: -1 deep under a button."""
    covered = np.flatnonzero(overlay)
    if not len(covered) or overlay.all():
        return covered[:0], covered[:0]
    distance, nearest = cv2.distanceTransformWithLabels(
        overlay.view(np.uint8), cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL
    )
    stand_ins = np.flatnonzero(~overlay)[nearest[overlay].astype(int) - 1]
    return covered, np.where(distance[overlay] <= _THIN_OVERLAY_PX, stand_ins, -1)


def _sampling_colours(pictures: Iterable[Pixels], colours: list[Pixels]) -> Iterator[Pixels]:
    """Passes the pictures on, and appends a sample of each to `colours`."""
    for picture in pictures:
        colours.append(colour_sample(picture))
        yield picture


def _notes(fan: Fan, fov_rad: float | None, share_outside: float) -> Iterator[str]:
    opening_deg = math.degrees(2 * fan.half_angle_rad)
    if fov_rad and abs(fov_rad - 2 * fan.half_angle_rad) > SAME_OPENING_RAD:
        yield (
            f"The fan in the picture opens {opening_deg:.1f} degrees, not "
            f"{math.degrees(fov_rad):g}; the picture's opening is used."
        )
    if fov_rad is None and fan.found_by == "cropping":
        yield f"The fan is taken to open {opening_deg:g} degrees, like a DIDSON's; see --fov-deg."
    if fan.found_by in _INFERRED:
        yield f"{_INFERRED[fan.found_by]} For exact distances, give --apex-px and --px-per-m."
    if share_outside > 0.02:
        yield f"The picture cuts off {share_outside:.0%} of the fan; no fish are counted there."
