"""From the tray to the camera's picture: murk, the lamp, the lens and the sensor."""

from __future__ import annotations

import cv2
import numpy as np
from numpy.random import Generator

from aqua_sensing.core.arrays import Floats, Pixels
from aqua_sensing.simulation.shrimp.floor import clouds
from aqua_sensing.simulation.shrimp.look import TrayLook
from aqua_sensing.simulation.shrimp.painting import draw_lines
from aqua_sensing.simulation.shrimp.scene import ShrimpScene

NOISE_MARGIN_PX = 64


class Optics:
    def __init__(
        self, scene: ShrimpScene, look: TrayLook, length_px: float, random: Generator
    ) -> None:
        between, shape = random.uniform, (scene.height_px, scene.width_px)
        self._random, self._length_px, murk = random, length_px, scene.turbidity
        self._blur_px = float(np.hypot(between(0.3, 0.8), 0.03 * murk**2 * length_px))
        if scene.varied and random.random() < 0.2:
            self._blur_px += between(0, 0.02) * length_px
        light = _lamp(shape, scene.uneven_light, random)
        veil = 0.85 * murk * np.clip(1 + 0.12 * clouds(shape, 2 * length_px, random), 0, 1.1)
        haze = (look.floor + look.body) / 2 * between(0.8, 1.2)
        exposure = 255 * (between(0.65, 1.25) if scene.varied else between(0.9, 1.05))
        self._gain = (exposure * light * (1 - veil)).astype(np.float32)
        self._glow = (exposure * light * veil * haze).astype(np.float32)
        grain = between(0.3, 2.1) ** 2 if scene.varied else between(1.5, 4)
        padded = [side + NOISE_MARGIN_PX for side in shape]
        self._noise = grain * random.standard_normal(padded, np.float32)
        count = random.poisson(120 * murk)
        self._specks = random.random((count, 2)) * shape[::-1]
        self._drift = random.normal(0, 0.15 * length_px, (count, 2))
        self._speck_tone = haze + 0.25
        self._tints = (
            between(0.45, 1.25, (2, 3)) if scene.varied and random.random() < 0.2 else None
        )

    def expose(self, tray: Floats, cover: Pixels, time_s: float) -> Pixels:
        """A grey picture, or BGR from the few cameras that see colour."""
        rows, columns = tray.shape
        specks = (self._specks + self._drift * time_s) % (columns, rows) @ (1, 1j)
        draw_lines(tray, specks[:, None] + (0, 0.5), self._speck_tone, 0.012 * self._length_px)
        lit = cv2.GaussianBlur(tray, (0, 0), self._blur_px)
        lit *= self._gain
        lit += self._glow
        top, left = self._random.integers(NOISE_MARGIN_PX, size=2)
        grey = cv2.add(lit, self._noise[top:, left:][:rows, :columns], dtype=cv2.CV_8U)
        if self._tints is None:
            return grey
        share = cover / np.float32(255)
        tints = (float(bare) + share * float(body - bare) for bare, body in self._tints.T)
        return cv2.merge([cv2.convertScaleAbs(grey * tint) for tint in tints])


def _lamp(shape: tuple[int, int], unevenness: float, random: Generator) -> Floats:
    """A bright spot off the middle, a slope and soft shadows, at most a little above 1."""
    y, x = np.mgrid[-1:1:24j, -1:1:32j]
    spot = np.abs(x + 1j * y - complex(*random.normal(0, 0.4, 2))) ** 2
    slope = random.normal(0, 0.5) * x + random.normal(0, 0.4) * y
    shadows = random.uniform(0, 0.35) * clouds(x.shape, random.uniform(4, 12), random)
    beam = 1.6 * np.exp(-spot / random.uniform(0.2, 2))
    light = np.exp(0.75 * unevenness * (beam + slope + shadows))
    light *= (1 + 0.3 * unevenness) / light.max()
    return cv2.resize(light.astype(np.float32), shape[::-1], interpolation=cv2.INTER_CUBIC)
