"""What every node has: described parameters, counted topics, timers and health."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

from diagnostic_msgs.msg import DiagnosticStatus, KeyValue
from pydantic import Field, create_model
from rclpy.clock import Clock, ClockType
from rclpy.node import Node

from aqua_sensing.core.settings import Group, validate
from aqua_sensing.nodes.runtime.links import Inlet, Outlet
from aqua_sensing.nodes.runtime.parameters import declare_group
from aqua_sensing.nodes.runtime.run import RunArguments, open_run
from aqua_sensing.nodes.runtime.topics import Topic
from aqua_sensing.settings import Settings

if TYPE_CHECKING:
    from aqua_sensing.nodes.process import Process

T = TypeVar("T")

OK, WARN, ERROR = DiagnosticStatus.OK, DiagnosticStatus.WARN, DiagnosticStatus.ERROR
SILENCE_S = 5.0
# Until the first frame, the other processes may still be starting.
FIRST_SILENCE_S = 20.0


class AquaNode(Node):
    """Callbacks share one thread. Any of them may raise AquaError to end the process."""

    def __init__(self, name: str, process: Process) -> None:
        super().__init__(name)
        self.process = process
        self.run = open_run(declare_group(self, RunArguments()))
        self.lossless = bool(self.run.arguments.lockstep)
        self.frame_id = self.scoped(self.run.arguments.frame_id)
        self.inlets: list[Inlet[Any]] = []
        self.outlets: list[Outlet[Any]] = []
        self.finished = False
        self._health: tuple[bytes, str, dict[str, Any]] = (OK, "running", {})
        self._last_status = (time.monotonic(), 0, 0)
        self._silent = False

    def scoped(self, frame_id: str) -> str:
        """A tf frame within this node's namespace, so that two rigs share none."""
        return f"{self.get_namespace()}/{frame_id}".strip("/")

    def option(self, name: str, default: T, description: str) -> T:
        """Declare a read-only parameter of this node alone."""
        field = Field(default, description=description)
        fields: Any = {name: (type(default), field)}
        value: T = getattr(
            declare_group(self, create_model(name, __base__=Group, **fields)()), name
        )
        return value

    def settings(self, *groups: str, model: str | None = None) -> Settings:
        """The run's settings, with these groups declared as parameters and this default model."""
        given = self.run.settings.with_default_model(model) if model else self.run.settings
        declared = {name: declare_group(self, getattr(given, name), f"{name}.") for name in groups}
        return given.model_copy(update=declared)

    def deployment(self, name: str, on_change: Callable[[Any], None] | None = None) -> Any:
        """One group of the deployment file, declared as parameters."""
        group = getattr(self.run.deployment, name)
        prefix = f"{name}."
        ours = {
            key.removeprefix(prefix): value
            for key, value in self.process.overrides.items()
            if key.startswith(prefix)
        }
        group = validate(type(group), group.model_dump() | ours, name)
        return declare_group(self, group, prefix, on_change)

    def outlet(self, topic: Topic[T]) -> Outlet[T]:
        outlet = Outlet(self, topic)
        self.outlets.append(outlet)
        return outlet

    def inlet(self, topic: Topic[T], callback: Callable[[T], None], **options: Any) -> Inlet[T]:
        inlet = Inlet(self, topic, callback, **options)
        self.inlets.append(inlet)
        return inlet

    def every(self, period_s: float, callback: Callable[[], None]) -> Any:
        """A timer that runs on when simulated time is paused or jumps."""
        return self.create_timer(period_s, callback, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def soon(self, callback: Callable[[], None]) -> None:
        """Run a callback on the node's thread, in order. Any thread may call this."""
        self.process.soon(callback)

    def now_s(self) -> float:
        return float(self.get_clock().now().nanoseconds / 1e9)

    def report_health(self, level: bytes | int, message: str, **values: Any) -> None:
        self._health = (bytes([level]) if isinstance(level, int) else level, message, values)

    def start(self) -> None:
        """Called once every node of the process is built and connected."""

    def flush(self) -> None:
        """In a replay, called once every input has ended."""

    def close(self) -> None:
        """Called as the process ends, however it does. Topics still work."""

    def finish(self) -> None:
        """End this node's streams."""
        self.flush()
        self.finished = True
        for outlet in self.outlets:
            for inlet in outlet.neighbours:
                inlet.node.end_input(inlet)

    def end_input(self, inlet: Inlet[Any]) -> None:
        inlet.ended = True
        if all(each.ended for each in self.inlets if each.topic.per_frame):
            self.finish()

    def take_status(self) -> DiagnosticStatus:
        """Health, and the flow of frames since the last call."""
        level, message, values = self._health
        inlets = [inlet for inlet in self.inlets if inlet.topic.per_frame]
        outlets = [outlet for outlet in self.outlets if outlet.topic.per_frame]
        figures: dict[str, Any] = {}
        if inlets or outlets:
            now = time.monotonic()
            frames = inlets[0].received if inlets else outlets[0].sent
            dropped = sum(inlet.dropped for inlet in inlets)
            then, frames_then, dropped_then = self._last_status
            self._last_status = (now, frames, dropped)
            rate_hz = round((frames - frames_then) / (now - then), 1)
            figures = {"rate_hz": rate_hz, "frames": frames, "dropped": dropped}
            for outlet in reversed(outlets):
                figures |= outlet.take_figures()
            trouble = self._silence(inlets, now)
            if dropped > dropped_then:
                trouble = f"too slow for its input: {dropped:,} frames dropped so far"
                self.get_logger().warning(f"{self.get_name()} is {trouble}", once=True)
            if trouble and level == OK:
                level, message = WARN, trouble
        return DiagnosticStatus(
            name=self.get_fully_qualified_name(),
            hardware_id=self.frame_id,
            level=level,
            message=message,
            values=[
                KeyValue(key=key, value=str(value)) for key, value in (figures | values).items()
            ],
        )

    def _silence(self, inlets: list[Inlet[Any]], now: float) -> str:
        was_silent, self._silent = self._silent, False
        if self.lossless:
            return ""
        for inlet in inlets:
            if now - inlet.heard_at > (SILENCE_S if inlet.received else FIRST_SILENCE_S):
                publishers = self.get_publishers_info_by_topic(inlet.name)
                names = " and ".join(sorted({each.node_name for each in publishers}))
                cause = f"{names} is silent" if names else "no node publishes it"
                message = f"nothing on {inlet.name} for {now - inlet.heard_at:.0f} s: {cause}"
                if inlet.remote and not was_silent:
                    self.get_logger().warning(message)
                self._silent = True
                return message
        return ""
