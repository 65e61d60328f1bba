"""The generic stage node, and the sonar stages as nodes."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from aqua_sensing.core.stage import Stage
from aqua_sensing.counting import pipeline as sonar_pipeline
from aqua_sensing.nodes.runtime import topics
from aqua_sensing.nodes.runtime.base import AquaNode
from aqua_sensing.nodes.runtime.run import Run
from aqua_sensing.nodes.runtime.topics import Topic
from aqua_sensing.settings import Settings
from aqua_sensing.settings.site import Site

if TYPE_CHECKING:
    from aqua_sensing.nodes.process import Process

Stages = list[Stage[Any, Any]]


class StageNode(AquaNode):
    """Runs stages in a row between two topics. Its parameters are the settings in `groups`."""

    def __init__(
        self,
        name: str,
        process: Process,
        source: Topic[Any],
        target: Topic[Any],
        build: Callable[[Settings, Run], Stages],
        *groups: str,
    ) -> None:
        super().__init__(name, process)
        self._stages = build(self.settings(*groups), self.run)
        self._results = self.outlet(target)
        self.inlet(source, self._step)

    def flush(self) -> None:
        for place, stage in enumerate(self._stages):
            self._pass_on(stage.flush(), place + 1)

    def _step(self, item: Any) -> None:
        if self._stages:
            self._pass_on([item], 0)

    def _pass_on(self, items: list[Any], place: int) -> None:
        for stage in self._stages[place:]:
            items = [result for item in items for result in stage.step(item)]
        for item in items:
            self._results.send(item)


def _in_a_row(*makers: Callable[[Settings, Site], Stage[Any, Any]]) -> Callable[..., Stages]:
    return lambda settings, run: [make(settings, run.site) for make in makers]


def preprocessing(process: Process) -> StageNode:
    build = _in_a_row(sonar_pipeline.context_stage, sonar_pipeline.imaging_stage)
    return StageNode("preprocessing", process, topics.FRAMES, topics.FAN_IMAGES, build, "imaging")


def detection(process: Process) -> StageNode:
    build = _in_a_row(sonar_pipeline.detection_stage)
    source, target = topics.FAN_IMAGES, topics.DETECTIONS
    return StageNode("detection", process, source, target, build, "detection", "abundance")


def tracking(process: Process) -> StageNode:
    build = _in_a_row(sonar_pipeline.tracking_stage)
    source, target = topics.DETECTIONS, topics.PROVISIONAL_TRACKS
    return StageNode("tracking", process, source, target, build, "tracking")


def clutter(process: Process) -> StageNode:
    build = _in_a_row(sonar_pipeline.clutter_stage)
    return StageNode("clutter", process, topics.PROVISIONAL_TRACKS, topics.TRACKS, build, "clutter")


def abundance(process: Process) -> StageNode:
    def build(settings: Settings, run: Run) -> Stages:
        if run.arguments.input and run.survey is None:
            return []  # A plain recording has no tiers to estimate from.
        from aqua_sensing.abundance.estimator import StockEstimator

        detector = run.describe_detector(settings) if run.calibration else None
        return [StockEstimator(settings, run.site, run.calibration, detector=detector)]

    groups = Settings.model_fields  # A calibration holds only for the settings it was made with.
    return StageNode("abundance", process, topics.TRACKS, topics.ESTIMATE, build, *groups)
