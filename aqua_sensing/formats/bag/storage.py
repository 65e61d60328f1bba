"""What the two kinds of ROS 2 bag file have in common."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Protocol

from aqua_sensing.formats.polar import DamagedFrame
from aqua_sensing.formats.reader import Losses


@dataclass
class Topic:
    type: str
    definition: str = ""
    """Empty in old bags."""
    count: int = 0
    estimated: bool = False


class BagFile(Protocol):
    cut: bool

    def topics(self, *, thorough: bool) -> dict[str, Topic]:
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
