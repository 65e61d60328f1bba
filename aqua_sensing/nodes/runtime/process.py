"""Runs several nodes in one process, on one thread."""

from __future__ import annotations

import gc
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, Any

from diagnostic_msgs.msg import DiagnosticArray
from rclpy.executors import SingleThreadedExecutor
from rclpy.guard_condition import GuardCondition

from aqua_sensing.core.errors import AquaError
from aqua_sensing.launching.claims import claim
from aqua_sensing.launching.environment import supervisor_has_died
from aqua_sensing.launching.next_run import run_is_ending
from aqua_sensing.launching.respawn import watcher_has_died
from aqua_sensing.launching.siblings import a_sibling_has_ended
from aqua_sensing.nodes.runtime import topics
from aqua_sensing.nodes.runtime.linked_node import LinkedNode
from aqua_sensing.nodes.runtime.links import Outlet
from aqua_sensing.nodes.runtime.lockstep import Lockstep
from aqua_sensing.nodes.runtime.misspellings import refuse_unknown_parameters

if TYPE_CHECKING:
    from aqua_sensing.survey.context import ContextStage


class Process:
    def __init__(self) -> None:
        self.nodes: list[LinkedNode] = []
        self.outlets: dict[str, Outlet[Any]] = {}
        """By their full names, once the nodes are connected."""
        self.device_ports: dict[str, Any] = {}
        """Deployment values by dotted key, with which stand-ins redirect the drivers."""
        self.lockstep: Lockstep | None = None
        self.checker: ContextStage | None = None
        """The stage that leaves out faulty pings, if a node of this process has it."""
        self.interrupted = False
        self.started = False
        self.outlives_runs = False
        """Whether this is the page's process, which serves every run of its launch."""
        self._done = False
        self._interruptible = False
        self._calls: deque[Callable[[], None]] = deque()
        self._wake: GuardCondition | None = None

    def run(self, kinds: Sequence[Callable[[Process], LinkedNode]]) -> None:
        with ExitStack() as ending:
            executor = SingleThreadedExecutor()
            ending.callback(executor.shutdown)
            for kind in kinds:
                self._add(kind(self), ending)
                if self.interrupted:
                    return
            refuse_unknown_parameters(self.nodes)
            self._connect()
            for node in self.nodes:
                executor.add_node(node)
            # A full collection over everything imported would hold up several pings.
            gc.freeze()
            gc.enable()
            self.started = True
            while not (self._done or self.interrupted):
                executor.spin_once()

    def end(self) -> None:
        """The run is complete."""
        self._done = True

    def soon(self, callback: Callable[[], None]) -> None:
        """Run a callback on the nodes' thread, in order. Any thread may call this."""
        self._calls.append(callback)
        if self._wake and not self._done:
            self._wake.trigger()

    @contextmanager
    def long_work(self) -> Iterator[None]:
        """Let Ctrl-C break in. Otherwise it waits for the running callback to return."""
        self._interruptible = True
        try:
            yield
        finally:
            self._interruptible = False

    def interrupt(self, *_: object) -> None:
        self.interrupted = True
        if self._interruptible:
            self._interruptible = False
            raise KeyboardInterrupt

    def send_diagnostics(self) -> None:
        report = DiagnosticArray(status=[node.take_status() for node in self.nodes])
        report.header.stamp = self.nodes[0].get_clock().now().to_msg()
        self._diagnostics.send(report)

    def _add(self, node: LinkedNode, ending: ExitStack) -> None:
        ending.callback(node.close)
        full_name = node.get_fully_qualified_name()
        held = claim(f"{node.context.get_domain_id()}{full_name}")
        if held is None:
            raise AquaError(
                f"a node {full_name} is already running on this computer. Stop that graph, or "
                "give this one its own namespace:="
            )
        ending.enter_context(held)
        self.nodes.append(node)

    def _connect(self) -> None:
        first = self.nodes[0]
        if first.lossless:
            self.lockstep = Lockstep(self.nodes)
        self.outlets = {outlet.name: outlet for node in self.nodes for outlet in node.outlets}
        for node in self.nodes:
            for inlet in node.inlets:
                inlet.connect(self.outlets)
        self._diagnostics = first.outlet(topics.DIAGNOSTICS)
        # This timer also wakes the executor, which is when Python runs signal handlers.
        first.every(0.5, self._check)
        self._wake = first.create_guard_condition(self._run_calls)
        for node in self.nodes:
            self.soon(node.start)

    def _check(self) -> None:
        self.send_diagnostics()
        self.interrupted |= watcher_has_died() or supervisor_has_died()
        self._done |= a_sibling_has_ended() or (run_is_ending() and not self.outlives_runs)

    def _run_calls(self) -> None:
        for _ in range(len(self._calls)):
            self._calls.popleft()()
