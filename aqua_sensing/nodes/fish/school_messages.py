"""A school as serialised `Detection3DArray` and `MarkerArray` messages.

rclpy needs an object for every field of every fish, and a ping leaves no time for hundreds.
So these are written straight in ROS's wire format, little-endian CDR.
"""

from __future__ import annotations

import struct
from typing import Any

import numpy as np
from visualization_msgs.msg import Marker

from aqua_sensing.core.arrays import Floats, Ints

_ENCAPSULATION = b"\0\1\0\0"
_NO_POSE = (0, 0, 0, 0, 0, 0, 1)
_COVARIANCE = 36
_BODY, _ARROW = (1.0, 0.6, 0.1, 1.0), (0.3, 0.8, 1.0, 1.0)
# Markers expire, so that a dead sonar leaves no fish on the screen.
_LIFETIME_S = 1


def _text(text: str) -> bytes:
    data = text.encode() + b"\0"
    return struct.pack("<I", len(data)) + data


def _joined(*fields: bytes) -> bytes:
    """Fields that each begin on a multiple of four bytes."""
    return b"".join(field + bytes(-len(field) % 4) for field in fields[:-1]) + fields[-1]


def _int(value: int) -> bytes:
    return struct.pack("<i", value)


def _header(header: Any) -> bytes:
    return struct.pack("<iI", header.stamp.sec, header.stamp.nanosec) + _text(header.frame_id)


def _doubles(*columns: Floats) -> list[bytes]:
    return [row.tobytes() for row in np.column_stack(columns).astype("<f8")]


class _Message(bytearray):
    def put(self, fields: bytes, doubles: bytes = b"") -> None:
        self.extend(bytes(-len(self) % 4) + fields)
        if doubles:
            self.extend(bytes(-len(self) % 8) + doubles)

    def serialised(self) -> bytes:
        return _ENCAPSULATION + self


def detections(header: Any, ids: Ints, scores: Floats, poses: Floats, sizes: Floats) -> bytes:
    """A pose is a position and a quaternion."""
    message, head = _Message(), _header(header)
    message.put(_joined(head, _int(len(ids))))
    one_result = _joined(head, _int(1), _text("fish"))
    rows = _doubles(scores, poses, np.zeros((len(ids), _COVARIANCE)), poses, sizes)
    for number, row in zip(ids.tolist(), rows, strict=True):
        message.put(one_result, row)
        message.put(_text(str(number)))
    return message.serialised()


def markers(header: Any, ids: Ints, poses: Floats, sizes: Floats, velocities: Floats) -> bytes:
    """A body for each fish, and an arrow to where it will be in a second."""
    message, head, empty = _Message(), _header(header), _text("")
    # colors, texture_resource, texture, uv_coordinates, text, mesh_resource, mesh_file, and a flag.
    texture = _joined(bytes(8), empty, empty, _int(0))
    unused = _joined(_int(0), empty, texture, _int(0), empty, empty, empty, _int(0), b"\0")

    def style(colour: tuple[float, ...], lifetime_s: int, points: int) -> bytes:
        return struct.pack("<4fiI?3xI", *colour, lifetime_s, 0, False, points)

    def add(name: bytes, kind: tuple[int, ...], shape: bytes, look: bytes, ends: bytes) -> None:
        message.put(name + struct.pack("<3i", *kind), shape)
        message.put(look, ends)
        message.put(unused)

    nameless, body, arrow = (_joined(head, _text(ns), b"") for ns in ("", "fish", "velocity"))
    message.put(_int(1 + 2 * len(ids)))
    nothing = struct.pack("<10d", *_NO_POSE, 0, 0, 0)
    add(nameless, (0, 0, Marker.DELETEALL), nothing, style((0, 0, 0, 0), 0, 0), b"")
    of_body, of_arrow = style(_BODY, _LIFETIME_S, 0), style(_ARROW, _LIFETIME_S, 2)
    shafts = _doubles(np.tile(_NO_POSE, (len(ids), 1)), np.outer(sizes[:, 0], (1 / 10, 1 / 4, 0)))
    paths = _doubles(poses[:, :3], poses[:, :3] + velocities)
    rows = ids.tolist(), _doubles(poses, sizes), shafts, paths
    for number, shape, shaft, path in zip(*rows, strict=True):
        add(body, (number, Marker.SPHERE, Marker.ADD), shape, of_body, b"")
        add(arrow, (number, Marker.ARROW, Marker.ADD), shaft, of_arrow, path)
    return message.serialised()
