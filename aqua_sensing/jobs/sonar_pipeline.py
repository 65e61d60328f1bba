"""The sonar stages in order. Commands run them in one process; nodes take one each."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Protocol

from aqua_sensing.abundance.probes import ProbingStage
from aqua_sensing.core.detections import Detections
from aqua_sensing.core.frames import FanImage, SonarFrame
from aqua_sensing.core.stage import PerSegment, Stage
from aqua_sensing.core.tracks import Tracks
from aqua_sensing.detection.stage import DetectionStage
from aqua_sensing.imaging.preprocess import Preprocessor
from aqua_sensing.settings import Settings
from aqua_sensing.settings.site import Site
from aqua_sensing.survey.context import ContextStage
from aqua_sensing.tracking.clutter import ClutterFilter
from aqua_sensing.tracking.stage import TrackingStage


class SonarResults(Protocol):
    """Collects a run. A frame's image may come before or after its tracks."""

    def add_image(self, image: FanImage) -> None: ...

    def add_tracks(self, tracks: Tracks) -> None: ...


def context_stage(settings: Settings, site: Site) -> Stage[SonarFrame, SonarFrame]:
    return ContextStage(mirrored=site.sonar.inverted)


def imaging_stage(settings: Settings, site: Site) -> Stage[SonarFrame, FanImage]:
    return PerSegment(Preprocessor(settings.imaging, site))


def detection_stage(
    settings: Settings, site: Site, loaded: DetectionStage | None = None
) -> Stage[FanImage, Detections]:
    stage = loaded or DetectionStage(settings, site)
    return PerSegment(ProbingStage(stage, stage.detector.detect, settings.abundance.probe_every))


def tracking_stage(settings: Settings, site: Site) -> Stage[Detections, Tracks]:
    return PerSegment(TrackingStage(settings.tracking, site))


def clutter_stage(settings: Settings, site: Site) -> Stage[Tracks, Tracks]:
    return PerSegment(ClutterFilter(settings.clutter, site))


def analyse(
    frames: Iterable[SonarFrame],
    settings: Settings,
    site: Site,
    results: SonarResults,
    loaded: DetectionStage | None = None,
) -> None:
    """Run every stage over the frames, handing images and confirmed tracks to `results`.

    `loaded` spares a caller who has already described the detector a second load of its model.
    """

    def shown(image: FanImage) -> FanImage:
        results.add_image(image)
        return image

    stamped = context_stage(settings, site).run(frames)
    images = imaging_stage(settings, site).run(stamped)
    detections = detection_stage(settings, site, loaded).run_in_thread(map(shown, images))
    provisional = tracking_stage(settings, site).run(detections)
    for tracks in clutter_stage(settings, site).run(provisional):
        results.add_tracks(tracks)
