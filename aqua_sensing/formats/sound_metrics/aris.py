"""Sound Metrics ARIS `.aris` files."""

from __future__ import annotations

import struct
from functools import cache, lru_cache
from pathlib import Path

import numpy as np

from aqua_sensing.core.arrays import Floats
from aqua_sensing.core.context import SonarState
from aqua_sensing.core.geometry import FanGeometry
from aqua_sensing.formats.polar import DamagedFrame, checked_geometry, within
from aqua_sensing.formats.sound_metrics.file import FrameHead, SoundMetricsFile

# PC time, sonar time, gain; ping mode, high frequency, sample period, frame rate, sound speed,
# samples, start delay, telephoto lens, model, serial; samples in order, pressure.
_FRAME = struct.Struct("<4xQ8xQ40xI364x2I8xI4x2fI4x4I24xI4xf")
_BAR_PER_PSI = 0.0689476
_BEAMS = (0, 48, 48, 96, 96, 96, 64, 64, 64, 128, 128, 128, 128)
# By model code, low and high: the ARIS 1800, 3000 and 1200.
_FREQUENCIES_HZ = {0: (1.1e6, 1.8e6), 1: (1.8e6, 3.0e6), 2: (0.7e6, 1.2e6)}
# The outermost beam centres of each lens, in degrees to starboard.
_STANDARD = {
    48: (-13.574, 13.574),
    96: (-13.749, 13.876),
    64: (-14.887, 14.887),
    128: (-15.007, 15.016),
}
_TELEPHOTO = {48: (-7.339, 7.339), 96: (-7.419, 7.419)}


@cache
def bearings_rad(beams: int, telephoto: bool) -> Floats:
    """Within 0.1 degrees of the maker's measured beam centres."""
    ends = (_TELEPHOTO if telephoto else _STANDARD).get(beams)
    if ends is None:
        raise DamagedFrame(f"no telephoto lens has {beams} beams")
    middle, half = (ends[1] + ends[0]) / 2, (ends[1] - ends[0]) / 2
    across = spread = np.linspace(-1, 1, beams)
    if not telephoto and beams in (48, 96):
        # The 1200 and 1800 lens crowds its outer beams. Even spacing would be 0.9 degrees off.
        spread = 1.183 * across - 0.2394 * across**3 + 0.0564 * across**5
    bearings: Floats = -np.radians(half * spread + middle * across**2)
    return bearings


@lru_cache(16)
def _geometry(
    beams: int, telephoto: bool, samples: int, delay_us: int, period_us: int, speed_m_s: float
) -> FanGeometry:
    # The window that the frame also stores assumes 1450 m/s, whatever the water.
    if within(speed_m_s, 1300, 1700) is None:
        raise DamagedFrame("its sound speed is not that of water")
    m_per_us = speed_m_s / 2e6
    bearings = bearings_rad(beams, telephoto)
    return checked_geometry(bearings, delay_us * m_per_us, period_us * m_per_us, samples)


class Aris(SoundMetricsFile):
    format = "aris"

    @classmethod
    def recognises(cls, path: Path, head: bytes) -> bool:
        return head.startswith(b"DDF\x05")

    @property
    def _header_bytes(self) -> tuple[int, int]:
        return 1024, 1024

    def _parse_head(self, header: bytes) -> FrameHead:
        pc_us, sonar_us, gain, ping_mode, high, period_us, fps, *rest = _FRAME.unpack_from(header)
        speed_m_s, samples, delay_us, telephoto, model, serial, in_order, psi = rest
        if not 0 < ping_mode < len(_BEAMS):
            raise DamagedFrame(f"ping mode {ping_mode} is unknown")
        if not in_order:
            raise DamagedFrame("its samples were saved as received, not in beam order")
        beams = _BEAMS[ping_mode]
        geometry = _geometry(beams, bool(telephoto), samples, delay_us, period_us, speed_m_s)
        frequency_hz = _FREQUENCIES_HZ.get(model, (None, None))[bool(high)]
        state = SonarState(
            "aris", str(serial), "high" if high else "low", frequency_hz, float(gain)
        )
        pressure_bar = within(psi * _BAR_PER_PSI, 1e-6, 700)
        # The sonar's own stamps are far less even than the recording computer's.
        return FrameHead((pc_us or sonar_us) / 1e6, fps, geometry, state, pressure_bar)
