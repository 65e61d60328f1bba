"""Standard ROS messages as readings.

Only attributes are read, so a message may come from rclpy or, with no ROS, from a bag.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from aqua_sensing.formats.bag.foreign_messages import stamp_s
from aqua_sensing.formats.bag.message_types import (
    IMU,
    NAV_SAT_FIX,
    NMEA_SENTENCES,
    ODOMETRY,
    TF_MESSAGE,
)
from aqua_sensing.formats.bag.topics import BagTopics
from aqua_sensing.formats.reader import Losses
from aqua_sensing.navigation.nmea_log import NmeaStream
from aqua_sensing.navigation.readings import Kind, Reading, Values, direction

TYPES = (NAV_SAT_FIX, IMU, ODOMETRY, TF_MESSAGE, *NMEA_SENTENCES)
# Behind any NMEA sentence, so that a driver's fix does not replace the sentences it came from.
_RANK = 10


class MessageReader:
    """For one topic."""

    def __init__(self, topic: str, kind: str) -> None:
        self._topic, self._kind = topic, kind
        self._nmea = NmeaStream()

    def readings(self, message: Any, arrived_s: float) -> list[Reading]:
        found = self._read(message, arrived_s)
        return [reading for reading in found if _is_known(reading)]

    def _read(self, message: Any, arrived_s: float) -> Iterator[Reading]:
        if self._kind == TF_MESSAGE:
            static = self._topic.endswith("tf_static")
            for each in message.transforms:
                values = _values(each.transform.translation, each.transform.rotation)
                yield _edge("mounting" if static else "transform", each, values, arrived_s, 0)
            return
        time_s, frame = stamp_s(message) or arrived_s, message.header.frame_id.strip("/")
        if self._kind in NMEA_SENTENCES:
            for reading in self._nmea.readings(message.sentence, time_s):
                yield reading._replace(frame=frame)
        elif self._kind == ODOMETRY:
            pose = message.pose.pose
            values = _values(pose.position, pose.orientation)
            yield _edge("transform", message, values, arrived_s, 1)._replace(source=self._topic)
        elif self._kind == IMU:
            if message.orientation_covariance[0] != -1:
                values = _values(None, message.orientation)
                yield Reading("imu", time_s, values, self._topic, _RANK, frame)
        elif message.status.status >= 0:
            latitude, longitude = message.latitude, message.longitude
            if abs(latitude) <= 90 and abs(longitude) <= 360 and (latitude or longitude):
                values = (latitude, *direction(longitude))
                yield Reading("fix", time_s, values, self._topic, _RANK, frame)
                variance = max(message.position_covariance[0], message.position_covariance[4])
                if message.position_covariance_type and variance > 0:
                    yield Reading("fix_error", time_s, (min(variance, 1e8) ** 0.5,), self._topic)


def bag_readings(path: Path) -> Iterator[Reading]:
    bag = BagTopics(path)
    bag.list_thoroughly()
    for kind in TYPES:
        for name in bag.names(kind):
            reader = MessageReader(name, kind)
            for time_ns, message in bag.messages(name, Losses()):
                yield from reader.readings(message, time_ns * 1e-9)


def _values(position: Any, turn: Any) -> Values:
    place = () if position is None else (position.x, position.y, position.z)
    return (*place, turn.x, turn.y, turn.z, turn.w)


def _edge(kind: Kind, message: Any, values: Values, arrived_s: float, rank: int) -> Reading:
    child = message.child_frame_id.strip("/") or "base_link"
    parent = message.header.frame_id.strip("/") or "odom"
    return Reading(kind, stamp_s(message) or arrived_s, values, "tf", rank, child, parent)


def _is_known(reading: Reading) -> bool:
    """Drivers send NaN, or a quaternion of zeros, for what they do not know."""
    turns = reading.kind in ("imu", "transform", "mounting")
    return all(abs(value) < 1e8 for value in reading.values) and (
        not turns or math.hypot(*reading.values[-4:]) > 0.5
    )
