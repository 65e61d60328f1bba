"""Count and measure the shrimp on feeding trays, and read how full their guts are."""

from __future__ import annotations

import copy
import logging
import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from aqua_sensing.cameras.loop import CameraJob, results_folder, watch
from aqua_sensing.cameras.report.files import camera_files
from aqua_sensing.cameras.sources import Sources, camera_site, open_cameras
from aqua_sensing.cameras.stream import CameraInput
from aqua_sensing.core.errors import AquaError
from aqua_sensing.core.progress import Progress
from aqua_sensing.report.folder import ResultsFolder
from aqua_sensing.report.summary import Summary
from aqua_sensing.settings import Settings
from aqua_sensing.settings.site import Site
from aqua_sensing.shrimp.report.frames import ShrimpFrames
from aqua_sensing.shrimp.report.page import shrimp_page
from aqua_sensing.shrimp.report.tables import write_period_tables
from aqua_sensing.shrimp.ruler import compare, read_sample
from aqua_sensing.shrimp.stage import ShrimpStage, shrimp_model
from aqua_sensing.shrimp.tally import Tally, Totals
from aqua_sensing.shrimp.types import ShrimpView

# Every frame's rows would fill a disk within weeks.
LIVE_ROWS_EVERY_S = 1.0
LEAST_FPS = 4


def shrimp(
    sources: Sources,
    out: str | Path,
    *,
    model: str | Path | None = None,
    site: Site | str | Path | None = None,
    settings: Settings | None = None,
    mm_per_px: float | None = None,
    ruler: str | Path | None = None,
    fps: float | None = None,
    topic: str | None = None,
    minutes: float | None = None,
    video: bool = False,
    mot: bool = False,
    overwrite: bool = False,
    progress: Progress | None = None,
) -> Summary:
    """Write the tables and the report to `out`, and return the content of `summary.json`.

    `ruler` is a table of lengths measured by hand. One folder of recordings brings its own
    `site.yaml`. A device or an RTSP address is watched for `minutes`, or until Ctrl-C.
    """
    settings = settings or Settings()
    if model:
        detection = settings.detection.model_copy(update={"model": str(model)})
        settings = settings.model_copy(update={"detection": detection})
    if mm_per_px is not None and not 0 < mm_per_px < math.inf:
        raise AquaError(f"--mm-per-px {mm_per_px:g}: give a number above 0")
    site = camera_site(sources, site)
    cameras = open_cameras(sources, site, fps=fps, topic=topic)
    for camera in cameras:
        camera.mm_per_px = mm_per_px or camera.mm_per_px
    with results_folder(out, cameras, overwrite) as folder:
        job = ShrimpJob(folder, cameras, settings, site, ruler=ruler, video=video, mot=mot)
        summary = watch(job, progress, minutes=minutes)
    for note in summary["notes"]:
        logging.getLogger(__name__).warning("%s", note)
    return summary


measure_shrimp = shrimp  # Its public name, since `aqua_sensing.shrimp` is a package.


class ShrimpJob(CameraJob[ShrimpView]):
    def __init__(
        self,
        folder: ResultsFolder,
        cameras: Sequence[CameraInput],
        settings: Settings,
        site: Site,
        *,
        ruler: str | Path | None = None,
        video: bool = False,
        mot: bool = False,
    ) -> None:
        self._model, self._settings, self._site = shrimp_model(settings), settings, site
        self._sample = read_sample(Path(ruler)) if ruler else None
        self._scales = {camera.name: camera.mm_per_px for camera in cameras}
        if ruler and not any(self._scales.values()):
            raise AquaError("--ruler needs a scale: give --mm-per-px, or the cameras' in site.yaml")
        super().__init__(folder, cameras)
        files = camera_files(folder, list(self._scales))
        self._frames = {
            one.name: ShrimpFrames(
                files[one.name], every_s=LIVE_ROWS_EVERY_S * one.live, video=video, mot=mot
            )
            for one in cameras
        }
        self._tally = Tally(site.date)

    def stage(self, camera: CameraInput) -> ShrimpStage:
        return ShrimpStage(self._settings, self._model, camera.mm_per_px)

    def add(self, result: ShrimpView) -> None:
        self._frames[result.info.camera].add(result)
        for animal in result.left:
            self._tally.add(animal, result.mm_per_px)

    def report(self, *, final: bool) -> Summary:
        tally, health = copy.deepcopy(self._tally), self.health.summary()
        for name, frames in self._frames.items():
            for animal in frames.present.values():
                tally.add(animal, self._scales[name])
        cameras = {
            name: _describe(tally.cameras[name], [self._frames[name]], own["status"] == "ok")
            | {"mm_per_px": self._scales[name]}
            for name, own in health.items()
        }
        sighted = any(own["count"] is not None for own in cameras.values())
        summary = self.summarise(
            "shrimp",
            self._model,
            self._settings,
            "shrimp",
            running=not final,
            **_describe(tally.all, list(self._frames.values()), sighted),
            **tally.over_time(),
            ruler=self._sample and compare(self._sample, tally),
            cameras=cameras,
            health=health,
            notes=[*self.notes(), *self._cautions(tally)],
        )
        write_period_tables(self.folder, summary)
        shrimp_page(summary, self._site.name, tally, self._frames, self.health).write(self.folder)
        return summary

    def _cautions(self, tally: Tally) -> Iterator[str]:
        if self._model.card.trained_on.startswith("simulated"):
            yield "This detector has seen only simulated shrimp. Check its boxes in the pictures."
        if unscaled := [name for name, scale in self._scales.items() if not scale]:
            apart = " and kept apart" if any(self._scales.values()) else ""
            yield (
                f"Sizes from {', '.join(unscaled)} are in pixels{apart}, for want of a scale. "
                "Give --mm-per-px, or a scale or a ruler under cameras in site.yaml."
            )
        for name, frames in self._frames.items():
            if frames.sightings and frames.fps < LEAST_FPS:
                yield (
                    f"Camera {name} gave {frames.fps:.2g} frames a second, too few to follow an "
                    "animal. Its count is unreliable, and some may be measured twice."
                )
        if 0 < tally.longest_stay_s < (needed_s := self._settings.shrimp.motionless_s):
            yield f"No shrimp was in view for {needed_s:g} s, so none could be flagged motionless."
        if set(tally.fullness) == {0}:
            yield "No food was seen in any gut. Pale, opaque shells would look the same: check one."
        if tally.days and (
            undated := tally.all.count - sum(day.count for day in tally.days.values())
        ):
            yield f"{undated:,} shrimp are from recordings without a date, and in no day's figures."


def _describe(totals: Totals, cameras: Sequence[ShrimpFrames], sighted: bool) -> dict[str, Any]:
    """No shrimp in the odd good frame of a faulty camera is no evidence of an empty tray."""
    if not (sighted or totals.count):
        unknown = dict.fromkeys(("count", "whole", "motionless"))
        return totals.describe() | unknown | {"in_view": {"mean": None, "max": None}}
    mean = sum(one.sightings for one in cameras) / max(sum(one.frames for one in cameras), 1)
    most = max((len(one.fullest.animals) for one in cameras if one.fullest), default=0)
    return totals.describe() | {"in_view": {"mean": mean, "max": most}}
