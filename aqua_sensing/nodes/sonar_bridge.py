"""Takes the pings of a vehicle's own sonar driver, in place of ours."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from aqua_sensing.core.arrays import Floats
from aqua_sensing.core.errors import AquaError
from aqua_sensing.core.frames import SonarFrame
from aqua_sensing.formats.bag import foreign_messages as foreign
from aqua_sensing.formats.bag import ros_messages
from aqua_sensing.formats.bag.message_types import COMPRESSED_IMAGE, IMAGE, decoder
from aqua_sensing.formats.pictures.pings import PictureFrames
from aqua_sensing.formats.polar import DamagedFrame, Steadier
from aqua_sensing.inputs.sonar import with_sonar
from aqua_sensing.nodes.runtime import messages, topics
from aqua_sensing.nodes.runtime.arguments import RunArguments
from aqua_sensing.nodes.runtime.base import ManagedNode
from aqua_sensing.nodes.runtime.linked_node import FIRST_SILENCE_S, OK, SILENCE_S, WARN
from aqua_sensing.nodes.runtime.links import Inlet
from aqua_sensing.nodes.runtime.process import Process
from aqua_sensing.nodes.runtime.topics import Topic
from aqua_sensing.settings.site import load_site

PING_TYPES = (*foreign.CONVERTERS, ros_messages.SONAR_FRAME, IMAGE, COMPRESSED_IMAGE)


class SonarBridgeNode(ManagedNode):
    changeable_arguments = ("range_m", "near_m", "fov_deg")

    def __init__(self, process: Process) -> None:
        super().__init__("sonar_bridge", process)
        self._topic = self.declare_options("sonar_topic").sonar_topic
        if not self._topic:
            raise AquaError("give the other driver's topic, as sonar_topic:=NAME")
        self._pings, self._axes = self.outlet(topics.PINGS), self.outlet(topics.FAN_AXES)
        if self.resolve_topic_name(self._topic) == self._pings.name:
            raise AquaError(f"{self._pings.name} is a topic of ours too; add a namespace:=")
        self._inlet: Inlet[Any] | None = None
        self._last: tuple[float, bytes] = 0.0, b""
        self._last_axes: Floats | None = None
        self._damaged = 0
        self._sonar = self.run.site.sonar
        self.reset()
        self.report_health(WARN, f"no node publishes {self._topic}")
        self.when_published(self._topic, PING_TYPES, self._subscribe, self._graph_listens)
        self.every(1.0, self._check_silence)

    def reset(self) -> None:
        self._steady, self._pictures = Steadier(), PictureFrames(self._sonar)

    def change_arguments(self, wanted: RunArguments) -> None:
        """Pictures do not say that the sonar's range has changed, so the user must."""
        changes = wanted.model_dump(include=set(self.changeable_arguments))
        sonar = with_sonar(load_site(wanted.site), **changes).sonar
        if sonar.range_m and (sonar.near_m or 0) >= sonar.range_m:
            raise AquaError("near_m must be less than range_m")
        self._sonar = sonar
        self.reset()

    def _graph_listens(self) -> bool:
        """So that a driver which waits for a subscriber loses no ping."""
        frames = self.process.outlets.get(self.resolve_topic_name(topics.FRAMES.name))
        return frames is None or frames.heard_by(self.run.arguments.wait_for.split())

    def _subscribe(self, topic: Topic[Any], kind: str) -> None:
        # rosbags reads the bytes without building a Python object for each element.
        take = partial(self._take, kind, decoder(kind))
        self._inlet = self.inlet(replace(topic, depth=topics.PINGS.depth), take, raw=True)
        self._inlet.connect({})
        self.report_health(WARN, f"waiting for the first ping on {self._topic}")

    def _check_silence(self) -> None:
        if self._inlet is None and not self.count_publishers(self._topic):
            advice = "If it is on another computer, add discovery:=SUBNET"
            self.get_logger().warning(
                f"no node publishes {self._topic} yet. {advice}",
                throttle_duration_sec=FIRST_SILENCE_S,
                skip_first=True,
            )
        elif self._inlet and (silent_s := self._inlet.silent_s) > SILENCE_S:
            self.report_health(WARN, f"nothing on {self._topic} for {silent_s:.0f} s")

    def _take(self, kind: str, decode: Callable[[bytes], Any], data: bytes) -> None:
        if not self.active:
            return
        try:
            message = decode(data)
            frame = self._convert(kind, message, self._time_s(message, data))
        except (DamagedFrame, ValueError) as error:
            self._damaged += 1
            self.get_logger().warning(
                f"skipped a message on {self._topic}: {error}", throttle_duration_sec=10
            )
            self.report_health(WARN, f"skipped a message: {error}", damaged=self._damaged)
            return
        if frame is None:
            return
        self.report_health(OK, f"reading {self._topic}", damaged=self._damaged)
        self.adopt_frame_id(message.header.frame_id)
        messages.keep_stamp(frame.info.time_s, message.header.stamp)
        if kind in foreign.CONVERTERS and not self.frame_id_is_fixed:
            self._publish_axes(foreign.fan_axes(message))
        frame = self._steady(frame)
        self._pings.send(SonarFrame(replace(frame.info, sequence=self._pings.sent), frame.echo))

    def _time_s(self, message: Any, data: bytes) -> float:
        """Some drivers leave the stamp blank, or never update it."""
        stamp_s, (last_s, last_data) = foreign.stamp_s(message), self._last
        self._last = stamp_s, data
        return stamp_s if stamp_s and (stamp_s != last_s or data == last_data) else self.now_s()

    def _convert(self, kind: str, message: Any, time_s: float) -> SonarFrame | None:
        if kind in foreign.CONVERTERS:
            return foreign.CONVERTERS[kind](message, time_s)
        if kind == ros_messages.SONAR_FRAME:
            return ros_messages.sonar_frame(message)
        return self._pictures.add(foreign.image_pixels(message), time_s)

    def _publish_axes(self, axes: Floats | None) -> None:
        if axes is not None and (self._last_axes is None or not np.allclose(axes, self._last_axes)):
            self._last_axes = axes
            self._axes.send(axes)
