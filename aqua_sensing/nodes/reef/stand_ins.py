"""Starts the stand-in sonar and GNSS of a simulated reef survey, and ends it with its last line."""

from __future__ import annotations

from typing import Any

from std_srvs.srv import Trigger

from aqua_sensing.nodes.pond import survey_topics
from aqua_sensing.nodes.pond.stand_ins import write_truth
from aqua_sensing.nodes.runtime import topics
from aqua_sensing.nodes.runtime.base import AquaNode
from aqua_sensing.nodes.runtime.parameters import declare_group
from aqua_sensing.nodes.runtime.process import Process
from aqua_sensing.simulation.stand_ins import reef
from aqua_sensing.simulation.stand_ins.child import ChildProcess


class ReefStandInsNode(AquaNode):
    def __init__(self, process: Process) -> None:
        super().__init__("stand_ins", process)
        voyage = declare_group(self, reef.VoyageSettings())
        self._devices = ChildProcess(reef.__name__, site=self.run.site, voyage=voyage)
        process.device_ports.update(self._devices.overrides)
        declare_group(self, reef.ReefFaults(), "faults.", self._devices.inject)
        self._stop = self.create_client(Trigger, survey_topics.STOP)
        self._end_s: float | None = None
        self._stopped = False
        self.inlet(topics.STAMPS, self._follow)
        self.every(1.0, self._devices.check)

    def close(self) -> None:
        self._devices.close()

    def _follow(self, stamp: Any) -> None:
        if self._end_s is None:
            # The first stamp shows that the recorder listens, and has found the folder free.
            self._end_s = stamp.time_s + self._devices.truth["duration_s"]
            self._devices.tell(sail=True)
            write_truth(self.run.out, self._devices.truth)
        elif stamp.time_s > self._end_s and not self._stopped and self._stop.service_is_ready():
            self._stopped = True
            self._stop.call_async(Trigger.Request())
