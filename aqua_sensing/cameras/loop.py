"""What the camera jobs provide, and the loop that drives them from any cameras."""

from __future__ import annotations

import math
import signal
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, nullcontext
from itertools import chain
from pathlib import Path
from typing import Any, Generic, Protocol, TypeVar

from aqua_sensing.cameras.report.health import HealthLog
from aqua_sensing.cameras.stream import CameraInput
from aqua_sensing.cameras.types import CameraFrame, CameraInfo
from aqua_sensing.core.errors import AquaError
from aqua_sensing.core.progress import Progress
from aqua_sensing.core.stage import PerSegment, Stage
from aqua_sensing.core.threads import in_threads
from aqua_sensing.detection.runtime import Model
from aqua_sensing.report.folder import ResultsFolder
from aqua_sensing.report.running_folder import RunningFolder
from aqua_sensing.report.summary import Summary, write_summary
from aqua_sensing.settings import Settings

FIRST_REPORT_S, REPORT_EVERY_S = 1.0, 60.0


class Seen(Protocol):
    @property
    def info(self) -> CameraInfo: ...


Result = TypeVar("Result", bound=Seen)


class CameraJob(ABC, Generic[Result]):
    """The command and the ROS node both drive one of these. Its memory must stay flat."""

    def __init__(self, folder: ResultsFolder, cameras: Sequence[CameraInput]) -> None:
        self.folder, self.cameras = folder, cameras
        self.health = HealthLog(folder)
        """Has seen each result's `info` just before `add` is called with it."""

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

    def summarise(
        self, job: str, model: Model, settings: Settings, group: str, **results: Any
    ) -> Summary:
        """Write the summary. `group` names the job's own settings."""
        return write_summary(
            self.folder,
            job,
            frames=self.health.frames,
            inputs=[shown for camera in self.cameras for shown in camera.shown],
            model=model.describe(),
            settings=settings.model_dump(mode="json", include={"detection", "tracking", group}),
            usable_frames=self.health.usable(),
            **results,
        )

    def notes(self) -> list[str]:
        """Cautions for the summary and the page: assumptions, damage and faulty cameras."""
        return [note for camera in self.cameras for note in camera.notes()] + self.health.notes()


def results_folder(
    out: str | Path, cameras: Sequence[CameraInput], overwrite: bool = False
) -> ResultsFolder:
    """Recordings give a folder that appears whole; live cameras, one that grows."""
    kind = RunningFolder if any(camera.live for camera in cameras) else ResultsFolder
    return kind(out, overwrite=overwrite)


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
