"""How nodes end a run with its report, and say that the sonar is not working."""

from __future__ import annotations

from collections.abc import Iterable

from aqua_sensing.core.errors import AquaError
from aqua_sensing.core.frames import SonarFrame
from aqua_sensing.nodes.runtime import topics
from aqua_sensing.nodes.runtime.base import AquaNode
from aqua_sensing.nodes.runtime.linked_node import ERROR
from aqua_sensing.nodes.runtime.process import Process
from aqua_sensing.report.folder import REPORT
from aqua_sensing.survey.context import ContextStage
from aqua_sensing.survey.health import SonarHealth


def announce(node: AquaNode, headline: Iterable[str]) -> None:
    node.get_logger().info(" ".join(headline))
    node.get_logger().info(f"Report: {node.run.out / REPORT}")


def report_sonar_fault(node: AquaNode, health: SonarHealth) -> bool:
    """Whether the latest ping was unusable, which the node's diagnostics then say."""
    if health.fault:
        message = f"the pings are {health.fault.value}, so nothing is counted"
        node.report_health(ERROR, message, left_out=health.left_out.total())
        if not node.lossless:
            node.get_logger().warning(message, throttle_duration_sec=30)
    return bool(health.fault)


class ReplayReportNode(AquaNode):
    """Keep it in the source's process, which alone knows what could not be read."""

    def __init__(self, name: str, process: Process) -> None:
        super().__init__(name, process)
        if not self.lossless:
            raise AquaError(f"{name} needs lockstep; a live run reports from its bag")
        self.declare_options("video", "overwrite")
        self._checker = ContextStage()
        self.inlet(topics.FRAMES, self._check)

    def write(self, health: SonarHealth) -> Iterable[str]:
        """Write the results, and return their headline."""
        raise NotImplementedError

    def start(self) -> None:
        assert self.process.lockstep
        self.process.lockstep.watchers.append(self._write_once_finished)

    def _check(self, frame: SonarFrame) -> None:
        # The node that leaves out faulty pings may be in another process.
        if not self.process.checker:
            self._checker.step(frame)

    def _write_once_finished(self) -> None:
        lockstep = self.process.lockstep
        if lockstep and lockstep.finished:
            lockstep.watchers.remove(self._write_once_finished)
            checker = self.process.checker or self._checker
            list(checker.run(()))  # Raises if no ping was usable.
            with self.process.long_work():
                announce(self, self.write(checker.health))
            self.process.end()
