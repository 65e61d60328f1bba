"""Gives each ping the sonar's pose, from whatever navigation the graph carries."""

from __future__ import annotations

import pkgutil
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from rclpy.serialization import deserialize_message

from aqua_sensing.core.frames import SonarFrame
from aqua_sensing.navigation.navigator import Navigator
from aqua_sensing.navigation.ros import TYPES, MessageReader
from aqua_sensing.navigation.stage import NavigationStage
from aqua_sensing.nodes.reef import reef_topics
from aqua_sensing.nodes.runtime import topics
from aqua_sensing.nodes.runtime.base import OK, WARN, AquaNode
from aqua_sensing.nodes.runtime.links import RESEND_DEPTH
from aqua_sensing.nodes.runtime.topics import Topic

if TYPE_CHECKING:
    from aqua_sensing.nodes.process import Process

Listener = Callable[[Topic[Any], str], Callable[[bytes], None]]
"""Takes a topic and its type's name, and gives what to call with each serialised message."""


def follow_navigation(node: AquaNode, listener: Listener) -> None:
    """Subscribe to each topic of a navigation type, as it appears in the node's namespace."""
    chosen = {node.resolve_topic_name(name) for name in node.deployment("navigation").topics}
    # Our own fixes repeat the NMEA sentences, and the origin is no fix at all.
    taken = {node.resolve_topic_name(each.name) for each in (reef_topics.FIX, reef_topics.ORIGIN)}
    own = node.get_namespace().rstrip("/") + "/"

    def look() -> None:
        for name, (kind, *_) in node.get_topic_names_and_types():
            wanted = name in chosen if chosen else name.startswith(own)
            if name in taken or kind not in TYPES or not (wanted or name in ("/tf", "/tf_static")):
                continue
            taken.add(name)
            try:
                message_type = pkgutil.resolve_name(":".join(kind.replace("/", ".").rsplit(".", 1)))
            except ImportError:
                node.get_logger().warning(f"{name} is not used, since {kind} is not installed")
                continue
            static = name.endswith("tf_static")
            topic: Topic[Any] = Topic(name, message_type, depth=RESEND_DEPTH, latched=static)
            node.inlet(topic, listener(topic, kind), raw=True).connect({})

    node.every(0.2, look)


class NavigationNode(AquaNode):
    """It publishes no transform: the vessel's tree is the vessel's."""

    def __init__(self, process: Process) -> None:
        super().__init__("navigation", process)
        run, live = self.run, self.run.arguments.input is None
        self._navigator = (
            Navigator(run.site, self.frame_id, live=True) if live else run.reef.navigator
        )
        self._stage = NavigationStage(self._navigator)
        self._posed = self.outlet(reef_topics.POSED_FRAMES)
        self._origin = self.outlet(reef_topics.ORIGIN)
        self._positioned, self._said = 0, set[str]()
        self.inlet(topics.FRAMES, lambda frame: self._send(self._stage.step(frame)))
        if live:
            follow_navigation(self, self._listen)

    def flush(self) -> None:
        self._send(self._stage.flush())

    def _listen(self, topic: Topic[Any], kind: str) -> Callable[[bytes], None]:
        reader = MessageReader(topic.name, kind)
        self.get_logger().info(f"Navigation from {topic.name}")

        def take(data: bytes) -> None:
            message = deserialize_message(data, topic.message_type)
            self._navigator.add(reader.readings(message, self.now_s()))

        return take

    def _send(self, frames: list[SonarFrame]) -> None:
        if self._navigator.origin and not self._origin.sent:
            self._origin.send(self._navigator.origin)
        for frame in frames:
            known = frame.info.placement.pose is not None
            self._positioned += known
            self.report_health(
                OK if known else WARN,
                "pings have a position" if known else "no position: units are measured, not mapped",
                positioned=self._positioned,
                mounting=self._navigator.mounting.describe(),
            )
            self._posed.send(frame)
        for note in self._navigator.notes.keys() - self._said if not self.lossless else ():
            self._said.add(note)
            self.get_logger().warning(note)
