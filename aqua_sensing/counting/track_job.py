"""Track the boxes of any detector, from a MOT file."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from aqua_sensing.core.detections import Boxes
from aqua_sensing.core.errors import AquaError
from aqua_sensing.core.progress import Progress, reported
from aqua_sensing.formats.mot import MotFile
from aqua_sensing.report.box_tracks import BoxTracks
from aqua_sensing.report.folder import ResultsFolder
from aqua_sensing.report.summary import Summary, write_summary
from aqua_sensing.settings import Settings
from aqua_sensing.tracking.follower import Follower

FPS_RANGE = (0.001, 10_000)


def track(
    detections: str | Path,
    out: str | Path,
    *,
    fps: float,
    settings: Settings | None = None,
    overwrite: bool = False,
    progress: Progress | None = None,
) -> Summary:
    """Write `tracks.mot.txt`, the tables and the report to `out`, and return the summary."""
    if not FPS_RANGE[0] <= fps <= FPS_RANGE[1]:
        raise AquaError(f"--fps must be from {FPS_RANGE[0]} to {FPS_RANGE[1]:,}, not {fps:g}")
    settings = settings or Settings()
    with ResultsFolder(out, overwrite=overwrite) as folder:
        source = MotFile(Path(detections))
        follower = Follower(settings.tracking)
        results = BoxTracks(folder, settings.counting, first_number=source.first)
        for frame, boxes in enumerate(reported(_every_frame(source), source.frames, progress)):
            results.add(follower.step(frame / fps, boxes))
        results.add(follower.flush())
        summary = write_summary(
            folder,
            "track",
            frames=source.frames,
            inputs=[detections],
            model=None,
            settings={"tracking": settings.tracking, "counting": settings.counting},
            fps=fps,
            detections=source.boxes,
            **results.finish(),
        )
        results.page(summary).write(folder)
    return summary


def _every_frame(source: MotFile) -> Iterator[Boxes]:
    following, nothing = 0, Boxes.empty()
    for frame, boxes in source:
        yield from (nothing for _ in range(frame - following))
        yield boxes
        following = frame + 1
