"""A moving sonar over bright ovals on speckle: a second look, drawn without the simulator."""

import cv2
import numpy as np

from aqua_sensing.core.context import FrameInfo
from aqua_sensing.core.frames import SonarFrame
from aqua_sensing.core.geometry import FanGeometry

MAP_PX = 1200


class PlainPass:
    """Rocks have the size and shape of fish, and cast no shadow. Points are x + iy."""

    def __init__(self, seed, fish=0, *, textured=True):
        self._rng = rng = np.random.default_rng([seed, 77])
        far_m, half = rng.uniform(2.5, 8), np.radians(rng.choice([30, 60, 80, 130])) / 2
        self.fan = FanGeometry(np.linspace(half, -half, 192), 0.0, far_m / 300, 300)
        self.length_m = far_m * rng.uniform(0.04, 0.07)
        self.rate_hz = rng.uniform(6, 15)
        self._velocity = far_m * rng.uniform(0.02, 0.1) * np.exp(1j * rng.normal(0, 0.6))
        self._turn_rad_s = rng.normal(0, 0.06)
        self._altitude_m = far_m * rng.choice([0, rng.uniform(0.1, 0.3)])
        self._px_per_m = MAP_PX / (4 * far_m)
        slant_m = (np.arange(300)[:, None] + 0.5) * self.fan.step_m
        self._on_bed = slant_m > self._altitude_m
        level_m = np.sqrt(np.maximum(slant_m**2 - self._altitude_m**2, 0))
        self._samples = level_m * np.exp(1j * self.fan.bearings_rad)

        patches = cv2.GaussianBlur(rng.normal(size=(MAP_PX, MAP_PX)), (0, 0), rng.uniform(2, 6))
        contrast = rng.uniform(0.15, 0.4) if textured else 0.03
        self._bed = (25 * np.exp(contrast * patches / patches.std())).astype(np.float32)
        rocks = round(rng.uniform(4, 40) * (4 * far_m) ** 2 / self.fan.area_m2)
        for place in far_m * rng.uniform(-2, 2, (rocks, 2)) @ (1, 1j):
            size = self.length_m * rng.uniform(0.6, 1.4), rng.uniform(0.2, 0.7)
            self._oval(self._bed, place, *size, rng.uniform(0, np.pi), rng.uniform(90, 180))
        bearings = half * rng.uniform(-0.8, 0.8, fish)
        self._fish = far_m * rng.uniform(0.45, 0.9, fish) * np.exp(1j * bearings)
        headings = np.exp(1j * rng.uniform(0, 2 * np.pi, fish))
        self._swimming = self.length_m * rng.uniform(0.7, 2, fish) * headings

    def lay(self, ping):
        """Replace the bed and its rocks with the middle of a real ping, mirrored over and over."""
        patch = ping[len(ping) // 4 : -len(ping) // 4].astype(np.float32)
        spare = [(0, MAP_PX - side) for side in patch.shape]
        self._bed = np.pad(patch * 30 / patch.mean(), spare, mode="reflect")

    def _oval(self, picture, place, length_m, slenderness, angle, level):
        u, v = MAP_PX / 2 + self._px_per_m * np.array([place.real, place.imag])
        sides = self._px_per_m * length_m * np.array([1, slenderness])
        cv2.ellipse(picture, ((u, v), sides, np.degrees(angle)), level, -1)

    def frames(self, pings):
        """Each ping, with the places at which it shows fish."""
        for number in range(pings):
            # Half way, the sonar is at the origin and every fish is in view.
            time_s = (number - pings / 2) / self.rate_hz
            at, facing = self._velocity * time_s, np.exp(1j * self._turn_rad_s * time_s)
            fish, scene = self._fish + self._swimming * time_s, self._bed.copy()
            for place, heading in zip(fish, np.angle(self._swimming), strict=True):
                self._oval(scene, place, self.length_m, 0.22, heading, 150)
            on_map = (at + self._samples * facing) * self._px_per_m + MAP_PX / 2 * (1 + 1j)
            maps = (each.astype(np.float32) for each in (on_map.real, on_map.imag))
            mean = np.where(self._on_bed, cv2.remap(scene, *maps, cv2.INTER_LINEAR), 12)
            echo = cv2.GaussianBlur(mean, (0, 0), 0.8) * self._rng.rayleigh(0.8, mean.shape)
            info = FrameInfo(number / self.rate_hz, self.fan, sequence=number)
            level = (fish - at) / facing
            shown = level * np.hypot(1, self._altitude_m / np.abs(level))
            yield SonarFrame(info, echo.clip(0, 255).astype(np.uint8)), shown
