"""Blueprint Oculus network messages: the header, and pings in both directions.

Live data and every kind of Oculus file go through this one parser.
"""

from __future__ import annotations

import struct
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from aqua_sensing.core.arrays import Floats, Ints, Pixels
from aqua_sensing.core.context import FrameInfo, SonarState
from aqua_sensing.core.frames import SonarFrame
from aqua_sensing.core.geometry import FanGeometry
from aqua_sensing.formats.polar import (
    MAX_FRAME_BYTES,
    DamagedFrame,
    check_size,
    checked_geometry,
    within,
)

MAGIC = b"SO"
FIRE_ID, PING_ID, DUMMY_ID = 0x15, 0x23, 0xFF
FLAG_METRES, FLAG_16_BIT, FLAG_ROW_GAIN, FLAG_SIMPLE = 0x01, 0x02, 0x04, 0x08
FLAG_GAIN_ASSIST, FLAG_512_BEAMS = 0x10, 0x40
EXTENDED_FLAG_32_BIT = 0x200
MODES = {1: "low", 2: "high"}

HEADER = struct.Struct("<2s4HI2x")
# Mode, rate code, link limit, gamma, flags, range, gain, sound speed and salinity.
FIRE = struct.Struct("<5B4d")
_RESULT_V1 = struct.Struct("<I4x4dIBd2H3I")
_RESULT_V2 = struct.Struct("<I32xI4x8dBd2H16x3I")
_RESULT_AT = HEADER.size + FIRE.size
PING_HEAD_BYTES = _RESULT_AT + _RESULT_V2.size
_ROW_GAIN_BYTES = 4
_IMAGE_ALIGNMENT = 2048

Bytes = bytes | bytearray | memoryview


class Header(NamedTuple):
    magic: bytes
    source_id: int
    destination_id: int
    message_id: int
    version: int
    payload_bytes: int


def parse_header(message: Bytes) -> Header:
    if len(message) < HEADER.size or message[:2] != MAGIC:
        raise DamagedFrame("it is not an Oculus message")
    return Header._make(HEADER.unpack_from(message))


def encode_message(
    message_id: int,
    payload: bytes = b"",
    *,
    version: int = 0,
    source_id: int = 0,
    destination_id: int = 0,
) -> bytes:
    fields = (source_id, destination_id, message_id, version, len(payload))
    return HEADER.pack(MAGIC, *fields) + payload


class PingHead(NamedTuple):
    """The fixed fields of a ping as sent. Sensor readings may be junk."""

    device_id: int
    mode: int
    gamma: int
    flags: int
    range_m: float
    gain: float
    ping_id: int
    frequency_hz: float
    temperature_c: float
    pressure_bar: float
    attitude_deg: tuple[float, float, float] | None
    """Heading, pitch and roll. Version 2 only."""
    sound_speed_m_s: float
    uptime_s: float | None
    """Version 2 only: the unit of version 1's clock is unknown."""
    sample_bytes: int
    step_m: float
    samples: int
    beams: int
    bearings_at: int
    image_at: int
    message_bytes: int


def parse_ping_head(message: Bytes) -> PingHead:
    """Read the first `PING_HEAD_BYTES` of a ping, and check that its sizes agree."""
    header = parse_header(message)
    result = _RESULT_V2 if header.version == 2 else _RESULT_V1
    bearings_at = _RESULT_AT + result.size
    if header.message_id != PING_ID or header.version > 2 or len(message) < bearings_at:
        raise DamagedFrame("it is not a version 1 or 2 Oculus ping")
    mode, _, _, gamma, flags, range_m, gain, _, _ = FIRE.unpack_from(message, HEADER.size)
    *readings, size_code, step_m, samples, beams, image_at, image_bytes, total = result.unpack_from(
        message, _RESULT_AT
    )
    if header.version == 2:
        _, ping_id, frequency, temperature, pressure, heading, pitch, roll, speed, uptime = readings
        attitude: tuple[float, float, float] | None = (heading, pitch, roll)
    else:
        ping_id, frequency, temperature, pressure, speed, _ = readings
        attitude = uptime = None
    check_size(samples, beams)
    if size_code not in (0, 1, 3):
        raise DamagedFrame("its samples are not of 8, 16 or 32 bits")
    # The row-gain flag is unreliable in version 2; the image's size is not.
    row_bytes = beams * (size_code + 1)
    if not (
        image_bytes in (samples * row_bytes, samples * (row_bytes + _ROW_GAIN_BYTES))
        and bearings_at + 2 * beams <= image_at
        and HEADER.size + header.payload_bytes == image_at + image_bytes == total
        and total <= MAX_FRAME_BYTES
    ):
        raise DamagedFrame("its stated sizes disagree")
    return PingHead(
        *(header.source_id, mode, gamma, flags, range_m, gain, ping_id),
        *(frequency, temperature, pressure, attitude, speed, uptime),
        *(size_code + 1, step_m, samples, beams, bearings_at, image_at, total),
    )


def set_gain(flags: int, gain: float) -> float | None:
    """None under gain assist, when the sonar moves the gain itself to keep the picture steady."""
    return None if flags & FLAG_GAIN_ASSIST else within(gain, 0, 100)


def pressure_bar(head: PingHead) -> float | None:
    return within(head.pressure_bar, -2, 700) if abs(head.pressure_bar) > 1e-9 else None


@dataclass(frozen=True, eq=False)
class Ping:
    head: PingHead
    geometry: FanGeometry
    echo: Pixels

    @property
    def temperature_c(self) -> float | None:
        # Heads without the sensor send arbitrary bits, which are mostly tiny or huge as a float.
        reading = self.head.temperature_c
        return within(reading, -10, 120) if abs(reading) > 1e-6 else None

    @property
    def pressure_bar(self) -> float | None:
        return pressure_bar(self.head)

    def frame(self, time_s: float) -> SonarFrame:
        head = self.head
        state = SonarState(
            device="oculus",
            serial=str(head.device_id or ""),
            mode=MODES.get(head.mode, ""),
            frequency_hz=within(head.frequency_hz, 1e4, 1e8),
            gain=set_gain(head.flags, head.gain),
            gamma=round((head.gamma or 255) / 255, 2),
        )
        return SonarFrame(FrameInfo(time_s, self.geometry, state), self.echo)


def parse_ping(message: Bytes) -> Ping:
    """Decode one whole ping message, or raise `DamagedFrame`."""
    head = parse_ping_head(message)
    if len(message) < head.message_bytes:
        raise DamagedFrame("it is shorter than its header says")
    bearings = np.frombuffer(message, "<i2", head.beams, head.bearings_at)
    image = memoryview(message)[head.image_at : head.message_bytes]
    return Ping(head, *decode_image(image, bearings, head.samples, head.step_m, head.sample_bytes))


def decode_image(
    image: Bytes, bearings: Ints, samples: int, step_m: float, sample_bytes: int
) -> tuple[FanGeometry, Pixels]:
    """Rows with or without leading gains; bearings in hundredths of a degree to starboard."""
    bearings_rad = bearings * (-np.pi / 18000)
    geometry = checked_geometry(bearings_rad, 0.0, step_m, samples)
    row_bytes, remainder = divmod(len(image), samples)
    lead = row_bytes - geometry.beams * sample_bytes
    if remainder or sample_bytes not in (1, 2, 4) or lead not in (0, _ROW_GAIN_BYTES):
        raise DamagedFrame("its stated sizes disagree")
    rows = np.frombuffer(image, np.uint8).reshape(samples, row_bytes)
    echo: Pixels = rows[:, lead:].view(f"<u{sample_bytes}")
    if lead:
        factors = _undo_gains(rows[:, :lead].view("<u4"))
        return geometry, np.multiply(echo, factors, dtype=np.float32)
    return geometry, echo.astype(np.float32) if sample_bytes == 4 else echo


def _undo_gains(gains: Ints) -> Floats:
    """A factor for each row. A row with no gain takes its neighbours', so as not to stand out."""
    (known,) = np.nonzero(gains[:, 0])
    if not len(known):
        return np.ones((1, 1), np.float32)
    filled = np.interp(np.arange(len(gains)), known, gains[known, 0])
    factors: Floats = (filled**-0.5).astype(np.float32)[:, None]
    return factors


def encode_ping(
    frame: SonarFrame,
    ping_id: int = 0,
    *,
    version: int = 2,
    row_gains: Ints | None = None,
    temperature_c: float = 20.0,
    pressure_bar: float = 0.0,
    sound_speed_m_s: float = 1500.0,
    attitude_deg: tuple[float, float, float] = (0.0, 0.0, 0.0),
    uptime_s: float = 0.0,
) -> bytes:
    """The message a sonar would send for a frame whose fan starts at zero range.

    A uint8 or uint16 echo keeps its width and any other becomes 32-bit. With `row_gains`, each
    row is amplified by the square root of its gain, as the sonar does.
    """
    fan, state, echo = frame.info.geometry, frame.info.sonar, frame.echo
    if fan.near_m:
        raise ValueError("an Oculus ping starts at zero range")
    width = echo.itemsize if echo.dtype in (np.uint8, np.uint16) else 4
    if row_gains is not None or width == 4:
        amplified = echo * np.sqrt(1.0 if row_gains is None else row_gains[:, None], dtype=float)
        echo = np.clip(np.rint(amplified.astype(float)), 0, 256**width - 1)
    rows = np.ascontiguousarray(echo, f"<u{width}").view(np.uint8)
    if row_gains is not None:
        rows = np.hstack([row_gains.astype("<u4")[:, None].view(np.uint8), rows])

    flags = FLAG_METRES | FLAG_SIMPLE | FLAG_16_BIT * (width > 1)
    flags |= FLAG_ROW_GAIN * (row_gains is not None) | FLAG_512_BEAMS * (fan.beams > 256)
    mode, gamma = 2 if state.mode == "high" else 1, round(255 * (state.gamma or 1.0))
    gain = 50.0 if state.gain is None else state.gain
    fire = FIRE.pack(mode, 0, 255, gamma, flags, fan.far_m, gain, sound_speed_m_s, 0.0)
    bearings = np.rint(np.degrees(fan.bearings_rad) * -100).astype("<i2").tobytes()
    image_at = -(-(PING_HEAD_BYTES + len(bearings)) // _IMAGE_ALIGNMENT) * _IMAGE_ALIGNMENT
    readings = (ping_id % 2**32, state.frequency_hz or 0.0, temperature_c, pressure_bar)
    sizes = (width - 1, fan.step_m, *echo.shape, image_at, rows.size, image_at + rows.size)
    if version == 2:
        extended = EXTENDED_FLAG_32_BIT * (width == 4)
        motion = (*attitude_deg, sound_speed_m_s, uptime_s)
        result = _RESULT_V2.pack(extended, *readings, *motion, *sizes)
    else:
        result = _RESULT_V1.pack(*readings, sound_speed_m_s, 0, *sizes)
    payload = (fire + result + bearings).ljust(image_at - HEADER.size, b"\0") + rows.tobytes()
    device_id = int(state.serial) % 2**16 if state.serial.isdecimal() else 0
    return encode_message(PING_ID, payload, version=version, source_id=device_id)
