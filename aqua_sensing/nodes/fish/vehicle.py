"""fish_tracker on a vehicle: each ping's pose, and a bag of pings and navigation."""

from __future__ import annotations

import shlex
from weakref import WeakKeyDictionary

from aqua_sensing.core.frames import SonarFrame
from aqua_sensing.counting.transect.motion import VehicleMotion
from aqua_sensing.navigation.navigator import Navigator
from aqua_sensing.nodes.context import FrameNumberingNode
from aqua_sensing.nodes.runtime.base import AquaNode
from aqua_sensing.nodes.runtime.linked_node import OK, SILENCE_S, WARN
from aqua_sensing.nodes.runtime.navigation import LiveNavigation
from aqua_sensing.nodes.runtime.process import Process
from aqua_sensing.nodes.runtime.recorder import Recorder

_shared: WeakKeyDictionary[Process, tuple[VehicleMotion, LiveNavigation]] = WeakKeyDictionary()


def live_motion(node: AquaNode) -> tuple[VehicleMotion, LiveNavigation]:
    """The first node of a process to ask subscribes for all of them."""
    if node.process not in _shared:
        navigator = Navigator(node.run.site, live=True, level_fan=True)
        _shared[node.process] = VehicleMotion(navigator), LiveNavigation(node, navigator)
    return _shared[node.process]


class OdometryNode(FrameNumberingNode):
    """Gives each ping its pose at once. It publishes no transform."""

    def __init__(self, process: Process) -> None:
        super().__init__("odometry", process)
        self._motion, self._navigation = live_motion(self)
        self._positioned = 0
        self._first_s: float | None = None

    def place(self, ping: SonarFrame) -> SonarFrame:
        motion, time_s = self._motion, ping.info.time_s
        self._navigation.catch_up()
        placed, odom = motion.place(ping), motion.odom_frame
        motion.navigator.forget_before(time_s)
        self._first_s = self._first_s or time_s
        # At first the transforms may still be on their way.
        settled = time_s - self._first_s > SILENCE_S
        if placed is not ping:
            self._positioned += 1
            level, message = OK, f"following the sonar's motion in {odom}"
            self._navigation.warn_once(*(motion.cautions() if settled else ()))
        elif odom:
            level = WARN
            message = (
                f"no transform to {odom} at the pings' time; motion is judged from the picture"
            )
            self._navigation.warn_once(message if settled else "")
        else:
            level, message = OK, "no tf or odometry; motion is judged from the picture"
            self._navigation.warn_once(self._navigation.topics.advice() if settled else "")
        mounting = motion.navigator.mounting.describe()
        self.report_health(level, message, positioned=self._positioned, mounting=mounting)
        return placed


class FishRecorderNode(Recorder):
    makes_report = False

    def __init__(self, process: Process) -> None:
        super().__init__(process, ())
        self.record_navigation()

    def what_is_kept(self) -> str:
        return f"For its report, run: aqua count {shlex.quote(str(self.folder))}"

    def say_stopped(self) -> None:
        self.get_logger().info(f"The recording has ended. {self.what_is_kept()}")
