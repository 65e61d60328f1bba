"""Detect, track and count the fish in sonar recordings."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from aqua_sensing.core.frames import FanImage
from aqua_sensing.core.progress import Progress, reported
from aqua_sensing.core.tracks import Tracks
from aqua_sensing.counting.pipeline import analyse, context_stage
from aqua_sensing.counting.report.echogram import Echogram
from aqua_sensing.counting.report.outputs import SonarOutputs
from aqua_sensing.counting.report.page import cautions, count_page
from aqua_sensing.counting.series import Series
from aqua_sensing.counting.transect.density import Transect
from aqua_sensing.counting.transect.motion import VehicleMotion, recorded_motion
from aqua_sensing.counting.transect.report import transect_notes, write_transect
from aqua_sensing.detection.stage import DetectionStage
from aqua_sensing.imaging.quality import QualityMeter
from aqua_sensing.inputs.sonar import assumptions, damage
from aqua_sensing.report.results import JobResults
from aqua_sensing.report.summary import Summary
from aqua_sensing.settings import Settings
from aqua_sensing.settings.site import Site
from aqua_sensing.survey.health import SonarHealth


def count(
    recording: str | Path | Sequence[str | Path],
    out: str | Path,
    *,
    site: Site | str | Path | None = None,
    settings: Settings | None = None,
    topic: str | None = None,
    video: bool = False,
    mot: bool = False,
    detections: bool = False,
    overwrite: bool = False,
    progress: Progress | None = None,
    **sonar: Any,
) -> Summary:
    """Write the tables and the report to `out`, and return the content of `summary.json`.

    Several recordings are counted as one. `sonar` takes the keys of a site file's `sonar:` group,
    such as `range_m`, `fov_deg`, `near_m` and `fps`, which videos and pictures do not store.
    """
    paths = [recording] if isinstance(recording, str | os.PathLike) else recording
    source = Series([Path(path) for path in paths], site, topic, **sonar)
    settings, site = source.settings.overridden_by(settings), source.site
    detection, context = DetectionStage(settings, site), context_stage(settings, site)
    motion = recorded_motion(source.recordings, site)
    with CountResults(
        out,
        settings,
        site,
        inputs=source.inputs,
        model=detection.describe(),
        overwrite=overwrite,
        video=video,
        mot=mot,
        detections=detections,
        file_of=source.file_of,
        motion=motion,
    ) as results:
        notes = source.notes + assumptions(source.recordings)
        results.warn(notes)
        quality = QualityMeter(settings.imaging)
        frames = quality.watch(reported(source.frames(), source.frame_count, progress))
        frames = map(motion.place, frames) if motion else frames
        analyse(frames, settings, site, results, detection, context)
        # The readers have already warned of damage.
        results.logged.update(damaged := damage(source.recordings))
        return results.finish(notes + damaged, quality.summary(), context.health)


class CountResults(JobResults):
    def __init__(
        self,
        out: str | Path,
        settings: Settings,
        site: Site,
        *,
        inputs: Sequence[str | Path],
        model: Mapping[str, Any] | None,
        overwrite: bool = False,
        file_of: Callable[[int], str] | None = None,
        motion: VehicleMotion | None = None,
        **exports: bool,
    ) -> None:
        """`file_of` names the recording of a frame, and a vehicle's `motion` adds a density map.

        `exports` are those of `SonarOutputs`.
        """
        super().__init__("count", out, settings, inputs=inputs, model=model, overwrite=overwrite)
        self._site, self._echogram = site, Echogram()
        self._transect = Transect(motion) if motion else None
        try:
            self._outputs = SonarOutputs(
                self.folder,
                settings.counting,
                min_sightings=settings.clutter.min_sightings,
                **exports,
            )
        except BaseException:
            self.abort()
            raise
        self._file_of = file_of or (lambda _: Path(inputs[0]).name)

    def add_image(self, image: FanImage) -> None:
        self._outputs.add_image(image)
        self._echogram.add_image(image)

    def add_tracks(self, tracks: Tracks) -> None:
        self._outputs.add_tracks(tracks, self._file_of(tracks.info.sequence))
        if self._transect:
            self._transect.add(tracks)

    def finish(
        self,
        notes: Iterable[str] = (),
        image_quality: Mapping[str, float] | None = None,
        health: SonarHealth | None = None,
    ) -> Summary:
        """Write the summary and the report. `notes` are cautions shown under the answer."""
        with self.folder as folder:
            results, notes = self._outputs.finish(), list(notes)
            if health:
                results["frames_missed"] = max(
                    results["frames_missed"] - health.left_out.total(), 0
                )
                results["sonar_health"] = health.counts()
                notes += health.notes()
            if self._transect:
                results["transect"] = write_transect(self._transect, folder)
                notes += transect_notes(self._transect)
            summary = self.write_summary(
                self._outputs.frames,
                **results,
                image_quality=image_quality,
                notes=notes + cautions(results),
                site=self._site,
            )
            count_page(summary, self._outputs, self._echogram, self._transect).write(folder)
        return summary
