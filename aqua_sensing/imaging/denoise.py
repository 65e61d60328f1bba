"""Median, Gaussian, contrast stretch, closing and opening."""

from __future__ import annotations

import math

import cv2
import numpy as np

from aqua_sensing.core.arrays import Floats, Pixels
from aqua_sensing.core.geometry import FanGeometry
from aqua_sensing.imaging.fan import FanResampler, plan_grid
from aqua_sensing.imaging.settings import ImagingSettings

LEVELS_PER_OCTAVE = 32
"""A grey level is this times log2(1 + echo / noise floor): the floor itself is drawn at 32."""
FLOOR_PERCENTILE = 20
# A display that cuts weak echoes to black hides the floor; it is taken from the strong ones.
BLACK_SHARE = 0.15
PEAK_OVER_HIDDEN_FLOOR = 12
MAX_PEAK_OVER_FLOOR = 200
_DISC = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (3, 3))


class Denoiser:
    """Turns pings into pictures, with the grid and the grey scale fixed until `reset`."""

    def __init__(self, settings: ImagingSettings, fish_length_m: float | None) -> None:
        self._settings, self._fish_length_m = settings, fish_length_m
        self._resampler: FanResampler | None = None
        self._first: FanGeometry | None = None
        self._floor = 0.0

    def reset(self) -> None:
        self._first, self._floor = None, 0.0

    def continues(self, fan: FanGeometry) -> bool:
        """Whether such a ping belongs on the same grid as those before it."""
        return self._first is None or self._first.matches(fan)

    def resampler(self, fan: FanGeometry) -> FanResampler:
        """Building one takes several frames' time, so it outlives a reset where it can."""
        held = self._resampler
        if held is not None and self._first is not None:
            if not held.fits(fan):
                held = FanResampler(fan, held.grid)
        else:
            grid = plan_grid(fan, self._fish_length_m, self._settings.pixels_per_m)
            if held is None or held.grid != grid or not _identical(held.fan, fan):
                held = FanResampler(fan, grid)
        self._resampler, self._first = held, self._first or fan
        return held

    def denoise(self, echo: Pixels, resampler: FanResampler) -> Pixels:
        settings = self._settings
        # Spikes are single samples, so the median goes before resampling smears them.
        if settings.median_samples > 1:
            echo = cv2.medianBlur(echo, settings.median_samples)
        picture: Pixels = resampler.draw(echo)
        if settings.gaussian_px:
            side = 2 * math.ceil(1.6 * settings.gaussian_px) + 1
            picture = cv2.GaussianBlur(picture, (side, side), settings.gaussian_px)
        self._floor = self._floor or _noise_floor(picture[resampler.inside > 0], echo)
        image = self.stretch(picture)
        if settings.morphology:
            image = close_and_open(image)
        return cv2.bitwise_and(image, resampler.inside)

    def stretch(self, picture: Floats) -> Pixels:
        ratio: Pixels = cv2.threshold(picture, 0, 0, cv2.THRESH_TOZERO)[1]
        ratio *= 1 / (self._floor or 1)
        ratio += 1
        return cv2.convertScaleAbs(cv2.log(ratio), alpha=LEVELS_PER_OCTAVE / math.log(2))


def close_and_open(image: Pixels) -> Pixels:
    return cv2.morphologyEx(cv2.morphologyEx(image, cv2.MORPH_CLOSE, _DISC), cv2.MORPH_OPEN, _DISC)


def _noise_floor(echoes: Floats, samples: Pixels) -> float:
    """A level that fish do not raise, however they crowd. 0 for a blank ping."""
    if not (echoes > 0).any():
        return 0.0
    floor, peak = np.percentile(echoes, [FLOOR_PERCENTILE, 99.9])
    peak = peak if peak > 0 else echoes.max()
    hidden = np.mean(samples <= 0) > BLACK_SHARE
    return float(max(floor, peak / (PEAK_OVER_HIDDEN_FLOOR if hidden else MAX_PEAK_OVER_FLOOR)))


def _identical(a: FanGeometry, b: FanGeometry) -> bool:
    same_rows = (a.near_m, a.step_m, a.samples) == (b.near_m, b.step_m, b.samples)
    return same_rows and np.array_equal(a.bearings_rad, b.bearings_rad)
