"""Detect, track and count the fish that cameras see."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from aqua_sensing.cameras.loop import CameraJob, results_folder, watch
from aqua_sensing.cameras.report.files import camera_files
from aqua_sensing.cameras.report.fish import CameraFish
from aqua_sensing.cameras.report.page import camera_page
from aqua_sensing.cameras.sources import Sources, camera_site, open_cameras
from aqua_sensing.cameras.stage import FishStage, FishView
from aqua_sensing.cameras.stream import CameraInput
from aqua_sensing.core.errors import AquaError
from aqua_sensing.core.progress import Progress
from aqua_sensing.detection.runtime import Model
from aqua_sensing.detection.settings import CAMERA_FISH
from aqua_sensing.report.folder import ResultsFolder
from aqua_sensing.report.summary import Summary
from aqua_sensing.settings import Settings
from aqua_sensing.settings.site import Site

PAGE_PX, VIDEO_PX = 480, 960


def camera(
    sources: Sources,
    out: str | Path,
    *,
    site: Site | str | Path | None = None,
    settings: Settings | None = None,
    fps: float | None = None,
    topic: str | None = None,
    minutes: float | None = None,
    video: bool = False,
    mot: bool = False,
    detections: bool = False,
    overwrite: bool = False,
    progress: Progress | None = None,
) -> Summary:
    """Write the tables and the report to `out`, and return the content of `summary.json`.

    A device or an RTSP address is watched for `minutes`, or until Ctrl-C.
    """
    site = camera_site(sources, site)
    cameras = open_cameras(sources, site, fps=fps, topic=topic)
    with results_folder(out, cameras, overwrite) as folder:
        job = FishJob(
            folder,
            cameras,
            settings or Settings(),
            site,
            video=video,
            mot=mot,
            detections=detections,
        )
        summary = watch(job, progress, minutes=minutes)
    for note in summary["notes"]:
        logging.getLogger(__name__).warning("%s", note)
    return summary


class FishJob(CameraJob[FishView]):
    def __init__(
        self,
        folder: ResultsFolder,
        cameras: Sequence[CameraInput],
        settings: Settings,
        site: Site,
        *,
        video: bool = False,
        mot: bool = False,
        detections: bool = False,
    ) -> None:
        self._settings, self._site = settings.with_default_model(CAMERA_FISH), site
        self._model = Model(self._settings.detection.model, threads=1)
        self._model.require("aqua camera", sensor="camera")
        if (self._model.card.task, self._model.card.classes) == ("obb", ["shrimp"]):
            raise AquaError(
                f"model {self._model.name} does not fit aqua camera: it finds shrimp on a tray, "
                "not fish; use aqua shrimp"
            )
        super().__init__(folder, cameras)
        self._kept_px = VIDEO_PX if video else PAGE_PX
        self._fish = {
            name: CameraFish(files, settings.counting, video=video, mot=mot, detections=detections)
            for name, files in camera_files(folder, [one.name for one in cameras]).items()
        }

    def stage(self, camera: CameraInput) -> FishStage:
        return FishStage(self._model, self._settings, self._kept_px)

    def add(self, result: FishView) -> None:
        self._fish[result.info.camera].add(result)

    def report(self, *, final: bool) -> Summary:
        health = self.health.summary()
        heard = {name: fish for name, fish in self._fish.items() if name in health}
        cameras = {name: fish.summary(final=final) for name, fish in heard.items()}
        for name, own in cameras.items():
            # No fish in the odd good frame of a faulty camera is no evidence of an empty pond.
            if health[name]["status"] != "ok" and not own["max_n"]:
                own |= {"max_n": None, "tracks": None}
                own["in_view"] |= {"mean": None, "max": None}
        counted = [own for own in cameras.values() if own["max_n"] is not None]
        max_n = max((own["max_n"] for own in counted), default=None)
        means = [own["in_view"]["mean"] for own in counted]
        summary = self.summarise(
            "camera",
            self._model,
            self._settings,
            "counting",
            running=not final,
            max_n=max_n,
            in_view={"mean": round(sum(means) / len(means), 4) if means else None, "max": max_n},
            tracks=sum(own["tracks"] for own in counted) if counted else None,
            cameras=cameras,
            health=health,
            notes=self.notes() + _unconfirmed(cameras),
        )
        camera_page(summary, self._site.name, heard, self.health).write(self.folder)
        return summary


def _unconfirmed(cameras: dict[str, dict[str, Any]]) -> list[str]:
    return [
        f"Most of what camera {name} detected could not be followed from frame to frame, and is "
        "not counted. If its pictures are separate stills, give --fps 1 to count each by itself."
        for name, own in cameras.items()
        if own["detections"] > 2 * own["tracked"] + 10
    ]
