"""Runs the named nodes in one process, on one thread."""

from __future__ import annotations

import gc
import logging
import os
import pkgutil
import re
import signal
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from rclpy.executors import SingleThreadedExecutor
from rclpy.guard_condition import GuardCondition
from rclpy.logging import get_logger
from rclpy.signals import SignalHandlerOptions
from rclpy.utilities import remove_ros_args

from aqua_sensing.core.errors import AquaError
from aqua_sensing.core.failures import describe
from aqua_sensing.launching.claims import claim
from aqua_sensing.launching.environment import SUPERVISOR, dds_defaults
from aqua_sensing.nodes.runtime import topics
from aqua_sensing.nodes.runtime.base import AquaNode
from aqua_sensing.nodes.runtime.lockstep import Lockstep

# Each name's `module:class` in this package. The class is called with the process.
NODES = {
    "stand_ins": "pond.stand_ins:StandInsNode",
    "sonar_driver": "sonar_driver:SonarDriverNode",
    "rig": "pond.rig:RigNode",
    "survey": "pond.survey:SurveyNode",
    "operator": "operator:OperatorNode",
    "source": "source:SourceNode",
    "sonar_bridge": "sonar_bridge:SonarBridgeNode",
    "context": "pond.context:ContextNode",
    "preprocessing": "pond.stages:preprocessing",
    "detection": "pond.stages:detection",
    "tracking": "pond.stages:tracking",
    "clutter": "pond.stages:clutter",
    "abundance": "pond.stages:abundance",
    "display": "pond.display:DisplayNode",
    "fish_cloud": "pond.display:FishCloudNode",
    "report": "pond.report:ReportNode",
    "recorder": "pond.recorder:RecorderNode",
    "camera_monitor": "camera.jobs:camera_monitor",
    "shrimp_monitor": "camera.jobs:shrimp_monitor",
    "reef_stand_ins": "reef.stand_ins:ReefStandInsNode",
    "gnss": "reef.gnss:GnssNode",
    "navigation": "reef.navigation:NavigationNode",
    "reef_detection": "reef.analysis:detection",
    "reef_inventory": "reef.analysis:InventoryNode",
    "reef_display": "reef.analysis:DisplayNode",
    "reef_report": "reef.analysis:ReportNode",
    "reef_recorder": "reef.recorder:ReefRecorderNode",
    "reef_operator": "operator:ReefOperatorNode",
}


class Process:
    def __init__(self) -> None:
        self.nodes: list[AquaNode] = []
        self.overrides: dict[str, Any] = {}
        """Deployment values by dotted key, which a node may leave for those built after it."""
        self.lockstep: Lockstep | None = None
        self.interrupted = False
        self._done = False
        self._interruptible = False
        self._calls: deque[Callable[[], None]] = deque()
        self._wake: GuardCondition | None = None

    def run(self, kinds: list[Callable[[Process], AquaNode]]) -> None:
        with ExitStack() as ending:
            executor = SingleThreadedExecutor()
            ending.callback(executor.shutdown)
            for kind in kinds:
                self._add(kind(self), ending)
                if self.interrupted:
                    return
            self._connect()
            for node in self.nodes:
                executor.add_node(node)
            # A full collection over everything imported would hold up several pings.
            gc.freeze()
            supervisor = os.environ.get(SUPERVISOR)
            while not (self._done or self.interrupted):
                executor.spin_once()
                self.interrupted |= supervisor not in (None, str(os.getppid()))

    def end(self) -> None:
        """The run is complete."""
        self._done = True

    def soon(self, callback: Callable[[], None]) -> None:
        self._calls.append(callback)
        if self._wake and not self._done:
            self._wake.trigger()

    def acknowledge(self) -> None:
        if self.lockstep:
            self.lockstep.acknowledge()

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

    def _add(self, node: AquaNode, ending: ExitStack) -> None:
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
        outlets = {outlet.name: outlet for node in self.nodes for outlet in node.outlets}
        for node in self.nodes:
            for inlet in node.inlets:
                inlet.connect(outlets)
        diagnostics = first.outlet(topics.DIAGNOSTICS)

        def diagnose() -> None:
            report = DiagnosticArray(status=[node.take_status() for node in self.nodes])
            report.header.stamp = first.get_clock().now().to_msg()
            diagnostics.send(report)

        # This timer also wakes the executor, which is when Python runs signal handlers.
        first.every(0.5, diagnose)
        self._wake = first.create_guard_condition(self._run_calls)
        for node in self.nodes:
            self.soon(node.start)

    def _run_calls(self) -> None:
        for _ in range(len(self._calls)):
            self._calls.popleft()()


def _in_launch_terms(message: str) -> str:
    """The library's advice names the commands' options."""
    message = re.sub(r"(?<!\S)--overwrite\b", "overwrite:=true", message)
    options = r"(?<!\S)--(out|set|site|model|topic|fps|range-m|near-m|fov-deg|nav|start)\b"
    return re.sub(options, lambda option: f"{option[1].replace('-', '_')}:=", message)


class _ToRosLog(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        get_logger("aqua_sensing").warning(_in_launch_terms(record.getMessage()))


def main(argv: list[str]) -> int:
    names = " ".join(remove_ros_args(argv)[1:]).split()
    # The slow imports come first, while a signal still ends the process at once.
    kinds = [
        pkgutil.resolve_name(f"{__package__}.{NODES[name]}") for name in names if name in NODES
    ]
    process = Process()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, process.interrupt)
    os.environ.update(dds_defaults(os.environ))
    logging.getLogger("aqua_sensing").addHandler(_ToRosLog(logging.WARNING))
    # rclpy's own handlers would close the topics before the nodes had said goodbye.
    rclpy.init(args=argv, signal_handler_options=SignalHandlerOptions.NO)
    try:
        if not names or len(kinds) < len(names):
            raise AquaError(f"name the nodes to run, from: {', '.join(NODES)}")
        process.run(kinds)
    except (AquaError, OSError) as error:
        get_logger("aqua_sensing").fatal(_in_launch_terms(describe(error)))
        return 1
    except KeyboardInterrupt:
        pass
    finally:
        process.end()
        for node in process.nodes:
            node.destroy_node()
        rclpy.shutdown()
    # `ros2 launch` ends every run with a signal, and would call any other status a crash.
    return 128 + signal.SIGINT if process.interrupted and SUPERVISOR in os.environ else 0
