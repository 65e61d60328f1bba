"""The pass over a survey's frames that estimates and censuses share."""

from __future__ import annotations

from contextlib import suppress

from aqua_sensing.abundance.audit_sheet import AuditSheet
from aqua_sensing.abundance.estimator import StockEstimator
from aqua_sensing.core.frames import FanImage
from aqua_sensing.core.progress import Progress, reported
from aqua_sensing.core.tracks import Tracks
from aqua_sensing.counting.pipeline import analyse, context_stage
from aqua_sensing.detection.stage import DetectionStage
from aqua_sensing.settings import Settings
from aqua_sensing.survey.context import NoUsablePings
from aqua_sensing.survey.health import SonarHealth
from aqua_sensing.survey.source import Survey


class Tallying:
    """Collects a survey's tracks in an estimator, and keeps nothing else."""

    def __init__(self, estimator: StockEstimator, sheet: AuditSheet | None) -> None:
        self.estimator, self.sheet = estimator, sheet

    def add_image(self, image: FanImage) -> None:
        """An estimate needs no pictures."""

    def add_tracks(self, tracks: Tracks) -> None:
        if self.sheet:
            self.sheet.check(tracks.info)
        self.estimator.add(tracks)


def detection_for(survey: Survey, settings: Settings) -> DetectionStage | None:
    """None for a survey of counts made elsewhere."""
    return DetectionStage(settings, survey.site) if survey.counts is None else None


def tally_survey(
    survey: Survey,
    settings: Settings,
    detection: DetectionStage | None,
    results: Tallying,
    progress: Progress | None,
) -> SonarHealth | None:
    """Hand the survey to `results`. Returns the sonar's health, which counts alone do not have."""
    if survey.counts is not None:
        for visit in survey.counts:
            results.estimator.tally.add_counts(visit)
        return None
    context = context_stage(settings, survey.site)
    frames = reported(survey.frames(), survey.frame_count, progress)
    with suppress(NoUsablePings):  # The estimate then has no number, and gives the cause.
        analyse(frames, settings, survey.site, results, detection, context)
    return context.health
