"""The sonar's stages as nodes."""

from __future__ import annotations

from dataclasses import replace

from aqua_sensing.core.frames import SonarFrame
from aqua_sensing.core.tracks import Tracks
from aqua_sensing.counting import pipeline
from aqua_sensing.nodes.runtime import topics
from aqua_sensing.nodes.runtime.linked_node import OK
from aqua_sensing.nodes.runtime.process import Process
from aqua_sensing.nodes.runtime.reporting import report_sonar_fault
from aqua_sensing.nodes.runtime.stage_node import StageNode, Stages
from aqua_sensing.settings import Settings
from aqua_sensing.survey.context import ContextStage


class PreprocessingNode(StageNode):
    """Leaves out the pings of a faulty sonar. Its reset starts a segment, for every later node."""

    fixed = ("imaging",)

    def __init__(self, process: Process) -> None:
        super().__init__("preprocessing", process, topics.FRAMES, topics.FAN_IMAGES)

    def build(self, settings: Settings) -> Stages:
        site = self.run.site
        self._checker = ContextStage(mirrored=site.sonar.inverted, live=not self.lossless)
        self.process.checker = self._checker
        return [self._checker, pipeline.imaging_stage(settings, site)]

    def step(self, item: SonarFrame) -> None:
        super().step(item)
        if not report_sonar_fault(self, health := self._checker.health):
            self.report_health(OK, "running", left_out=health.left_out.total())


class DetectionNode(StageNode):
    fixed, changeable = ("abundance",), ("detection",)

    def __init__(self, process: Process) -> None:
        super().__init__("detection", process, topics.FAN_IMAGES, topics.DETECTIONS)

    def build(self, settings: Settings) -> Stages:
        run, loaded = self.run, self.run.detector(settings)
        return [pipeline.detection_stage(settings, run.site, loaded, live=not run.unpaced)]


class TrackingNode(StageNode):
    changeable = ("tracking",)

    def __init__(self, process: Process) -> None:
        self._id_offset = self._next_id = 0
        super().__init__("tracking", process, topics.DETECTIONS, topics.PROVISIONAL_TRACKS)

    def build(self, settings: Settings) -> Stages:
        stage = pipeline.tracking_stage(settings, self.run.site)
        # A new tracker counts from the start, and no id may be used twice.
        self._id_offset = self._next_id
        return [stage]

    def send(self, result: Tracks) -> None:
        result = replace(result, ids=result.ids + self._id_offset)
        self._next_id = max(self._next_id, int(result.ids.max(initial=-1)) + 1)
        super().send(result)


class ClutterNode(StageNode):
    changeable = ("clutter",)

    def __init__(self, process: Process) -> None:
        super().__init__("clutter", process, topics.PROVISIONAL_TRACKS, topics.TRACKS)

    def build(self, settings: Settings) -> Stages:
        return [pipeline.clutter_stage(settings, self.run.site)]
