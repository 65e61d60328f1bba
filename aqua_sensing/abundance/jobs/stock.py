"""Estimate the stock of a whole pond or cage from a survey."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, get_args

from aqua_sensing.abundance.assessment import Assessment, Method
from aqua_sensing.abundance.audit_sheet import AuditSheet, read_audit_sheet
from aqua_sensing.abundance.biomass import stock_sizes
from aqua_sensing.abundance.calibration import Calibration, CalibrationError, load_calibration
from aqua_sensing.abundance.estimator import StockEstimator
from aqua_sensing.abundance.report.stock_page import stock_page
from aqua_sensing.abundance.report.stock_summary import (
    stock_entries,
    stock_notes,
    tier_rows,
    write_tables,
)
from aqua_sensing.core.errors import AquaError, FileError
from aqua_sensing.core.frames import FanImage
from aqua_sensing.core.progress import Progress, reported
from aqua_sensing.core.settings import parse
from aqua_sensing.core.tracks import Tracks
from aqua_sensing.counting.pipeline import SonarResults, analyse
from aqua_sensing.counting.report.outputs import SonarOutputs
from aqua_sensing.detection.stage import DetectionStage
from aqua_sensing.inputs.sonar import assumptions, damage
from aqua_sensing.report.results import JobResults
from aqua_sensing.report.summary import Summary
from aqua_sensing.settings import Settings
from aqua_sensing.settings.site import Site
from aqua_sensing.survey.source import Survey, open_survey


def stock(
    survey: str | Path,
    out: str | Path,
    *,
    site: str | Path | None = None,
    settings: Settings | None = None,
    calibration: str | Path | None = None,
    method: Method = "stratified",
    audit: str | Path | None = None,
    video: bool = False,
    mot: bool = False,
    overwrite: bool = False,
    notes: Iterable[str] = (),
    progress: Progress | None = None,
) -> Summary:
    """Write the estimate, its tables and its report to `out`, and return the summary.

    `site` is a file that replaces the survey's own, and `audit` a filled-in audit sheet.
    """
    if method not in get_args(Method):
        raise AquaError(f"there is no method '{method}'; choose {' or '.join(get_args(Method))}")
    source = open_survey(survey, Path(site) if site else None)
    settings = settings or source.settings
    detection = detection_for(source, settings)
    results = StockResults(
        out,
        settings,
        source.site,
        inputs=[*source.inputs, *filter(None, [calibration, audit])],
        model=detection.describe() if detection else None,
        calibration=calibration_of(source, calibration),
        method=method,
        audit=read_audit_sheet(Path(audit)) if audit else None,
        video=video,
        mot=mot,
        overwrite=overwrite,
    )
    try:
        feed(source, settings, detection, results.estimator, results, progress)
        recordings = [recording for recording, _ in source.recordings]
        return results.finish([*notes, *assumptions(recordings), *damage(recordings)])
    except CalibrationError as error:
        raise FileError(calibration or source.path, str(error)) from None
    finally:
        results.abort()


def detection_for(survey: Survey, settings: Settings) -> DetectionStage | None:
    """None for a survey of counts made elsewhere."""
    return DetectionStage(settings, survey.site) if survey.counts is None else None


def calibration_of(survey: Survey, path: str | Path | None) -> Calibration | None:
    """The named file, or else the one that a live run recorded in its bag."""
    if path:
        return load_calibration(Path(path))
    stored = survey.calibration_yaml
    return parse(Calibration, stored, survey.path) if stored else None


def feed(
    survey: Survey,
    settings: Settings,
    detection: DetectionStage | None,
    estimator: StockEstimator,
    results: SonarResults,
    progress: Progress | None,
) -> None:
    """Analyse the survey's frames into `results`, or hand its counts to the estimator."""
    if survey.counts is None:
        frames = reported(survey.frames(), survey.frame_count, progress)
        analyse(frames, settings, survey.site, results, detection)
    for info, count in survey.counts or ():
        estimator.tally.add_count(info, count)


class StockResults(JobResults):
    def __init__(
        self,
        out: str | Path,
        settings: Settings,
        site: Site,
        *,
        inputs: Iterable[str | Path],
        model: Mapping[str, Any] | None,
        calibration: Calibration | None = None,
        method: Method = "stratified",
        audit: AuditSheet | None = None,
        video: bool = False,
        mot: bool = False,
        overwrite: bool = False,
    ) -> None:
        self.estimator = StockEstimator(settings, site, calibration, method, model)
        super().__init__("stock", out, settings, inputs=inputs, model=model, overwrite=overwrite)
        self._calibration, self._method, self._audit = calibration, method, audit
        self._counting = settings.counting
        self._exports = {"video": video, "mot": mot}
        self._outputs: SonarOutputs | None = None

    def add_image(self, image: FanImage) -> None:
        self._sonar_outputs().add_image(image)

    def add_tracks(self, tracks: Tracks) -> None:
        if self._audit:
            self._audit.check(tracks.info)
        self._sonar_outputs().add_tracks(tracks)
        self.estimator.add(tracks)

    def finish(self, notes: Iterable[str] = ()) -> Summary:
        """Write the summary and the report. `notes` are cautions shown under the answer."""
        with self.folder as folder:
            tally, outputs = self.estimator.tally, self._outputs
            assessment = self.estimator.conclude(self._audit.counts if self._audit else None)
            sizes = stock_sizes(tally, assessment)
            scaled = self._method == "stratified" and assessment.estimate.estimate is not None
            tiers = tier_rows(tally, assessment, scaled=scaled)
            write_tables(folder, assessment, tiers)
            summary = self.write_summary(
                outputs.frames if outputs else sum(tier.frames for tier in tally.tiers),
                **stock_entries(tally, assessment, sizes),
                method=self._method,
                factors=self._factors(tally.site, assessment),
                notes=[*notes, *stock_notes(tally, assessment)],
                tiers=tiers,
                **(outputs.finish() if outputs else {}),
                calibration=self._calibration and self._calibration.fingerprint,
                conditions=self.estimator.conditions(),
                site=tally.site,
            )
            stock_page(summary, tally, assessment, sizes, outputs).write(folder)
        return summary

    def _sonar_outputs(self) -> SonarOutputs:
        """Made on the first frame, since a survey of bare counts has none."""
        if self._outputs is None:
            self._outputs = SonarOutputs(self.folder, self._counting, **self._exports)
        return self._outputs

    def _factors(self, site: Site, assessment: Assessment) -> dict[str, float | None] | None:
        view = assessment.slice
        if self._method != "factors" or view is None:
            return None
        occupancy = site.factors.occupancy if site.factors else None
        return {
            "raw_count": view.raw,
            "slice_count": view.fish,
            "scale": assessment.site_factor,
            "fish_area_m2": view.body.area_m2 if view.body else None,
            "eccentricity": view.body.eccentricity if view.body else None,
            "horizontal_coefficient": view.horizontal,
            "vertical_coefficient": view.vertical,
            "raw_estimate": occupancy and view.raw * assessment.site_factor * occupancy,
        }
