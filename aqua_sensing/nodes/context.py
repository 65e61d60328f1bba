"""Numbers live pings, and places them by the survey's tier and depth."""

from __future__ import annotations

from dataclasses import replace

from aqua_sensing.core.frames import SonarFrame
from aqua_sensing.formats.bag.schedule import Schedule
from aqua_sensing.nodes.runtime import messages, topics
from aqua_sensing.nodes.runtime.base import AquaNode
from aqua_sensing.nodes.runtime.linked_node import FIRST_SILENCE_S, OK, WARN
from aqua_sensing.nodes.runtime.process import Process


class FrameNumberingNode(AquaNode):
    """Turns `sonar/pings` into `frames`, once the nodes in `wait_for` listen."""

    def __init__(self, name: str, process: Process) -> None:
        super().__init__(name, process)
        self._frames = self.outlet(topics.FRAMES)
        self._stamps = self.outlet(topics.STAMPS)
        self._pings = self.inlet(topics.PINGS, self._pass_on)

    def place(self, ping: SonarFrame) -> SonarFrame:
        raise NotImplementedError

    def _pass_on(self, ping: SonarFrame) -> None:
        # A survey starts on the first stamp, so none is sent that the recorder would miss.
        if not self._frames.sent:
            awaited = self.run.arguments.wait_for.split()
            if not self._frames.heard_by(awaited):
                waiting = f"pings are arriving; waiting for {' and '.join(awaited)} to start"
                self.report_health(WARN, waiting)
                self.get_logger().warning(
                    waiting, throttle_duration_sec=FIRST_SILENCE_S, skip_first=True
                )
                return
            self.report_health(OK, "running")
        # Pings lost on the way here leave the same gap in the numbers as any others.
        info = replace(self.place(ping).info, sequence=self._frames.sent + self._pings.dropped)
        self._frames.send(SonarFrame(info, ping.echo))
        self._stamps.send(messages.frame_stamp(info, messages.header(info.time_s, self.frame_id)))


class ContextNode(FrameNumberingNode):
    def __init__(self, process: Process) -> None:
        super().__init__("context", process)
        self._schedule = Schedule(finished_only=False)
        self.inlet(topics.DWELLS, self._schedule.add)

    def place(self, ping: SonarFrame) -> SonarFrame:
        return self._schedule.place(ping)
