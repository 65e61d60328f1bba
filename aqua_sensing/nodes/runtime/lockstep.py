"""Makes a replay lossless: nodes acknowledge what they handled, and say when they have ended."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from aqua_sensing.msg import Progress
from aqua_sensing.nodes.runtime import topics
from aqua_sensing.nodes.runtime.linked_node import FIRST_SILENCE_S, LinkedNode

# The source pauses while any subscriber is this many messages behind its publisher.
WINDOW = 48
ACKNOWLEDGE_EVERY = 16


class Lockstep:
    """One for each process. It speaks for that process's nodes, and follows all the others."""

    def __init__(self, nodes: list[LinkedNode]) -> None:
        self._nodes = nodes
        first = nodes[0]
        self._names = first.get_parameter("lockstep").value.split()
        self._awaited = set(first.get_parameter("wait_for").value.split())
        self._outlet = first.outlet(topics.PROGRESS)
        self._ready: set[str] = set()
        self._latest: dict[str, Any] = {}
        self._unacknowledged = 0
        self.watchers: list[Callable[[], None]] = []
        """Called whenever the graph may have moved on."""
        for node in nodes:
            for inlet in node.inlets:
                inlet.acknowledge = self._acknowledge
        first.inlet(topics.PROGRESS, self._hear)
        first.every(0.1, self.announce)
        first.every(FIRST_SILENCE_S, self._say_who_is_awaited)

    @property
    def ready(self) -> bool:
        return all(name in self._latest and self._latest[name].ready for name in self._names)

    @property
    def finished(self) -> bool:
        return self.ready and all(self._latest[name].finished for name in self._names)

    def has_room(self, topic: str, sent: int) -> bool:
        """Whether the source, having sent so many on its topic, may send another."""
        published = {topic: sent}
        for node in self._latest.values():
            published = dict(zip(node.outputs, node.published, strict=True)) | published
        return all(
            published.get(name, 0) - received < WINDOW
            for node in self._latest.values()
            for name, received in zip(node.inputs, node.received, strict=True)
        )

    def _acknowledge(self) -> None:
        self._unacknowledged += 1
        if self._unacknowledged >= ACKNOWLEDGE_EVERY:
            self.announce()

    def announce(self) -> None:
        self._unacknowledged = 0
        self._end_complete_inputs()
        for node in self._nodes:
            progress = self._progress(node)
            if progress != self._latest.get(progress.node):
                self._latest[progress.node] = progress
                self._outlet.send(progress)
        for watcher in self.watchers:
            watcher()

    def _say_who_is_awaited(self) -> None:
        first = self._nodes[0]
        absent = self._awaited - set(first.get_node_names())
        absent |= set(self._names) - self._latest.keys()
        if absent and not self.ready:
            first.get_logger().warning(f"still waiting for {', '.join(sorted(absent))}")

    def _hear(self, progress: Any) -> None:
        ours = any(node.get_name() == progress.node for node in self._nodes)
        if not ours and progress.node in self._names:
            self._latest[progress.node] = progress
            if progress.finished:
                self.announce()
            for watcher in self.watchers:
                watcher()

    def _end_complete_inputs(self) -> None:
        final = {
            name: count
            for node in self._latest.values()
            if node.finished
            for name, count in zip(node.outputs, node.published, strict=True)
        }
        for node in self._nodes:
            for inlet in node.inlets:
                if inlet.remote and not inlet.ended and final.get(inlet.name) == inlet.received:
                    node.end_input(inlet)

    def _progress(self, node: LinkedNode) -> Any:
        """Only topics that leave the process count, so most nodes seldom have news."""
        inlets = [inlet for inlet in node.inlets if inlet.topic.per_frame and inlet.remote]
        outlets = [
            outlet
            for outlet in node.outlets
            if outlet.topic.per_frame and self._subscribers(outlet.name)
        ]
        if node.get_name() not in self._ready and self._is_connected(node):
            self._ready.add(node.get_name())
        return Progress(
            node=node.get_name(),
            inputs=[inlet.name for inlet in inlets],
            received=[inlet.received for inlet in inlets],
            outputs=[outlet.name for outlet in outlets],
            published=[outlet.sent for outlet in outlets],
            ready=node.get_name() in self._ready,
            finished=node.finished,
        )

    def _is_connected(self, node: LinkedNode) -> bool:
        return (
            self._latest.keys() >= set(self._names)
            and self._awaited <= set(node.get_node_names())
            and all(outlet.heard_by(self._subscribers(outlet.name)) for outlet in node.outlets)
        )

    def _subscribers(self, topic: str) -> list[str]:
        return [name for name, node in self._latest.items() if topic in node.inputs]
