from dataclasses import dataclass

import numpy as np
import pytest

from aqua_sensing.cli import main
from aqua_sensing.core.context import FrameInfo, SonarState
from aqua_sensing.core.frames import SonarFrame
from aqua_sensing.core.geometry import FanGeometry
from aqua_sensing.formats.oculus.log import OculusLogWriter
from aqua_sensing.formats.oculus.protocol import encode_ping


@dataclass
class Run:
    status: int
    out: str
    err: str


@pytest.fixture
def aqua(capsys, tmp_path, monkeypatch):
    """Runs a command line in this process, in an empty working folder."""
    monkeypatch.chdir(tmp_path)

    def run(*words):
        status = main([str(word) for word in words])
        return Run(status, *capsys.readouterr())

    return run


@pytest.fixture
def write_log(tmp_path):
    """Writes a small Oculus log of noise, with a ping at each time and optional pressures."""

    def write(name, times_s=(0.0, 0.1, 0.2), pressures_bar=None, levels=None):
        fan = FanGeometry(np.radians(np.linspace(40, -40, 33)), 0.0, 0.03125, 64)
        sonar = SonarState("oculus", mode="high", frequency_hz=2.1e6, gain=50.0, gamma=1.0)
        random = np.random.default_rng(0)
        with (tmp_path / name).open("wb") as file:
            log = OculusLogWriter(file)
            for index, time_s in enumerate(times_s):
                echo = random.normal(60, 4, (64, 33)) * (1 if levels is None else levels[index])
                frame = SonarFrame(FrameInfo(1.8e9 + time_s, fan, sonar), echo.astype(np.uint8))
                extra = {} if pressures_bar is None else {"pressure_bar": pressures_bar[index]}
                log.write(encode_ping(frame, index, **extra), frame.info.time_s)
        return name

    return write
