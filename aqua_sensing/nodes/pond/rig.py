"""Any rig as a node: commands in, state out."""

from __future__ import annotations

import math
import time
from typing import Any

from std_srvs.srv import Trigger

from aqua_sensing.devices.rigs import make_rig
from aqua_sensing.devices.rigs.base import RigCommand, RigState
from aqua_sensing.devices.rigs.controller import RigController
from aqua_sensing.devices.rigs.manual import ManualRig
from aqua_sensing.devices.rigs.topic import TopicRig
from aqua_sensing.nodes.pond import survey_topics
from aqua_sensing.nodes.runtime.base import AquaNode
from aqua_sensing.nodes.runtime.linked_node import ERROR, OK
from aqua_sensing.nodes.runtime.process import Process

POLL_S, PUBLISH_S = 0.05, 0.2


class RigNode(AquaNode):
    def __init__(self, process: Process) -> None:
        super().__init__("rig", process)
        self._rig = rig = make_rig(self.deployment("rig"))
        self._controller = RigController(rig)
        self._states = self.outlet(survey_topics.RIG_STATE)
        self._published, self._published_s = RigState("unhomed"), -math.inf
        self.inlet(survey_topics.RIG_COMMAND, self._command)
        self.create_service(Trigger, survey_topics.CONFIRM, self._confirm)
        if isinstance(rig, TopicRig):
            self._targets = self.outlet(survey_topics.TARGET_DEPTH)
            self.inlet(
                survey_topics.MEASURED_DEPTH, lambda depth_m: rig.measure(depth_m, time.monotonic())
            )
        self.every(POLL_S, self._poll)

    def close(self) -> None:
        self._controller.close()
        self._send_target()

    def _command(self, command: RigCommand) -> None:
        self._controller.command(command, time.monotonic())
        self._poll()

    def _confirm(self, _: Any, response: Any) -> Any:
        response.success = isinstance(self._rig, ManualRig) and self._rig.confirm()
        response.message = "" if response.success else "no depth is waiting to be confirmed"
        return response

    def _poll(self) -> None:
        now_s = time.monotonic()
        state, last = self._controller.poll(now_s), self._published
        changed = (state.phase, state.command_id) != (last.phase, last.command_id)
        if changed or now_s - self._published_s >= PUBLISH_S:
            self._published, self._published_s = state, now_s
            self._states.send(state)
            self._send_target()
            level = ERROR if state.phase == "alarm" else OK
            self.report_health(level, state.message or state.phase, kind=self._rig.settings.kind)

    def _send_target(self) -> None:
        if isinstance(self._rig, TopicRig) and self._rig.target_m is not None:
            self._targets.send(self._rig.target_m)
