"""Sound Metrics DIDSON `.ddf` files, versions 3 and 4."""

from __future__ import annotations

import math
import struct
from datetime import datetime, timezone
from functools import cache, lru_cache
from pathlib import Path

import numpy as np

from aqua_sensing.core.arrays import Floats
from aqua_sensing.core.context import SonarState
from aqua_sensing.core.errors import FileError
from aqua_sensing.core.geometry import FanGeometry
from aqua_sensing.formats.polar import DamagedFrame, checked_geometry, within
from aqua_sensing.formats.sound_metrics.file import FrameHead, SoundMetricsFile

# Frames a second, high frequency, beams, sample rate, samples, length code, reverse, serial,
# flags and sound speed.
_FILE = struct.Struct("<8x3IfI8x3I328xI4xI")
# Year to second, hundredths, transmit mode, start code, length code, gain and configuration.
_FRAME = struct.Struct("<20x10i8xi120xI")
_LENS_FLAGS, _TELEPHOTO = 0xF00, (0x200, 0x300)
_CLASSIC_WINDOWS = 0x1
_USUAL_SOUND_SPEED_M_S = 1465
# The lens: a scale, and a cubic from degrees to starboard to beam number.
_LENS = {
    96: (1.012, (0.0030, -0.0055, 2.6829, 48.04)),
    48: (1.0, (0.0015, -0.0036, 1.3351, 24.0976)),
}


@cache
def _bearings_rad(beams: int) -> Floats:
    if beams not in _LENS:
        raise DamagedFrame(f"a DIDSON has 48 or 96 beams, not {beams}")
    scale, cubic = _LENS[beams]
    degrees = np.linspace(-15, 15, 601)
    bearings: Floats = -np.radians(
        np.interp(np.arange(beams), scale * np.polyval(cubic, degrees), degrees)
    )
    return bearings


@lru_cache(16)
def _geometry(beams: int, zoom: int, near_m: float, step_m: float, samples: int) -> FanGeometry:
    return checked_geometry(_bearings_rad(beams) / zoom, near_m, step_m, samples)


class Didson(SoundMetricsFile):
    format = "didson"

    @classmethod
    def recognises(cls, path: Path, head: bytes) -> bool:
        if head.startswith((b"DDF\0", b"DDF\1", b"DDF\2")):
            raise FileError(path, f"is a version {head[3]} DIDSON file; 3 and 4 can be read")
        return head.startswith((b"DDF\3", b"DDF\4"))

    @property
    def _header_bytes(self) -> tuple[int, int]:
        return (512, 256) if self._file_header[3] == 3 else (1024, 1024)

    def _parse_head(self, header: bytes) -> FrameHead:
        *window, reverse, serial, flags, speed_m_s = _FILE.unpack_from(self._file_header)
        fps, first_high, beams, rate_hz, samples, first_length = window
        *calendar, hundredths, mode, start, length, gain, configuration = _FRAME.unpack_from(header)
        if not (0 <= start <= 255 and 0 <= length <= 3 and first_length <= 3 and rate_hz > 0):
            raise DamagedFrame("its range window is not possible")
        if within(speed_m_s, 1300, 1700) is None:
            speed_m_s = _USUAL_SOUND_SPEED_M_S
            self._note(f"The file states no sound speed, so ranges assume {speed_m_s} m/s.")
        if reverse:
            self._note(
                "The file is marked lens-down. If port and starboard look swapped, "
                "set sonar.inverted in site.yaml."
            )

        high = bool(mode & 1)
        # The first 18 sonars have classic windows only.
        classic = configuration & _CLASSIC_WINDOWS or serial <= 18
        delay_s = (0.000512 if classic else 0.000572) * (1 if high else 2)
        # The sample rate is stored for the first window only. Each length code doubles the
        # window, and low frequency counts as two codes.
        doublings = length - first_length + 2 * (bool(first_high) - high)
        step_m = speed_m_s / 2 / rate_hz * 2.0**doublings
        zoom = 2 if (flags & _LENS_FLAGS) in _TELEPHOTO else 1
        geometry = _geometry(beams, zoom, speed_m_s / 2 * start * delay_s, step_m, samples)
        state = SonarState("didson", str(serial), "high" if high else "low", gain=float(gain))
        return FrameHead(_stamp_s(calendar) + hundredths / 100, fps, geometry, state)


def _stamp_s(calendar: list[int]) -> float:
    """The file names no time zone, so its clock is read as UTC."""
    year, month, day, hour, minute, second = calendar
    try:
        return datetime(year, month, day, hour, minute, second, tzinfo=timezone.utc).timestamp()
    except ValueError:
        return math.nan
