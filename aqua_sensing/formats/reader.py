"""What every format's reader provides, and the handling of damage that they share."""

from __future__ import annotations

import logging
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from math import degrees
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, ClassVar

from aqua_sensing.core.errors import FileError
from aqua_sensing.core.frames import SonarFrame
from aqua_sensing.core.geometry import FanGeometry
from aqua_sensing.formats.polar import DamagedFrame, Steadier, within

if TYPE_CHECKING:
    from aqua_sensing.settings.site import Sonar

ASSUMED_FPS = 10.0
# A format is recognised by so much of a file's beginning.
HEAD_BYTES = 2**21
# The year 2200: a later stamp is damage, and would overflow dates and ROS times.
MAX_TIME_S = 7.3e9
# `info` counts a file with no index if that takes no more frames or bytes than this. Otherwise
# it estimates, from a sample of the file.
COUNTED_FRAMES = 3000
COUNTED_BYTES = 64 * 2**20
SAMPLED_FRAMES = 40
_SEARCH_BYTES = 2**18


@dataclass(frozen=True)
class RecordingInfo:
    """A recording at a glance. The fan is that of its first frame; None where it is unknown."""

    format: str
    frames: int
    duration_s: float
    """From the first frame's stamp to the last one's."""
    beams: int | None = None
    samples: int | None = None
    range_m: tuple[float, float] | None = None
    fov_deg: float | None = None
    frames_estimated: bool = False
    """The file has no index and is too large to count at once."""
    notes: tuple[str, ...] = ()
    """What had to be assumed, as sentences for the user."""


@dataclass(frozen=True)
class Extent:
    frames: int
    duration_s: float
    estimated: bool = False


@dataclass
class Losses:
    """What one pass over a recording could not deliver."""

    damaged: int = 0
    cause: str = ""
    """Of the first damaged frame."""
    cut: bool = False
    missed: int = 0
    """Frames that the recorder never stored."""
    missing_files: int = 0
    """From the middle of a recording that is split into several."""

    def add(self, cause: str, frames: int = 1) -> None:
        if frames:
            self.damaged += frames
            self.cause = self.cause or cause

    @contextmanager
    def skipping(self) -> Iterator[None]:
        try:
            yield
        except DamagedFrame as error:
            self.add(str(error))


class Recording(ABC):
    """A format implements `recognises`, `_read` and `_extent`."""

    format: ClassVar[str]
    _for_camera = False

    def __init__(self, path: Path, sonar: Sonar | None = None, topic: str | None = None) -> None:
        self.path, self.sonar, self.topic = path, sonar, topic
        self.losses = Losses()
        """Of the latest call of `frames`."""
        self._notes: dict[str, None] = {}
        self._info: RecordingInfo | None = None
        self._warned_of = Losses()

    @classmethod
    @abstractmethod
    def recognises(cls, path: Path, head: bytes) -> bool:
        """Whether this is the format, by the file's first bytes, which are empty for a folder."""

    @abstractmethod
    def _read(self, losses: Losses) -> Iterator[SonarFrame]: ...

    @abstractmethod
    def _extent(self, losses: Losses) -> Extent:
        """Count the frames in a fraction of a second, however large the file."""

    @property
    def site_yaml(self) -> str | None:
        """The text of the site file, where the recording stores one."""
        return None

    def pressures(self) -> Iterator[tuple[float, float]]:
        """Frames' stamps with the sonar's own pressure reading in bar, where it has one."""
        return iter(())

    def info(self) -> RecordingInfo:
        if self._info is None:
            losses = Losses()
            with self._naming_the_file():
                fan = self._first_fan()
                extent = self._extent(losses)
            self._warn(losses)
            self._info = RecordingInfo(
                self.format,
                extent.frames,
                round(within(extent.duration_s, 0, MAX_TIME_S) or 0.0, 6),
                beams=fan.beams if fan else None,
                samples=fan.samples if fan else None,
                range_m=(fan.near_m, fan.far_m) if fan else None,
                fov_deg=round(degrees(fan.fov_rad), 6) if fan else None,
                frames_estimated=extent.estimated,
                notes=tuple(self._notes),
            )
        return self._info

    def frames(self) -> Iterator[SonarFrame]:
        """Every whole frame in order, from the start at each call."""
        self.losses = Losses()
        yield from map(Steadier(), self._good_frames(self.losses))
        self._warn(self.losses)

    def _good_frames(self, losses: Losses) -> Iterator[SonarFrame]:
        empty = True
        with self._naming_the_file():
            for frame in self._read(losses):
                if 0 <= frame.info.time_s <= MAX_TIME_S:
                    empty = False
                    yield frame
                else:
                    losses.add("its time stamp is not possible")
        if empty:
            raise self._no_frames(losses)

    def _no_frames(self, losses: Losses) -> FileError:
        if losses.damaged:
            return FileError(self.path, f"no frame can be read ({losses.cause})")
        if losses.cut:
            return FileError(self.path, "is cut off before the end of its first frame")
        return FileError(self.path, "holds no frames")

    def _first_fan(self) -> FanGeometry | None:
        return next(self._good_frames(Losses())).info.geometry

    def _note(self, sentence: str) -> None:
        self._notes[sentence] = None

    def _assumed_fps(self) -> float:
        """The frame rate of a recording without a clock."""
        if self.sonar and self.sonar.fps:
            return self.sonar.fps
        self._note(
            f"The recording has no usable clock, so times and speeds assume {ASSUMED_FPS:g} "
            "frames a second. Give the true rate with --fps"
            + ("." if self._for_camera else ", or as sonar.fps in site.yaml.")
        )
        return ASSUMED_FPS

    def _warn(self, losses: Losses) -> None:
        """One warning, for whatever no earlier pass has reported."""
        told, faults = self._warned_of, []
        if losses.cut and not told.cut:
            faults.append("is cut off; every whole frame before the cut is used")
            told.cut = True
        if losses.damaged > told.damaged:
            plural = "s" if losses.damaged > 1 else ""
            faults.append(f"{losses.damaged} damaged frame{plural} skipped ({losses.cause})")
            told.damaged = losses.damaged
        if losses.missed > told.missed:
            faults.append(f"the recorder missed {losses.missed} of the pings")
            told.missed = losses.missed
        if losses.missing_files > told.missing_files:
            faults.append(f"{losses.missing_files} of its numbered files cannot be found")
            told.missing_files = losses.missing_files
        if faults:
            logging.getLogger(__name__).warning("%s: %s", self.path, "; ".join(faults))

    @contextmanager
    def _naming_the_file(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise FileError(self.path, error.strerror or str(error)) from None


def find_bytes(file: BinaryIO, marker: bytes, start: int, end: int) -> int:
    """Where `marker` first begins at or after `start`; `end` if it does not before that."""
    for position in range(start, end, _SEARCH_BYTES):
        file.seek(position)
        block = file.read(min(_SEARCH_BYTES, end - position) + len(marker))
        if (found := block.find(marker)) >= 0:
            return min(position + found, end)
        if not block:
            break
    return end
