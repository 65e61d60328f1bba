"""Turns a sonar's pictures into pings: as a fan, found or stated, or as beams and ranges."""

from __future__ import annotations

import logging
import math
from collections.abc import Iterable
from itertools import chain
from typing import TYPE_CHECKING

import cv2
import numpy as np

from aqua_sensing.core.arrays import Pixels
from aqua_sensing.core.context import FrameInfo
from aqua_sensing.core.errors import AquaError
from aqua_sensing.core.frames import SonarFrame
from aqua_sensing.formats.pictures.fan import Fan
from aqua_sensing.formats.pictures.fan_unwrap import FanUnwrapper
from aqua_sensing.formats.pictures.palettes import Palette, as_colour, colour_sample
from aqua_sensing.formats.pictures.reader import SAMPLED_PICTURES
from aqua_sensing.formats.polar import DamagedFrame, checked_geometry

if TYPE_CHECKING:
    from aqua_sensing.settings.site import Sonar

_OCULUS_BEAMS = (256, 512)
# Sound speed adds or removes a row or two. More than this means that the range was changed.
_ROW_DRIFT = 0.01


def ping_reader(samples: Iterable[Pixels], sonar: Sonar | None) -> FanUnwrapper | PolarReader:
    """A reader with `geometry`, `notes` and `echo(picture)`, learned from sample pictures."""
    pictures = iter(samples)
    first = next(pictures)
    if sonar is None or sonar.range_m is None:
        raise AquaError(
            "pictures do not store the sonar's range. Give the distance to the fan's far "
            "edge with --range-m, or as sonar.range_m in site.yaml"
        )
    alike = chain([first], (other for other in pictures if other.shape[:2] == first.shape[:2]))
    if sonar.polar:
        return PolarReader(alike, first.shape[:2], sonar)
    stated = _stated_fan(sonar, sonar.range_m, len(first))
    return FanUnwrapper(alike, sonar.range_m, sonar.near_m or 0.0, sonar.fov_deg, stated)


class PictureFrames:
    """Turns a live stream of pictures into pings. The first few only serve to find the fan."""

    def __init__(self, sonar: Sonar) -> None:
        self._sonar = sonar
        self._needed = 1 if sonar.polar or sonar.range_m is None else SAMPLED_PICTURES
        self._samples: list[Pixels] = []
        self._reader: FanUnwrapper | PolarReader | None = None

    def add(self, picture: Pixels, time_s: float) -> SonarFrame | None:
        """Raises `DamagedFrame` for one bad picture, and `AquaError` if none can be read."""
        if self._reader is None:
            self._samples.append(picture)
            if len(self._samples) < self._needed:
                return None
            samples, self._samples = self._samples, []
            self._reader = ping_reader(samples, self._sonar)
            for note in self._reader.notes:
                logging.getLogger(__name__).warning(note)
        return SonarFrame(FrameInfo(time_s, self._reader.geometry), self._reader.echo(picture))


def _stated_fan(sonar: Sonar, range_m: float, height: int) -> Fan | None:
    if sonar.apex_px is None and sonar.px_per_m is None:
        return None
    if sonar.apex_px is None or sonar.px_per_m is None or sonar.fov_deg is None:
        raise AquaError("a fan is stated by --apex-px, --px-per-m and --fov-deg together")
    u, v = sonar.apex_px
    down = v < height / 2
    near_px = max(-v - 0.5 if down else v - height + 0.5, 0.0)
    half_angle_rad = math.radians(sonar.fov_deg / 2)
    return Fan(u, v, half_angle_rad, near_px, range_m * sonar.px_per_m, 1.0, down, "user")


class PolarReader:
    """Pictures with a column for each beam, port first, and a row for each range."""

    def __init__(self, samples: Iterable[Pixels], shape: tuple[int, ...], sonar: Sonar) -> None:
        if sonar.fov_deg is None or sonar.range_m is None:
            raise AquaError("polar pictures do not store the sonar's opening; give --fov-deg")
        rows, beams = shape
        near_m, half_angle_rad = sonar.near_m or 0.0, math.radians(sonar.fov_deg / 2)
        if near_m >= sonar.range_m:
            raise AquaError("the near range must be less than the far range")
        spacing = sonar.beam_spacing or ("sine" if beams in _OCULUS_BEAMS else "even")
        across = np.linspace(1, -1, beams)
        sine = np.arcsin(across * math.sin(half_angle_rad))
        bearings = sine if spacing == "sine" else across * half_angle_rad
        self.geometry = checked_geometry(bearings, near_m, (sonar.range_m - near_m) / rows, rows)
        self._turned = sonar.polar == "near-bottom"
        colours = [colour_sample(picture).reshape(-1, 3) for picture in as_colour(samples)]
        self._palette = Palette(np.concatenate(colours))
        assumed = f"The beams' spacing is taken to be {spacing}. If not, give --beam-spacing."
        self.notes = [] if sonar.beam_spacing else [assumed]

    def echo(self, picture: Pixels) -> Pixels:
        rows, beams = self.geometry.samples, self.geometry.beams
        if picture.shape[1] != beams or abs(len(picture) / rows - 1) > _ROW_DRIFT:
            raise DamagedFrame(f"its size is not the {beams} x {rows} of the first")
        echo = self._palette.intensity(picture)
        echo = echo if len(echo) == rows else cv2.resize(echo, (beams, rows))
        return cv2.flip(echo, 0) if self._turned else echo
