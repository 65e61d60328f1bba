"""What ARIS and DIDSON files share: a file header, then frames that each repeat its signature."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterator
from functools import cached_property
from itertools import islice, pairwise
from typing import NamedTuple

import numpy as np

from aqua_sensing.core.context import FrameInfo, SonarState
from aqua_sensing.core.frames import SonarFrame
from aqua_sensing.core.geometry import FanGeometry
from aqua_sensing.formats.polar import DamagedFrame, within
from aqua_sensing.formats.reader import (
    COUNTED_FRAMES,
    MAX_TIME_S,
    SAMPLED_FRAMES,
    Extent,
    Losses,
    Recording,
    find_bytes,
)

_SIGNATURE_AT = 12
_MAX_STEP_BACK_S = 2.0


class FrameHead(NamedTuple):
    stamp_s: float
    fps: float
    geometry: FanGeometry
    state: SonarState
    pressure_bar: float | None = None


class SoundMetricsFile(Recording):
    @property
    @abstractmethod
    def _header_bytes(self) -> tuple[int, int]:
        """The sizes of the file header and of each frame's."""

    @abstractmethod
    def _parse_head(self, header: bytes) -> FrameHead: ...

    @cached_property
    def _file_header(self) -> bytes:
        with self.path.open("rb") as file:
            return file.read(1024)

    def _walk(
        self, start: int, losses: Losses, *, heads_only: bool = True
    ) -> Iterator[tuple[int, FrameHead, bytes]]:
        """Each whole frame's offset, header and samples."""
        signature, end = self._file_header[:4], self.path.stat().st_size
        position, header_bytes = max(start, self._header_bytes[0]), self._header_bytes[1]
        with self.path.open("rb", buffering=2048) as file:

            def next_frame(limit: int) -> int:
                start = position + _SIGNATURE_AT + 1
                return find_bytes(file, signature, start, limit + _SIGNATURE_AT) - _SIGNATURE_AT

            while position + header_bytes <= end:
                file.seek(position)
                header = file.read(header_bytes)
                try:
                    if not header.startswith(signature, _SIGNATURE_AT):
                        raise DamagedFrame("its signature is wrong")
                    head = self._parse_head(header)
                    size = head.geometry.samples * head.geometry.beams
                    following = position + header_bytes + size
                    samples = b"" if heads_only else file.read(size)
                    file.seek(following + _SIGNATURE_AT)
                    if file.read(4) != signature and next_frame(following) < following:
                        raise DamagedFrame("it is shorter than its header says")
                except DamagedFrame as error:
                    losses.add(str(error))
                    position = next_frame(end)
                    continue
                if following > end:
                    break
                yield position, head, samples
                position = following
        losses.cut |= position != end

    @cached_property
    def _has_clock(self) -> bool:
        stamps = [head.stamp_s for _, head, _ in islice(self._walk(0, Losses()), 20)]
        rising = sum(earlier < later <= MAX_TIME_S for earlier, later in pairwise(stamps))
        return 0 <= stamps[0] <= MAX_TIME_S if len(stamps) == 1 else 2 * rising >= len(stamps)

    def _timed(
        self, losses: Losses, *, heads_only: bool
    ) -> Iterator[tuple[float, int, FrameHead, bytes]]:
        last_s = None
        for position, head, samples in self._walk(0, losses, heads_only=heads_only):
            time_s = head.stamp_s if self._has_clock else 0.0
            usable = self._has_clock and 0 <= time_s <= MAX_TIME_S
            # A clock that is read in parts, or being adjusted, steps back a little now and then.
            if last_s is not None and (not usable or 0 <= last_s - time_s < _MAX_STEP_BACK_S):
                time_s = last_s + 1 / (within(head.fps, 0.1, 100) or self._assumed_fps())
            elif self._has_clock and not usable:
                losses.add("its time stamp is not possible")
                continue
            last_s = time_s
            yield time_s, position, head, samples

    def _read(self, losses: Losses) -> Iterator[SonarFrame]:
        for time_s, _, head, samples in self._timed(losses, heads_only=False):
            # The first stored beam is the one furthest to starboard.
            stored = np.frombuffer(samples, np.uint8).reshape(-1, head.geometry.beams)
            yield SonarFrame(FrameInfo(time_s, head.geometry, head.state), stored[:, ::-1].copy())

    def pressures(self) -> Iterator[tuple[float, float]]:
        with self._naming_the_file():
            for time_s, _, head, _ in self._timed(Losses(), heads_only=True):
                if head.pressure_bar is not None:
                    yield time_s, head.pressure_bar

    def _extent(self, losses: Losses) -> Extent:
        frames_seen = self._timed(losses, heads_only=True)
        counted = list(islice(frames_seen, SAMPLED_FRAMES))
        first_s, (last_s, position, head, _) = counted[0][0], counted[-1]
        # Every frame of a file has the same size; the count in its header is not kept up.
        frame_bytes = self._header_bytes[1] + head.geometry.samples * head.geometry.beams
        if len(counted) < SAMPLED_FRAMES or self.path.stat().st_size < COUNTED_FRAMES * frame_bytes:
            counted += frames_seen
            return Extent(len(counted), counted[-1][0] - first_s)
        losses.damaged = 0
        further, remainder = divmod(self.path.stat().st_size - position, frame_bytes)
        losses.cut, frames = remainder > 0, len(counted) - 1 + further
        duration_s = (last_s - first_s) / (len(counted) - 1) * (frames - 1)
        for _, last, _ in self._walk(position + (further - 1) * frame_bytes, Losses()):
            if self._has_clock and first_s < last.stamp_s <= MAX_TIME_S:
                duration_s = last.stamp_s - first_s
        return Extent(frames, duration_s)
