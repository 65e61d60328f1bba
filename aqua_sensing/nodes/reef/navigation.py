"""Checks each ping and gives it the sonar's pose, from whatever navigation the graph carries."""

from __future__ import annotations

from aqua_sensing.core.frames import SonarFrame
from aqua_sensing.navigation.navigator import Navigator
from aqua_sensing.navigation.stage import NavigationStage
from aqua_sensing.nodes.reef import reef_topics
from aqua_sensing.nodes.runtime import topics
from aqua_sensing.nodes.runtime.linked_node import OK, SILENCE_S, WARN
from aqua_sensing.nodes.runtime.navigation import LiveNavigation
from aqua_sensing.nodes.runtime.process import Process
from aqua_sensing.nodes.runtime.reporting import report_sonar_fault
from aqua_sensing.nodes.runtime.stage_node import StageNode, Stages
from aqua_sensing.settings import Settings
from aqua_sensing.survey.context import ContextStage


class NavigationNode(StageNode):
    """It publishes no transform, since the tree is the vessel's."""

    def __init__(self, process: Process) -> None:
        super().__init__("navigation", process, topics.FRAMES, reef_topics.POSED_FRAMES)
        self._origin = self.outlet(reef_topics.ORIGIN)
        self._live = LiveNavigation(self, self._navigator) if self._navigator.live else None
        self._positioned = 0
        self._first_s: float | None = None

    def build(self, settings: Settings) -> Stages:
        run = self.run
        self._navigator = (
            run.reef.navigator if run.arguments.input else Navigator(run.site, live=True)
        )
        self._checker = self.process.checker = ContextStage(live=not self.lossless)
        return [self._checker, NavigationStage(self._navigator)]

    def step(self, item: SonarFrame) -> None:
        if self._live:
            self._live.catch_up()
        super().step(item)
        report_sonar_fault(self, self._checker.health)

    def send(self, result: SonarFrame) -> None:
        navigator, known = self._navigator, result.info.placement.pose is not None
        if navigator.origin and not self._origin.sent:
            self._origin.send(navigator.origin)
        self._positioned += known
        self._first_s = self._first_s or result.info.time_s
        trouble = [navigator.fault]
        if not known:
            advice = self._live.topics.advice() if self._live else ""
            trouble.append(f"no position: units are measured, not mapped. {advice}".strip())
        message = "; ".join(filter(None, trouble))
        self.report_health(
            WARN if message else OK,
            message or "pings have a position",
            positioned=self._positioned,
            mounting=navigator.mounting.describe(),
        )
        # At first the navigation may still be on its way.
        if self._live and result.info.time_s - self._first_s > SILENCE_S:
            self._live.warn_once(message, *navigator.mounting.cautions())
        super().send(result)
