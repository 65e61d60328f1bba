"""Takes the pings of a vessel's own sonar driver, in place of ours."""

from __future__ import annotations

import pkgutil
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from aqua_sensing.core.arrays import Pixels
from aqua_sensing.core.context import FrameInfo
from aqua_sensing.core.errors import AquaError
from aqua_sensing.core.frames import SonarFrame
from aqua_sensing.formats.bag import foreign_messages as foreign
from aqua_sensing.formats.bag.message_types import COMPRESSED_IMAGE, IMAGE, decoder
from aqua_sensing.formats.pictures.fan_unwrap import FanUnwrapper
from aqua_sensing.formats.pictures.reader import SAMPLED_PICTURES
from aqua_sensing.formats.polar import DamagedFrame, Steadier
from aqua_sensing.nodes.runtime import topics
from aqua_sensing.nodes.runtime.base import OK, WARN, AquaNode
from aqua_sensing.nodes.runtime.topics import Topic

if TYPE_CHECKING:
    from aqua_sensing.nodes.process import Process

_TYPES = (*foreign.CONVERTERS, IMAGE, COMPRESSED_IMAGE)


class SonarBridgeNode(AquaNode):
    def __init__(self, process: Process) -> None:
        super().__init__("sonar_bridge", process)
        self._topic = self.option("sonar_topic", "", f"A topic of one of: {', '.join(_TYPES)}.")
        if not self._topic:
            raise AquaError("give the other driver's topic, as sonar_topic:=NAME")
        self._pings = self.outlet(topics.PINGS)
        self._steady = Steadier()
        self._samples: list[Pixels] = []
        self._unwrapper: FanUnwrapper | None = None
        self._damaged = 0
        self.report_health(WARN, f"no node publishes {self._topic}")
        self._search = self.every(0.2, self._subscribe_when_published)

    def _subscribe_when_published(self) -> None:
        publishers = self.get_publishers_info_by_topic(self.resolve_topic_name(self._topic))
        if not publishers:
            self.get_logger().warning(
                f"no node publishes {self._topic} yet. If it is on another computer, "
                "add discovery:=SUBNET",
                throttle_duration_sec=20,
                skip_first=True,
            )
            return
        self._search.cancel()
        kind = publishers[0].topic_type
        if kind not in _TYPES:
            raise AquaError(f"{self._topic} carries {kind}, not one of {', '.join(_TYPES)}")
        try:
            message_type = pkgutil.resolve_name(":".join(kind.replace("/", ".").rsplit(".", 1)))
        except ImportError:
            package = kind.split("/")[0]
            raise AquaError(
                f"{self._topic} needs {package}: source the workspace with it"
            ) from None
        # rosbags reads the bytes without building a Python object for each element.
        decode = decoder(kind)
        convert = foreign.CONVERTERS.get(kind, self._from_picture)
        self.inlet(
            Topic(self._topic, message_type, depth=40),
            lambda data: self._pass_on(data, decode, convert),
            raw=True,
        ).connect({})

    def _pass_on(
        self,
        data: bytes,
        decode: Callable[[bytes], Any],
        convert: Callable[[Any, float], SonarFrame | None],
    ) -> None:
        try:
            message = decode(data)
            frame = convert(message, foreign.stamp_s(message) or self.now_s())
        except DamagedFrame as error:
            self._damaged += 1
            self.get_logger().warning(
                f"skipped a message on {self._topic}: {error}", throttle_duration_sec=10
            )
            self.report_health(WARN, f"skipped a message: {error}", damaged=self._damaged)
            return
        if frame:
            self.report_health(OK, f"reading {self._topic}", damaged=self._damaged)
            frame = self._steady(frame)
            self._pings.send(SonarFrame(replace(frame.info, sequence=self._pings.sent), frame.echo))

    def _from_picture(self, message: Any, time_s: float) -> SonarFrame | None:
        """The first pictures only serve to find the fan."""
        sonar, picture = self.run.site.sonar, foreign.image_pixels(message)
        if sonar.range_m is None:
            raise AquaError(
                f"{self._topic} carries pictures, which do not store the sonar's range: "
                "give range_m:= and fov_deg:=, or put them under sonar: in site.yaml"
            )
        if self._samples and picture.shape != self._samples[0].shape:
            raise DamagedFrame("its size differs from the first picture's")
        if self._unwrapper is None:
            self._samples.append(picture)
            if len(self._samples) < SAMPLED_PICTURES:
                return None
            near_m = sonar.near_m or 0.0
            self._unwrapper = FanUnwrapper(self._samples, sonar.range_m, near_m, sonar.fov_deg)
        return SonarFrame(
            FrameInfo(time_s, self._unwrapper.geometry), self._unwrapper.echo(picture)
        )
