"""Detect, track and count the fish in one sonar recording."""

from __future__ import annotations

import logging
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from aqua_sensing.core.frames import FanImage
from aqua_sensing.core.progress import Progress, reported
from aqua_sensing.core.tracks import Tracks
from aqua_sensing.counting.pipeline import analyse
from aqua_sensing.counting.report.echogram import Echogram
from aqua_sensing.counting.report.outputs import SonarOutputs
from aqua_sensing.counting.report.page import count_page
from aqua_sensing.detection.stage import DetectionStage
from aqua_sensing.imaging.quality import QualityMeter
from aqua_sensing.inputs.sonar import assumptions, damage, open_sonar
from aqua_sensing.report.results import JobResults
from aqua_sensing.report.summary import Summary
from aqua_sensing.settings import Settings
from aqua_sensing.settings.site import Site


def count(
    recording: str | Path,
    out: str | Path,
    *,
    site: Site | str | Path | None = None,
    settings: Settings | None = None,
    range_m: float | None = None,
    fov_deg: float | None = None,
    near_m: float | None = None,
    fps: float | None = None,
    topic: str | None = None,
    video: bool = False,
    mot: bool = False,
    detections: bool = False,
    overwrite: bool = False,
    progress: Progress | None = None,
) -> Summary:
    """Write the tables and the report to `out`, and return the content of `summary.json`.

    `range_m`, `fov_deg`, `near_m` and `fps` give what a video or an image folder does not store.
    """
    settings = settings or Settings()
    source = open_sonar(
        recording, site, topic, range_m=range_m, fov_deg=fov_deg, near_m=near_m, fps=fps
    )
    detection = DetectionStage(settings, source.site)
    results = CountResults(
        out,
        settings,
        source.site,
        inputs=source.inputs,
        model=detection.describe(),
        video=video,
        mot=mot,
        detections=detections,
        overwrite=overwrite,
    )
    try:
        assumed = assumptions(source.recordings)
        _warn(assumed)
        quality = QualityMeter(settings.imaging, source.site)
        frames = quality.watch(reported(source.frames(), source.frame_count, progress))
        analyse(frames, settings, source.site, results, detection)
        told = assumed + damage(source.recordings)
        summary = results.finish(told, quality.summary())
    finally:
        results.abort()
    _warn(summary["notes"][len(told) :])
    return summary


def _warn(notes: Iterable[str]) -> None:
    for note in notes:
        logging.getLogger(__name__).warning("%s", note)


class CountResults(JobResults):
    def __init__(
        self,
        out: str | Path,
        settings: Settings,
        site: Site,
        *,
        inputs: Iterable[str | Path],
        model: Mapping[str, Any] | None,
        video: bool = False,
        mot: bool = False,
        detections: bool = False,
        overwrite: bool = False,
    ) -> None:
        super().__init__("count", out, settings, inputs=inputs, model=model, overwrite=overwrite)
        self._site = site
        try:
            self._outputs = SonarOutputs(
                self.folder, settings.counting, video=video, mot=mot, detections=detections
            )
        except BaseException:
            self.abort()
            raise
        self._echogram = Echogram()

    def add_image(self, image: FanImage) -> None:
        self._outputs.add_image(image)
        self._echogram.add_image(image)

    def add_tracks(self, tracks: Tracks) -> None:
        self._outputs.add_tracks(tracks)

    def finish(
        self, notes: Iterable[str] = (), image_quality: Mapping[str, float] | None = None
    ) -> Summary:
        """Write the summary and the report. `notes` are cautions shown under the answer."""
        with self.folder as folder:
            results, notes = self._outputs.finish(), list(notes)
            if missed := results["frames_missed"]:
                notes.append(f"{missed:,} frames were dropped on the way and are not counted.")
            if (
                results["detections"]["brief"]
                > results["detections"]["fish"] + self._outputs.frames
            ):
                notes.append(
                    "Most moving echoes were seen too briefly to be confirmed as fish. If they "
                    "are fish, the count is too low: record for longer, or at a higher frame rate."
                )
            summary = self.write_summary(
                self._outputs.frames,
                **results,
                image_quality=image_quality,
                notes=notes,
                site=self._site,
            )
            count_page(summary, self._outputs, self._echogram).write(folder)
        return summary
