"""Other drivers' ROS messages as sonar frames and pictures.

Only attributes are read, so a message may come from rclpy, or from `message_types.decoder`.
Whatever does not hold together raises `DamagedFrame`.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from aqua_sensing.core.arrays import Floats, Pixels
from aqua_sensing.core.context import FrameInfo, SonarState
from aqua_sensing.core.frames import SonarFrame
from aqua_sensing.formats.bag.message_types import OCULUS_PING, PROJECTED_SONAR_IMAGE
from aqua_sensing.formats.oculus import protocol as oculus_protocol
from aqua_sensing.formats.pictures.images import decode_image
from aqua_sensing.formats.pictures.reader import check_picture_size
from aqua_sensing.formats.polar import DamagedFrame, check_size, checked_geometry, within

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
    image, directions = message.image, message.beam_directions
    ranges = _finite(np.asarray(message.ranges)).astype(float)
    check_size(len(ranges), len(directions))
    if image.dtype >= len(_SAMPLE_TYPES):
        raise DamagedFrame(f"sample type {image.dtype} is unknown")
    # Despite the definition's comment, drivers store one row of beams after another.
    echo = _grid(image, _SAMPLE_TYPES[image.dtype], len(ranges), len(directions))
    # The Oculus drivers put port at +y, and the definition's axes put it at -y. Either way
    # the first column is to port, so it is the order that gives the sign.
    bearings = np.arctan2([beam.y for beam in directions], [beam.z for beam in directions])
    bearings *= 1 if bearings[0] > bearings[-1] else -1
    steps = np.diff(ranges)
    if not (steps > 0).all():
        raise DamagedFrame("its ranges are not in order")
    step_m = float(steps.mean())
    if np.ptp(steps) > 0.02 * step_m:
        echo = _evenly_spaced(echo, ranges)
    geometry = checked_geometry(bearings, max(ranges[0] - step_m / 2, 0.0), step_m, len(ranges))
    state = SonarState(frequency_hz=within(message.ping_info.frequency, 1e3, 1e8))
    return SonarFrame(FrameInfo(time_s, geometry, state), echo)


def oculus_frame(message: Any, time_s: float) -> SonarFrame:
    data, rows = memoryview(message.ping_data), message.n_ranges
    if not 0 < rows * message.step <= len(data):
        raise DamagedFrame("its stated sizes disagree")
    # Some versions of the driver store the whole network message, which ends with the image.
    image, bearings = data[len(data) - rows * message.step :], np.asarray(message.bearings)
    geometry, echo = oculus_protocol.decode_image(
        image, bearings, rows, message.range_resolution, message.sample_size
    )
    state = SonarState(
        device="oculus",
        mode=oculus_protocol.MODES.get(message.master_mode, ""),
        frequency_hz=within(message.frequency, 1e4, 1e8),
        gain=within(message.gain_percent, 0, 100),
    )
    return SonarFrame(FrameInfo(time_s, geometry, state), echo)


CONVERTERS: dict[str, Callable[[Any, float], SonarFrame]] = {
    PROJECTED_SONAR_IMAGE: projected_sonar_frame,
    OCULUS_PING: oculus_frame,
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
    floats[~np.isfinite(floats)] = 0
    return floats


def _evenly_spaced(echo: Pixels, ranges: Floats) -> Floats:
    rows = np.interp(np.linspace(ranges[0], ranges[-1], len(ranges)), ranges, range(len(ranges)))
    below = np.minimum(rows.astype(int), len(ranges) - 2)
    share = (rows - below).astype(np.float32)[:, None]
    even: Floats = echo[below] * (1 - share) + echo[below + 1] * share
    return even
