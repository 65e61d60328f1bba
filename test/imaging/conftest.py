import numpy as np
import pytest

from aqua_sensing.core.context import FrameInfo
from aqua_sensing.core.frames import SonarFrame
from aqua_sensing.core.geometry import FanGeometry
from aqua_sensing.imaging.preprocess import Preprocessor
from aqua_sensing.imaging.settings import ImagingSettings
from aqua_sensing.settings.site import Site, Stock


class Pond:
    """Speckled pings of 15 cm ellipses, drawn without the simulator."""

    def __init__(self):
        # Evenly spaced in sine, as on a real array.
        bearings = np.arcsin(np.linspace(0.64, -0.64, 256))
        self.fan = FanGeometry(bearings, 0.0, 2 / 300, 300)
        ranges = self.fan.ranges_m[:, None]
        self.x, self.y = ranges * np.cos(bearings), ranges * np.sin(bearings)
        self.random = np.random.default_rng(0)

    def ping(self, time_s=0.0, fish=(), ground=1.0):
        level = np.ones(self.x.shape) * ground
        for x, y, heading in fish:
            rows = slice(max(int(np.hypot(x, y) * 150) - 13, 0), int(np.hypot(x, y) * 150) + 14)
            body = (self.x[rows] - x + 1j * (self.y[rows] - y)) * np.exp(-1j * heading)
            level[rows] += 7 * ((body.real / 0.075) ** 2 + (body.imag / 0.016) ** 2 < 1)
        echo = level * self.random.rayleigh(10, level.shape)
        return SonarFrame(FrameInfo(time_s, self.fan), echo.astype(np.float32))

    def prepare(self, frames, **settings):
        site = Site(stock=Stock(length_m=0.15))
        return list(Preprocessor(ImagingSettings(**settings), site).run(frames))

    @staticmethod
    def excess(fan, x, y):
        u, v = (round(float(at)) for at in fan.grid.to_pixels(x, y))
        window = np.s_[v - 1 : v + 2, u - 1 : u + 2]
        return fan.image[window].mean() - fan.background[window].mean()


@pytest.fixture
def pond():
    return Pond()
