"""Finds the vehicle's navigation topics, for a navigator or a recorder."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from rclpy.serialization import deserialize_message

from aqua_sensing.core.arrays import Floats
from aqua_sensing.navigation.navigator import Navigator
from aqua_sensing.navigation.ros import TYPES, MessageReader
from aqua_sensing.nodes.runtime import topics
from aqua_sensing.nodes.runtime.base import AquaNode
from aqua_sensing.nodes.runtime.links import RESEND_DEPTH, Inlet, type_named
from aqua_sensing.nodes.runtime.topics import Topic

Listener = Callable[[Topic[Any], str], Callable[[bytes], None]]
"""Takes a topic and its type's name, and gives what to call with each serialised message."""

# A reef survey's own fixes repeat its NMEA sentences, and its origin is no fix at all.
_OWN_OUTPUTS = ("gnss/fix", "reef/origin")


class NavigationTopics:
    """Subscribes to tf, and to the chosen topics or else to those in the node's namespace."""

    def __init__(self, node: AquaNode, listener: Listener) -> None:
        self._node, self._listener = node, listener
        self._chosen = set(map(node.resolve_topic_name, node.deployment("navigation").topics))
        self._tf = set(map(node.resolve_topic_name, ("/tf", "/tf_static")))
        self._taken: set[str] = set()
        self._elsewhere: set[str] = set()
        self._inlets: list[Inlet[Any]] = []
        node.every(0.2, self._look)

    def take_waiting(self) -> None:
        for inlet in self._inlets:
            inlet.take_waiting()

    def advice(self) -> str:
        """For a user whose pings have no position."""
        if missing := sorted(self._chosen - self._taken):
            return f"No node publishes {', '.join(missing)} with a navigation type."
        if not self._elsewhere or self._chosen:
            return ""
        names = ",".join(sorted(self._elsewhere)[:6])
        return (
            f"There is navigation outside the namespace {self._node.get_namespace()}. "
            f'To use it, add set:="navigation.topics=[{names}]".'
        )

    def _look(self) -> None:
        node = self._node
        own = node.get_namespace().rstrip("/") + "/"
        for name, kinds in node.get_topic_names_and_types():
            kind = next((kind for kind in kinds if kind in TYPES), None)
            if kind is None or name in self._taken:
                continue
            # Only a publisher tells which QoS to ask for.
            publishers = {each.node_name for each in node.get_publishers_info_by_topic(name)}
            ours = name.endswith(_OWN_OUTPUTS) and publishers <= {"gnss", "navigation"}
            if ours or not publishers:
                continue
            if name in self._tf or (name in self._chosen if self._chosen else name.startswith(own)):
                self._subscribe(name, kind)
            else:
                self._elsewhere.add(name)

    def _subscribe(self, name: str, kind: str) -> None:
        self._taken.add(name)
        try:
            message_type = type_named(kind)
        except ImportError:
            self._node.get_logger().warning(f"{name} is not used, since {kind} is not installed")
            return
        static = name.endswith("tf_static")
        topic: Topic[Any] = Topic(name, message_type, depth=RESEND_DEPTH, latched=static)
        self._inlets.append(self._node.inlet(topic, self._listener(topic, kind), raw=True))
        self._inlets[-1].connect({})


class LiveNavigation:
    """Feeds a navigator with the vehicle's topics, and with the frame that the pings name."""

    def __init__(self, node: AquaNode, navigator: Navigator) -> None:
        self._node, self._navigator = node, navigator
        self._axes: Floats | None = None
        self._said = set[str]()
        self.topics = NavigationTopics(node, self._listen)
        node.inlet(topics.FAN_AXES, lambda axes: setattr(self, "_axes", axes))

    def catch_up(self) -> None:
        """Call it before asking for a ping's pose."""
        self.topics.take_waiting()
        self._navigator.mounting.name_sonar(self._node.frame_id, self._axes)

    def warn_once(self, *sentences: str) -> None:
        for sentence in (*sentences, *self._navigator.notes):
            if sentence and sentence not in self._said:
                self._said.add(sentence)
                self._node.get_logger().warning(sentence)

    def _listen(self, topic: Topic[Any], kind: str) -> Callable[[bytes], None]:
        reader = MessageReader(topic.name, kind)
        self._node.get_logger().info(f"Navigation from {topic.name}")

        def take(data: bytes) -> None:
            message = deserialize_message(data, topic.message_type)
            self._navigator.add(reader.readings(message, self._node.now_s()))

        return take
