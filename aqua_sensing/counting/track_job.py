"""Track the boxes of any detector, from a MOT file."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from pathlib import Path

from aqua_sensing.core.detections import Boxes
from aqua_sensing.core.errors import AquaError
from aqua_sensing.core.progress import Progress, reported
from aqua_sensing.formats.mot import MotFile
from aqua_sensing.report.box_tracks import BoxTracks
from aqua_sensing.report.results import JobResults
from aqua_sensing.report.summary import Summary
from aqua_sensing.settings import Settings
from aqua_sensing.tracking.engine import MAX_MISSES
from aqua_sensing.tracking.follower import Follower
from aqua_sensing.tracking.targets import Targets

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
    source = MotFile(Path(detections))
    used = {"tracking": settings.tracking, "counting": settings.counting}
    job = JobResults("track", out, used, inputs=[detections], model=None, overwrite=overwrite)
    with job, job.folder as folder:
        results = BoxTracks(folder, settings.counting, first_number=source.first)
        frames = _frames_to_follow(source)
        for fish in _followed(reported(frames, source.frames, progress), settings, fps):
            results.add_frame(round(fish.time_s * fps), fish.time_s, fish)
        results.counts.unlisted_frames = source.frames - results.counts.timeline.frames
        summary = job.write_summary(
            source.frames, fps=fps, detections=source.boxes, **results.finish()
        )
        results.page(summary).write(folder)
    return summary


def _followed(
    frames: Iterable[tuple[int, Boxes]], settings: Settings, fps: float
) -> Iterator[Targets]:
    follower = Follower(settings.tracking)
    for frame, boxes in frames:
        yield from follower.step(frame / fps, boxes)
    yield from follower.flush()


def _frames_to_follow(source: MotFile) -> Iterator[tuple[int, Boxes]]:
    """Empty frames too, for as long as a track could outlive them."""
    following, nothing = 0, Boxes.empty()
    for frame, boxes in source:
        yield from ((empty, nothing) for empty in range(following, frame)[:MAX_MISSES])
        yield frame, boxes
        following = frame + 1
