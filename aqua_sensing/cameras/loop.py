"""What the fish and shrimp jobs share: their results, and the loop that feeds them."""

from __future__ import annotations

import math
import signal
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, nullcontext
from itertools import chain
from pathlib import Path
from typing import Any, Generic, Protocol, TypeVar

from aqua_sensing.cameras.detector import AnimalDetector
from aqua_sensing.cameras.report.files import camera_files
from aqua_sensing.cameras.report.health import HealthLog
from aqua_sensing.cameras.stream import CameraInput
from aqua_sensing.cameras.types import CameraFrame, CameraInfo
from aqua_sensing.core.errors import AquaError
from aqua_sensing.core.library_threads import without_library_threads
from aqua_sensing.core.progress import Progress
from aqua_sensing.core.stage import PerSegment, Stage
from aqua_sensing.core.threads import in_threads
from aqua_sensing.report.results import JobResults
from aqua_sensing.report.summary import Summary
from aqua_sensing.settings import Settings
from aqua_sensing.settings.site import Site

FIRST_REPORT_S, REPORT_EVERY_S = 1.0, 60.0


class FrameResult(Protocol):
    @property
    def info(self) -> CameraInfo: ...


Result = TypeVar("Result", bound=FrameResult)


class CameraJob(JobResults, ABC, Generic[Result]):
    """The command and the ROS node both drive one of these. Its memory must not grow."""

    def __init__(
        self,
        job: str,
        out: str | Path,
        cameras: Sequence[CameraInput],
        settings: Settings,
        site: Site,
        detector: AnimalDetector,
        *,
        group: str,
        overwrite: bool,
    ) -> None:
        """`group` names the job's own settings, for the summary."""
        super().__init__(
            job,
            out,
            settings.model_dump(mode="json", include={"detection", "tracking", group}),
            inputs=[shown for camera in cameras for shown in camera.shown],
            model=detector.model.describe(),
            overwrite=overwrite,
            live=any(camera.live for camera in cameras),
        )
        self.cameras, self.settings, self.site, self.detector = cameras, settings, site, detector
        self.files = camera_files(self.folder, [camera.name for camera in cameras])
        self.health: HealthLog
        """Has seen each result's `info` just before `add` is called with it."""

    def start(self) -> None:
        """Open the tables. A subclass adds its own."""
        self.health = HealthLog(self.folder)

    @abstractmethod
    def stage(self, camera: CameraInput) -> Stage[CameraFrame, Result]:
        """One camera's analysis: a result for every frame, those that are not `OK` too.

        It is flushed and reset at each new segment, and may run in a thread of its own.
        """

    @abstractmethod
    def add(self, result: Result) -> None:
        """Write its rows. Each camera's results come in order, but cameras may alternate."""

    @abstractmethod
    def report(self, *, final: bool) -> Summary:
        """Write the summary and the page from all results so far. A live run does so often."""

    def summarise(self, *, final: bool, notes: Iterable[str], **results: Any) -> Summary:
        """Write the summary, with the cameras' health and their notes before the job's own."""
        about_sources = [note for camera in self.cameras for note in camera.notes()]
        return self.write_summary(
            self.health.frames,
            usable_frames=self.health.usable_frames,
            running=not final,
            **results,
            health=self.health.summary(),
            notes=[*about_sources, *self.health.notes(), *notes],
        )


def watch(
    job: CameraJob[Result],
    progress: Progress | None = None,
    *,
    minutes: float | None = None,
    stop: threading.Event | None = None,
    on_result: Callable[[Result], None] | None = None,
) -> Summary:
    """Run the job over its cameras, and return the final summary.

    Live cameras are watched for `minutes`, or until Ctrl-C or `stop`.
    """
    job.start()
    stop, live = stop or threading.Event(), any(camera.live for camera in job.cameras)
    total = None if live else sum(camera.frame_count or 0 for camera in job.cameras)
    stages = {camera: PerSegment(job.stage(camera)) for camera in job.cameras}

    def analysed(camera: CameraInput) -> Iterator[Result]:
        with closing(in_threads([camera.frames(stop)], stop)) as frames:
            yield from stages[camera].run(frames)

    streams = list(map(analysed, job.cameras))
    began = time.monotonic()
    report_at, end_at = began + FIRST_REPORT_S, began + 60 * (minutes or math.inf)
    with (
        without_library_threads(),
        _stopped_by_signals(stop) if live else nullcontext(),
        closing(in_threads(streams if live else [chain.from_iterable(streams)], stop)) as results,
    ):
        for result in results:
            job.health.add(result.info)
            job.add(result)
            if on_result:
                on_result(result)
            if progress:
                progress(job.health.frames, total)
            if live and time.monotonic() >= end_at:
                stop.set()
            elif live and time.monotonic() >= report_at:
                job.report(final=False)
                # Soon at first, for someone who is setting up a camera.
                now = time.monotonic()
                report_at = now + min(now - began, REPORT_EVERY_S)
    if stop.is_set() and not live:
        raise AquaError("stopped before the end of the recording, so there are no results")
    if not job.health.frames:
        raise AquaError("stopped before any camera had sent a picture")
    job.health.finish()
    with job.folder:
        return job.report(final=True)


@contextmanager
def _stopped_by_signals(stop: threading.Event) -> Iterator[None]:
    """Ctrl-C is how a live run ends, so it finishes the results instead of breaking in."""
    in_main = threading.current_thread() is threading.main_thread()
    numbers = (signal.SIGINT, signal.SIGTERM) if in_main else ()
    before = {number: signal.signal(number, lambda *_: stop.set()) for number in numbers}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
