"""Detect, track and count the fish that cameras see."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from aqua_sensing.cameras.detector import AnimalDetector
from aqua_sensing.cameras.loop import CameraJob, watch
from aqua_sensing.cameras.report.fish import CameraFish
from aqua_sensing.cameras.report.page import camera_page
from aqua_sensing.cameras.sources import Sources, camera_site, open_cameras
from aqua_sensing.cameras.stage import FishStage, FishView
from aqua_sensing.cameras.stream import CameraInput
from aqua_sensing.core.progress import Progress
from aqua_sensing.detection.settings import CAMERA_FISH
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
    exports = {"video": video, "mot": mot, "detections": detections}
    with FishJob(out, cameras, settings or Settings(), site, overwrite=overwrite, **exports) as job:
        return watch(job, progress, minutes=minutes)


class FishJob(CameraJob[FishView]):
    def __init__(
        self,
        out: str | Path,
        cameras: Sequence[CameraInput],
        settings: Settings,
        site: Site,
        *,
        video: bool = False,
        mot: bool = False,
        detections: bool = False,
        overwrite: bool = False,
    ) -> None:
        settings = settings.with_default_model(CAMERA_FISH)
        detector = AnimalDetector("camera", settings.detection)
        super().__init__(
            "camera", out, cameras, settings, site, detector, group="counting", overwrite=overwrite
        )
        self._exports = {"video": video, "mot": mot, "detections": detections}

    def start(self) -> None:
        super().start()
        self._fish = {
            name: CameraFish(files, self.settings.counting, **self._exports)
            for name, files in self.files.items()
        }

    def stage(self, camera: CameraInput) -> FishStage:
        kept_px = VIDEO_PX if self._exports["video"] else PAGE_PX
        return FishStage(self.detector, self.settings, kept_px, may_be_stills=camera.may_be_stills)

    def add(self, result: FishView) -> None:
        self._fish[result.info.camera].add(result)

    def report(self, *, final: bool) -> Summary:
        health = self.health.summary()
        seen = {name: fish for name, fish in self._fish.items() if name in health}
        cameras = {name: fish.summary(final=final) for name, fish in seen.items()}
        for name, own in cameras.items():
            # No fish in the odd good frame of a faulty camera is no evidence of an empty pond.
            if health[name]["status"] != "ok" and not own["max_n"]:
                own |= {"max_n": None, "tracks": None}
                own["in_view"] |= {"mean": None, "max": None}
        counted = [own for own in cameras.values() if own["max_n"] is not None]
        max_n = max((own["max_n"] for own in counted), default=None)
        means = [own["in_view"]["mean"] for own in counted]
        summary = self.summarise(
            final=final,
            max_n=max_n,
            in_view={"mean": round(sum(means) / len(means), 4) if means else None, "max": max_n},
            tracks=sum(own["tracks"] for own in counted) if counted else None,
            cameras=cameras,
            notes=_unconfirmed(cameras),
        )
        camera_page(summary, self.site.name, seen, self.health).write(self.folder)
        return summary


def _unconfirmed(cameras: dict[str, dict[str, Any]]) -> list[str]:
    return [
        f"Most of what camera {name} detected could not be followed from frame to frame, and is "
        "not counted. If its pictures are separate stills, give --fps 1 to count each by itself."
        for name, own in cameras.items()
        if own["detections"] > 2 * own["tracked"] + 10
    ]
