"""Median, Gaussian, contrast stretch, closing and opening."""

from __future__ import annotations

import math

import cv2
import numpy as np

from aqua_sensing.core.arrays import Floats, Pixels
from aqua_sensing.core.geometry import FanGeometry
from aqua_sensing.imaging.fan import FanResampler, plan_grid
from aqua_sensing.imaging.grey_scale import GreyScale
from aqua_sensing.imaging.settings import ImagingSettings

FINE_SAMPLE_PX = 0.75
_DISC = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (3, 3))


class Denoiser:
    """Turns pings into pictures, with the grid and the grey scale fixed until `reset`."""

    def __init__(self, settings: ImagingSettings) -> None:
        self._settings = settings
        self._resampler: FanResampler | None = None
        self.reset()

    def reset(self) -> None:
        self._first: FanGeometry | None = None
        self._greys: GreyScale | None = None

    def continues(self, fan: FanGeometry) -> bool:
        """Whether such a ping belongs on the same grid as those before it."""
        return self._first is None or self._first.matches(fan)

    def resampler(self, fan: FanGeometry, pixels_per_m: float | None = None) -> FanResampler:
        """Building one takes several frames' time, so it outlives a reset where it can."""
        held = self._resampler
        if held is not None and self._first is not None:
            if not held.fits(fan):
                held = FanResampler(fan, held.grid)
        else:
            grid = plan_grid(fan, self._settings.pixels_per_m or pixels_per_m)
            if held is None or held.grid != grid or not _identical(held.fan, fan):
                held = FanResampler(fan, grid)
        self._resampler, self._first = held, self._first or fan
        return held

    def denoise(self, echo: Pixels, resampler: FanResampler) -> Pixels:
        settings = self._settings
        # Spikes are single samples, so the median goes before resampling smears them. Where a
        # sample is as large as a pixel, a thin fish is a single sample too.
        if (
            settings.median_samples > 1
            and resampler.fan.step_m * resampler.grid.u_per_m < FINE_SAMPLE_PX
        ):
            echo = cv2.medianBlur(echo, settings.median_samples)
        picture: Pixels = resampler.draw(echo)
        if settings.gaussian_px:
            side = 2 * math.ceil(1.6 * settings.gaussian_px) + 1
            picture = cv2.GaussianBlur(picture, (side, side), settings.gaussian_px)
        self._greys = self._greys or GreyScale.measure(
            picture, resampler.inside, eight_bit=echo.dtype == np.uint8
        )
        image = self.stretch(picture)
        if settings.morphology:
            image = close_and_open(image)
        return cv2.bitwise_and(image, resampler.inside)

    def stretch(self, picture: Floats) -> Pixels:
        return self._greys.apply(picture) if self._greys else np.zeros(picture.shape, np.uint8)


def close_and_open(image: Pixels) -> Pixels:
    return cv2.morphologyEx(cv2.morphologyEx(image, cv2.MORPH_CLOSE, _DISC), cv2.MORPH_OPEN, _DISC)


def _identical(a: FanGeometry, b: FanGeometry) -> bool:
    same_rows = (a.near_m, a.step_m, a.samples) == (b.near_m, b.step_m, b.samples)
    return same_rows and np.array_equal(a.bearings_rad, b.bearings_rad)
