"""Count and measure the shrimp on feeding trays, and read how full their guts are."""

from __future__ import annotations

import copy
import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from aqua_sensing.cameras.detector import AnimalDetector
from aqua_sensing.cameras.loop import CameraJob, watch
from aqua_sensing.cameras.sources import Sources, camera_site, open_cameras
from aqua_sensing.cameras.stream import CameraInput
from aqua_sensing.core.errors import AquaError
from aqua_sensing.core.progress import Progress
from aqua_sensing.detection.settings import SHRIMP
from aqua_sensing.report.summary import Summary
from aqua_sensing.settings import Settings
from aqua_sensing.settings.site import Site
from aqua_sensing.shrimp.report.frames import ShrimpFrames
from aqua_sensing.shrimp.report.page import shrimp_page
from aqua_sensing.shrimp.report.tables import write_period_tables
from aqua_sensing.shrimp.ruler import compare, read_sample
from aqua_sensing.shrimp.scale import PLAUSIBLE_MM
from aqua_sensing.shrimp.stage import ShrimpStage
from aqua_sensing.shrimp.tally import ShrimpTally, Totals
from aqua_sensing.shrimp.types import Shrimp, ShrimpView

# Every frame's rows would fill a disk within weeks.
LIVE_ROWS_EVERY_S = 1.0
# Below this rate visits are missed or split. The margin lets a nominal 4 frames a second pass.
LEAST_FPS, FPS_MARGIN = 4, 0.95


def measure_shrimp(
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
    settings = (settings or Settings()).with_model(model)
    if mm_per_px is not None and not 0 < mm_per_px < math.inf:
        raise AquaError(f"--mm-per-px {mm_per_px:g}: give a number above 0")
    site = camera_site(sources, site)
    cameras = open_cameras(sources, site, fps=fps, topic=topic)
    for camera in cameras:
        camera.mm_per_px = mm_per_px or camera.mm_per_px
    with ShrimpJob(
        out, cameras, settings, site, ruler=ruler, video=video, mot=mot, overwrite=overwrite
    ) as job:
        return watch(job, progress, minutes=minutes)


class ShrimpJob(CameraJob[ShrimpView]):
    def __init__(
        self,
        out: str | Path,
        cameras: Sequence[CameraInput],
        settings: Settings,
        site: Site,
        *,
        ruler: str | Path | None = None,
        video: bool = False,
        mot: bool = False,
        overwrite: bool = False,
    ) -> None:
        settings = settings.with_default_model(SHRIMP)
        detector = AnimalDetector("shrimp", settings.detection, tasks=["obb"])
        self._sample = read_sample(Path(ruler)) if ruler else None
        self._scales = {camera.name: camera.mm_per_px for camera in cameras}
        if ruler and not any(self._scales.values()):
            raise AquaError("--ruler needs a scale: give --mm-per-px, or the cameras' in site.yaml")
        super().__init__(
            "shrimp", out, cameras, settings, site, detector, group="shrimp", overwrite=overwrite
        )
        self._exports = {"video": video, "mot": mot}
        self._tally = ShrimpTally(site.date)
        self._may_be_stills = {camera.name for camera in cameras if camera.may_be_stills}

    def start(self) -> None:
        super().start()
        self._frames: dict[str, ShrimpFrames] = {}
        for camera in self.cameras:
            camera.over_tray = True
            every_s = LIVE_ROWS_EVERY_S if camera.live else 0
            files = self.files[camera.name]
            self._frames[camera.name] = ShrimpFrames(files, every_s=every_s, **self._exports)

    def stage(self, camera: CameraInput) -> ShrimpStage:
        return ShrimpStage(
            self.detector, self.settings, camera.mm_per_px, may_be_stills=camera.may_be_stills
        )

    def add(self, result: ShrimpView) -> None:
        self._frames[result.info.camera].add(result)
        self._scales[result.info.camera] = result.mm_per_px
        for animal in result.left:
            self._tally.add(animal, result.mm_per_px, self._was_followed(animal))

    def report(self, *, final: bool) -> Summary:
        tally, health = copy.deepcopy(self._tally), self.health.summary()
        for name, frames in self._frames.items():
            for animal in frames.present.values():
                tally.add(animal, self._scales[name], self._was_followed(animal))
        cameras = {
            name: _describe(tally.cameras[name], [self._frames[name]], own["status"] == "ok")
            | {"mm_per_px": self._scales[name]}
            for name, own in health.items()
        }
        sighted = any(own["whole"] is not None for own in cameras.values())
        summary = self.summarise(
            final=final,
            **_describe(tally.all, list(self._frames.values()), sighted),
            **tally.over_time(),
            ruler=self._sample and compare(self._sample, tally),
            cameras=cameras,
            notes=self._cautions(tally),
        )
        write_period_tables(self.folder, summary)
        shrimp_page(summary, self.site.name, tally, self._frames, self.health).write(self.folder)
        return summary

    def _was_followed(self, animal: Shrimp) -> bool:
        """Whether its frames came fast enough to tell its visit from others."""
        first, last = animal.first, animal.last
        if steps := last.sequence - first.sequence:
            step_s = last.since(first) / steps
        elif last.camera in self._may_be_stills:
            return True  # A separate picture is counted by itself.
        else:
            step_s = self._frames[last.camera].step_s
        return step_s * LEAST_FPS * FPS_MARGIN <= 1

    def _cautions(self, tally: ShrimpTally) -> Iterator[str]:
        if self.detector.model.card.trained_on.startswith("simulated"):
            yield "This detector has seen only simulated shrimp. Check its boxes in the pictures."
        shortest, longest = PLAUSIBLE_MM
        for camera in self.cameras:
            if camera.mm_per_px and not self._scales[camera.name]:
                yield (
                    f"A scale of {camera.mm_per_px:g} mm a pixel cannot be right for "
                    f"{camera.name}: its shrimp would not be {shortest} to {longest} "
                    "mm long. Sizes are given in pixels. Check --mm-per-px or site.yaml."
                )
        if unscaled := [camera.name for camera in self.cameras if not camera.mm_per_px]:
            apart = " and kept apart" if any(self._scales.values()) else ""
            yield (
                f"Sizes from {', '.join(unscaled)} are in pixels{apart}, as there is no scale. "
                "Give --mm-per-px, or a scale or a ruler under cameras in site.yaml."
            )
        for name, totals in tally.cameras.items():
            if not totals.countable:
                yield (
                    f"Camera {name} gave under {LEAST_FPS} frames a second, too few to follow an "
                    "animal, so its visits are not counted. Some shrimp may be measured twice."
                )
        if 0 < tally.longest_stay_s < (needed_s := self.settings.shrimp.motionless_s):
            yield f"No shrimp was in view for {needed_s:g} s, so none could be flagged motionless."
        if set(tally.fullness) == {0}:
            yield "No food was seen in any gut. Pale, opaque shells would look the same: check one."
        if tally.days and (
            undated := tally.all.count - sum(day.count for day in tally.days.values())
        ):
            yield f"{undated:,} shrimp are from undated recordings, so no day's figures hold them."


def _describe(totals: Totals, cameras: Sequence[ShrimpFrames], sighted: bool) -> dict[str, Any]:
    """No shrimp in the odd good frame of a faulty camera is no evidence of an empty tray."""
    if not (sighted or totals.count):
        unknown = dict.fromkeys(("count", "whole", "motionless"))
        return totals.describe() | unknown | {"in_view": {"mean": None, "max": None}}
    mean = sum(one.sightings for one in cameras) / max(sum(one.frames for one in cameras), 1)
    most = max((len(one.fullest.animals) for one in cameras if one.fullest), default=0)
    return totals.describe() | {"in_view": {"mean": mean, "max": most}}
