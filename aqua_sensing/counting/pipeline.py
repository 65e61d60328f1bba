"""The sonar stages in order. Commands run them in one process; nodes take one each."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import starmap
from typing import Protocol

from aqua_sensing.core.detections import Detections
from aqua_sensing.core.frames import FanImage, SonarFrame
from aqua_sensing.core.stage import InParallel, PerSegment, Stage
from aqua_sensing.core.tracks import Tracks
from aqua_sensing.counting.clutter.stage import ClutterFilter
from aqua_sensing.counting.probes import ProbingStage
from aqua_sensing.detection.onnx_session import usable_threads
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
    settings: Settings, site: Site, loaded: DetectionStage | None = None
) -> Stage[FanImage, Detections]:
    """Answers each frame before it takes the next, as a live graph must."""
    return _probing(loaded or DetectionStage(settings, site, threads=None), settings)


def detect_side_by_side(
    stage: DetectionStage, settings: Settings, images: Iterable[FanImage]
) -> Iterator[Detections]:
    """The same results from a frame on each core, which is quicker than sharing out one."""

    def searched(image: FanImage) -> tuple[FanImage, Detections]:
        return image, stage.step(image)[0]

    pairs = InParallel(searched, usable_threads()).run(images)
    return starmap(_probing(stage, settings).add_crowding, pairs)


def _probing(stage: DetectionStage, settings: Settings) -> ProbingStage:
    return ProbingStage(stage, stage.detector.detect, settings.abundance.probe_every)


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
    detector = loaded or DetectionStage(settings, site)
    detections = detect_side_by_side(detector, settings, map(shown, images))
    provisional = tracking_stage(settings, site).run(detections)
    for tracks in clutter_stage(settings, site).run(provisional):
        results.add_tracks(tracks)
