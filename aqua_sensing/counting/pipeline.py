"""The sonar stages in order. Commands run them in one process; nodes take one each."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Protocol

from aqua_sensing.core.cores import usable_threads
from aqua_sensing.core.detections import Detections
from aqua_sensing.core.frames import FanImage, SonarFrame
from aqua_sensing.core.stage import PerSegment, Stage
from aqua_sensing.core.tracks import Tracks
from aqua_sensing.core.workers import SideBySide
from aqua_sensing.counting.clutter.stage import ClutterFilter
from aqua_sensing.counting.probes import ProbingStage
from aqua_sensing.detection.stage import DetectionStage
from aqua_sensing.imaging.preprocess import Preprocessor
from aqua_sensing.settings import Settings
from aqua_sensing.settings.site import Site
from aqua_sensing.survey.context import ContextStage
from aqua_sensing.tracking.stage import TrackingStage


class SonarResults(Protocol):
    """Collects a run. A frame's image may come before or after its tracks."""

    def add_image(self, image: FanImage) -> None: ...

    def add_tracks(self, tracks: Tracks) -> None: ...


def context_stage(settings: Settings, site: Site) -> ContextStage:
    return ContextStage(mirrored=site.sonar.inverted)


def imaging_stage(settings: Settings, site: Site) -> Stage[SonarFrame, FanImage]:
    return PerSegment(Preprocessor(settings.imaging, site))


def detection_stage(
    settings: Settings, site: Site, loaded: DetectionStage | None = None, *, live: bool = True
) -> Stage[FanImage, Detections]:
    """A `live` stage answers each frame at once. Otherwise each core searches frames of its own."""
    detection = loaded or DetectionStage(settings, site, threads=None if live else 1)
    search = detection.search
    searching = SideBySide(search, 1, batch=1) if live else SideBySide(search, usable_threads())
    return ProbingStage(searching, detection.detector.detect, settings.abundance.probe_every)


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
    context: ContextStage | None = None,
) -> None:
    """Run every stage over the frames, handing images and confirmed tracks to `results`.

    `loaded` spares a caller who has already described the detector a second load of its model.
    A caller that gives its own `context` can read the sonar's health from it afterwards.
    """

    def shown(image: FanImage) -> FanImage:
        results.add_image(image)
        return image

    stamped = (context or context_stage(settings, site)).run(frames)
    images = imaging_stage(settings, site).run(stamped)
    detections = detection_stage(settings, site, loaded, live=False).run(map(shown, images))
    provisional = tracking_stage(settings, site).run(detections)
    for tracks in clutter_stage(settings, site).run(provisional):
        results.add_tracks(tracks)
