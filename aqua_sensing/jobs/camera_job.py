"""What the camera jobs provide, and the loop that drives them from any cameras."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, Generic, Protocol, TypeVar

from aqua_sensing.core.camera import CameraFrame, CameraInfo
from aqua_sensing.core.stage import PerSegment, Stage
from aqua_sensing.jobs.camera_input import CameraInput
from aqua_sensing.jobs.progress import Progress
from aqua_sensing.reports.camera_health import HealthLog
from aqua_sensing.reports.folder import ResultsFolder
from aqua_sensing.reports.summary import Summary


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

    def inputs(self) -> list[str]:
        """For the summary, without any password."""
        return [shown for camera in self.cameras for shown in camera.shown]

    def notes(self) -> list[str]:
        """Cautions for the summary and the page: assumptions, damage and faulty cameras."""
        return [note for camera in self.cameras for note in camera.notes()] + self.health.notes()


def watch(job: CameraJob[Any], progress: Progress | None = None) -> Summary:
    """Run the job over its cameras, and return the final summary."""
    counts = [camera.frame_count for camera in job.cameras]
    total = None if None in counts else sum(filter(None, counts))
    for camera in job.cameras:
        for result in PerSegment(job.stage(camera)).run(camera.frames()):
            job.health.add(result.info)
            job.add(result)
            if progress:
                progress(job.health.frames, total)
    job.health.finish()
    return job.report(final=True)
