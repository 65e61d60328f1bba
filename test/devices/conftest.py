import time

import numpy as np
import pytest

from aqua_sensing.core.context import FrameInfo
from aqua_sensing.core.frames import SonarFrame
from aqua_sensing.core.geometry import FanGeometry


@pytest.fixture
def until():
    """Calls `step` until it gives something true, with a deadline that suits a loaded machine."""

    def wait(step, limit_s=30):
        deadline = time.monotonic() + limit_s
        while not (result := step()):
            assert time.monotonic() < deadline, "timed out"
            time.sleep(0.01)
        return result

    return wait


@pytest.fixture
def starboard_target():
    """Renders one echo 2 m ahead and 1 m to starboard."""

    def render(fire, time_s):
        bearings = np.arcsin(np.sin(np.radians(65)) * np.linspace(1, -1, fire.beams))
        fan = FanGeometry(bearings, 0.0, fire.range_m / 100, 100)
        echo = np.zeros((100, fire.beams), np.uint8)
        row = np.abs(fan.ranges_m - np.hypot(2, 1)).argmin()
        echo[row, np.abs(bearings - np.arctan2(-1, 2)).argmin()] = 200
        return SonarFrame(FrameInfo(time_s, fan), echo)

    return render
