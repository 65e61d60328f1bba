"""Other drivers' ROS messages as sonar frames and pictures.

Only attributes are read, so a message may come from rclpy, or from `message_types.decoder`.
Whatever does not hold together raises `DamagedFrame`.
"""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np

from aqua_sensing.core.arrays import Floats, Pixels
from aqua_sensing.core.context import FrameInfo, SonarState
from aqua_sensing.core.frames import SonarFrame
from aqua_sensing.formats.bag import message_types
from aqua_sensing.formats.oculus import protocol as oculus_protocol
from aqua_sensing.formats.pictures.images import decode_image
from aqua_sensing.formats.pictures.reader import check_picture_size
from aqua_sensing.formats.polar import DamagedFrame, check_size, checked_geometry, within

_USUAL_SOUND_SPEED_M_S = 1500.0
_ASIDE = 5
_SAMPLE_TYPES = ("u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f4", "f8")
# Each encoding's sample type, its channels, and which of them give grey or BGR.
_ENCODINGS: dict[str, tuple[str, int, int | slice]] = {
    **dict.fromkeys(("mono8", "8uc1"), ("u1", 1, 0)),
    **dict.fromkeys(("mono16", "16uc1"), ("u2", 1, 0)),
    **dict.fromkeys(("bgr8", "8uc3"), ("u1", 3, slice(3))),
    **dict.fromkeys(("bgra8", "8uc4"), ("u1", 4, slice(3))),
    "rgb8": ("u1", 3, slice(2, None, -1)),
    "rgba8": ("u1", 4, slice(2, None, -1)),
    "32fc1": ("f4", 1, 0),
    **dict.fromkeys(("yuv422", "uyvy", "yuv422_yuy2", "yuyv"), ("u1", 2, slice(2))),
    **{f"bayer_{tile}8": ("u1", 1, 0) for tile in ("rggb", "bggr", "gbrg", "grbg")},
}
# What cameras' drivers send unconverted. OpenCV names a Bayer tile by its second row.
_TO_BGR = {
    **dict.fromkeys(("yuv422", "uyvy"), "COLOR_YUV2BGR_UYVY"),
    **dict.fromkeys(("yuv422_yuy2", "yuyv"), "COLOR_YUV2BGR_YUY2"),
    "bayer_rggb8": "COLOR_BayerBG2BGR",
    "bayer_bggr8": "COLOR_BayerRG2BGR",
    "bayer_gbrg8": "COLOR_BayerGR2BGR",
    "bayer_grbg8": "COLOR_BayerGB2BGR",
}


def stamp_s(message: Any) -> float:
    return float(message.header.stamp.sec + message.header.stamp.nanosec * 1e-9)


def projected_sonar_frame(message: Any, time_s: float) -> SonarFrame:
    ranges = _finite(np.asarray(message.ranges)).astype(float)
    echo = _marine_echo(message.image, len(ranges), len(message.beam_directions))
    bearings = _beams(message)[0]
    steps = np.diff(ranges)
    if not (steps > 0).all():
        raise DamagedFrame("its ranges are not in order")
    step_m = float(steps.mean())
    if np.ptp(steps) > 0.02 * step_m:
        echo = _evenly_spaced(echo, ranges)
    return _marine_frame(message, time_s, echo, bearings, max(ranges[0] - step_m / 2, 0.0), step_m)


def fan_axes(message: Any) -> Floats | None:
    """The rotation from our fan's axes to the frame that a ping names; None if it does not say."""
    return _beams(message)[1] if len(getattr(message, "beam_directions", ())) else None


def _beams(message: Any) -> tuple[Floats, Floats]:
    """Each beam's bearing to port, and `fan_axes`."""
    x, y, z = np.array([(beam.x, beam.y, beam.z) for beam in message.beam_directions]).T
    if np.abs(x).max() > np.abs(z).max():
        # Gazebo's DAVE sonar uses ordinary ROS axes: x forward and y to port.
        return np.arctan2(y, x), np.eye(3)
    # The definition looks along z with port at -y, and the Oculus drivers put port at +y.
    # Either way the first column is to port, so it is the order that gives the sign.
    bearings = np.arctan2(y, z)
    port = 1.0 if bearings[0] > bearings[-1] else -1.0
    return port * bearings, np.array([[0, 0, -port], [0, port, 0], [1, 0, 0]])


def raw_sonar_frame(message: Any, time_s: float) -> SonarFrame:
    beams, first = len(message.rx_angles), message.sample0
    if not message.sample_rate > 0:
        raise DamagedFrame("it states no sample rate")
    # Drivers differ on whether `samples_per_beam` counts the samples that `sample0` leaves out.
    stored = len(message.image.data) // max(beams * _sample_type(message.image).itemsize, 1)
    samples = stored if stored == message.samples_per_beam - first else message.samples_per_beam
    echo = _marine_echo(message.image, samples, beams)
    speed_m_s = within(message.ping_info.sound_speed, 1300, 1700) or _USUAL_SOUND_SPEED_M_S
    step_m = speed_m_s / 2 / message.sample_rate
    # The angles are positive to starboard.
    bearings = -_finite(np.asarray(message.rx_angles)).astype(float)
    return _marine_frame(message, time_s, echo, bearings, first * step_m, step_m)


def _marine_frame(
    message: Any, time_s: float, echo: Pixels, bearings: Floats, near_m: float, step_m: float
) -> SonarFrame:
    if bearings[0] < bearings[-1]:
        bearings, echo = bearings[::-1].copy(), echo[:, ::-1].copy()
    geometry = checked_geometry(bearings, near_m, step_m, len(echo))
    state = SonarState(frequency_hz=within(message.ping_info.frequency, 1e3, 1e8))
    return SonarFrame(FrameInfo(time_s, geometry, state), echo)


def _sample_type(image: Any) -> np.dtype[Any]:
    if image.dtype >= len(_SAMPLE_TYPES):
        raise DamagedFrame(f"sample type {image.dtype} is unknown")
    return np.dtype(_SAMPLE_TYPES[image.dtype])


def _marine_echo(image: Any, samples: int, beams: int) -> Pixels:
    """The definition stores one beam after another, and most drivers one range after another."""
    check_size(samples, beams)
    echo = _grid(image, _sample_type(image).str[1:], samples, beams)
    if _is_beam_major(echo.ravel(), samples, beams):
        return np.ascontiguousarray(echo.reshape(beams, samples).T)
    return echo


def _is_beam_major(values: Pixels, samples: int, beams: int) -> bool:
    """No field says so. But a sample resembles the one that is exactly a stored row further on."""
    if samples == beams or min(samples, beams) <= 2 * _ASIDE:
        return False
    values = values.astype(np.float32)
    count = len(values) - max(samples, beams) - _ASIDE

    @np.errstate(all="ignore")
    def resemblance(lag: int) -> float:
        """How much more alike samples are at this distance than at those just beside it."""
        before, at, after = (
            float(np.square(values[:count] - values[k : k + count]).sum())
            for k in (lag - _ASIDE, lag, lag + _ASIDE)
        )
        return 1 - 2 * at / (before + after) if before + after else 0.0

    by_beam = resemblance(samples)
    if by_beam < 6 / count**0.5:
        return False
    # Two rows on, a sample resembles it too; the shorter distance is then the row.
    return by_beam > (0.7 if beams % samples == 0 else 1.25) * resemblance(beams)


def oculus_frame(message: Any, time_s: float) -> SonarFrame:
    """ENSTA's driver."""
    data, rows = memoryview(message.ping_data), message.n_ranges
    if not 0 < rows * message.step <= len(data):
        raise DamagedFrame("its stated sizes disagree")
    # Some versions of the driver store the whole network message, which ends with the image.
    image, bearings = data[len(data) - rows * message.step :], np.asarray(message.bearings)
    geometry, echo = oculus_protocol.decode_image(
        image, bearings, rows, message.range_resolution, message.sample_size
    )
    flags = 0
    with suppress(DamagedFrame):
        flags = oculus_protocol.parse_ping_head(data).flags
    state = _oculus_state(message.master_mode, flags, message.gain_percent, message.frequency)
    return SonarFrame(FrameInfo(time_s, geometry, state), echo)


def sonar_oculus_frame(message: Any, time_s: float) -> SonarFrame:
    """The sonar_oculus driver, which stores the ping as a picture."""
    echo, bearings = image_pixels(message.ping), np.asarray(message.bearings) * (-np.pi / 18000)
    echo = np.ascontiguousarray(echo[..., 0]) if echo.ndim == 3 else echo
    if echo.shape != (message.num_ranges, len(bearings)):
        raise DamagedFrame("its stated sizes disagree")
    geometry = checked_geometry(bearings, 0.0, message.range_resolution, len(echo))
    fire = getattr(message, "fire_msg", None)
    state = _oculus_state(fire.mode, fire.flags, fire.gain) if fire else SonarState("oculus")
    return SonarFrame(FrameInfo(time_s, geometry, state), echo)


def _oculus_state(mode: int, flags: int, gain: float, frequency_hz: float = 0.0) -> SonarState:
    return SonarState(
        device="oculus",
        mode=oculus_protocol.MODES.get(mode, ""),
        frequency_hz=within(frequency_hz, 1e4, 1e8),
        gain=oculus_protocol.set_gain(flags, gain),
    )


# Every ping type that a bag or a live topic may carry, the most informative first.
CONVERTERS: dict[str, Callable[[Any, float], SonarFrame]] = {
    message_types.PROJECTED_SONAR_IMAGE: projected_sonar_frame,
    message_types.OCULUS_PING: oculus_frame,
    message_types.SONAR_OCULUS_UNCOMPRESSED: sonar_oculus_frame,
    message_types.SONAR_OCULUS_PING: sonar_oculus_frame,
    message_types.RAW_SONAR_IMAGE: raw_sonar_frame,
}


def image_pixels(message: Any) -> Pixels:
    """An Image or CompressedImage as 8-bit BGR, or as grey in uint8, uint16 or float32."""
    if not hasattr(message, "encoding"):
        return decode_image(bytes(message.data))
    check_picture_size(message.width, message.height)
    if message.encoding.lower() not in _ENCODINGS:
        known = ", ".join(sorted(_ENCODINGS))
        raise DamagedFrame(f"its encoding, {message.encoding!r:.20}, is none of {known}")
    kind, channels, wanted = _ENCODINGS[message.encoding.lower()]
    rows = _grid(message, kind, message.height, message.width * channels, message.step)
    pixels = np.ascontiguousarray(rows.reshape(message.height, -1, channels)[:, :, wanted])
    if conversion := _TO_BGR.get(message.encoding.lower()):
        import cv2

        if channels == 2 and message.width % 2:
            raise DamagedFrame("its width is odd, which its encoding does not allow")
        return cv2.cvtColor(pixels, getattr(cv2, conversion))
    return pixels


def _grid(image: Any, kind: str, rows: int, columns: int, row_bytes: int = 0) -> Pixels:
    stored = np.dtype((">" if image.is_bigendian else "<") + kind)
    row_bytes = max(row_bytes, columns * stored.itemsize)
    if len(image.data) != rows * row_bytes:
        raise DamagedFrame("its stated sizes disagree")
    grid: Pixels = np.ndarray((rows, columns), stored, image.data, 0, (row_bytes, stored.itemsize))
    return grid.astype(kind, copy=False) if kind in ("u1", "u2") else _finite(grid)


def _finite(values: Pixels) -> Floats:
    with np.errstate(all="ignore"):
        floats = values.astype(np.float32)
    if not (finite := np.isfinite(floats)).all():
        # Decibels may be negative, and silence is then minus infinity.
        floats[~finite] = floats[finite].min(initial=0)
    return floats


def _evenly_spaced(echo: Pixels, ranges: Floats) -> Floats:
    rows = np.interp(np.linspace(ranges[0], ranges[-1], len(ranges)), ranges, range(len(ranges)))
    below = np.minimum(rows.astype(int), len(ranges) - 2)
    share = (rows - below).astype(np.float32)[:, None]
    even: Floats = echo[below] * (1 - share) + echo[below + 1] * share
    return even
