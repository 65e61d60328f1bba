"""What the two kinds of ROS 2 bag file have in common."""

from __future__ import annotations

import errno
import shutil
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Protocol

from aqua_sensing.formats.polar import DamagedFrame
from aqua_sensing.formats.reader import Losses

ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"


@dataclass
class BagTopic:
    type: str
    definition: str = ""
    """Empty in old bags."""
    count: int = 0
    estimated: bool = False


class BagFile(Protocol):
    cut: bool

    def topics(self, *, thorough: bool) -> dict[str, BagTopic]:
        """Unless `thorough`, a large file with no index is judged by its beginning."""

    def messages(self, topic: str, losses: Losses) -> Iterator[tuple[int, bytes]]:
        """The time in nanoseconds at which each was recorded, and its bytes."""

    def last_message(self, topic: str) -> tuple[int, bytes] | None: ...


def last_of(
    messages_from: Callable[[int], Iterator[tuple[int, bytes]]], end: int, reach: int
) -> tuple[int, bytes] | None:
    """Look ever further back from `end`, so as not to read a whole file for its last message."""
    while True:
        last = deque(messages_from(max(end - reach, 0)), maxlen=1)
        if last or reach >= end:
            return last.pop() if last else None
        reach *= 8


def decompress_start(head: bytes) -> bytes:
    import zstandard

    try:
        return bytes(zstandard.ZstdDecompressor().stream_reader(head).read(64))
    except zstandard.ZstdError:
        return b""


def unpack(packed: Path, target: Path) -> None:
    """As much of a `.zstd` file as can be recovered. The rest then reads as a cut."""
    import zstandard

    room = 0.8 * shutil.disk_usage(target.parent).free
    with packed.open("rb") as source, target.open("wb") as file, suppress(zstandard.ZstdError):
        reader = zstandard.ZstdDecompressor().stream_reader(source, read_across_frames=True)
        while block := reader.read(2**17):
            if file.tell() > room:
                cause = f"there is no room to unpack it in {target.parent.parent}; set TMPDIR"
                raise OSError(errno.ENOSPC, cause)
            file.write(block)


def decompress(data: bytes, method: str, limit: int) -> bytes:
    """As much as can be recovered, so that a cut costs only what follows it."""
    import lz4.frame
    import zstandard

    try:
        if method == "zstd":
            with zstandard.ZstdDecompressor().stream_reader(data) as reader:
                return b"".join(islice(iter(lambda: reader.read(2**20), b""), limit // 2**20 + 1))
        if method == "lz4":
            return bytes(lz4.frame.LZ4FrameDecompressor().decompress(data, limit))
    except (zstandard.ZstdError, RuntimeError):
        raise DamagedFrame("it cannot be decompressed") from None
    raise DamagedFrame(f"its compression, {method!r:.20}, is unknown")
