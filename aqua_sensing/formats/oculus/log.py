"""The `.oculus` log of Oculus Viewer and ENSTA's driver: a header, then items with no index."""

from __future__ import annotations

import struct
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO, NamedTuple

from aqua_sensing.core.errors import FileError
from aqua_sensing.core.frames import SonarFrame
from aqua_sensing.formats.oculus.file import OculusFile, Stored
from aqua_sensing.formats.oculus.protocol import (
    PING_HEAD_BYTES,
    encode_ping,
)
from aqua_sensing.formats.polar import MAX_FRAME_BYTES, DamagedFrame
from aqua_sensing.formats.reader import Losses, find_bytes

_FILE = struct.Struct("<4sI16s2H4xqd")
_ITEM = struct.Struct("<8s2H4xdH2x2I4x")
_FILE_MAGIC = b"\x44\x33\x22\x11"
_ITEM_START = b"\xdd\xcc\xbb\xaa" + struct.pack("<I", _ITEM.size)
_SONAR_ITEM = 10


class _Item(NamedTuple):
    start: bytes
    kind: int
    version: int
    stamp: float
    compression: int
    original_bytes: int
    stored_bytes: int


class OculusLog(OculusFile):
    format = "oculus-log"

    @classmethod
    def recognises(cls, path: Path, head: bytes) -> bool:
        return head.startswith(_FILE_MAGIC)

    def _messages(self, start: int, losses: Losses, *, heads_only: bool) -> Iterator[Stored]:
        end = self._end()
        with self.path.open("rb", buffering=1024) as file:
            if end < _FILE.size:
                losses.cut = True
                return
            if _FILE.unpack(file.read(_FILE.size))[4]:
                raise FileError(self.path, "is encrypted; save it again without encryption")
            position = find_bytes(file, _ITEM_START, start, end) if start else _FILE.size
            while position + _ITEM.size <= end:
                file.seek(position)
                item = _Item._make(_ITEM.unpack(file.read(_ITEM.size)))
                following = position + _ITEM.size + item.stored_bytes
                if not _is_whole(file, item, position, end):
                    position = find_bytes(file, _ITEM_START, position + 1, end)
                    if position == end:
                        losses.cut = True
                    else:
                        losses.add("a record's header is wrong")
                    continue
                if item.kind == _SONAR_ITEM:
                    file.seek(position + _ITEM.size)
                    with losses.skipping():
                        yield Stored(position, item.stamp, _payload(file, item, heads_only))
                position = following
            losses.cut |= position < end


def _is_whole(file: BinaryIO, item: _Item, position: int, end: int) -> bool:
    following = position + _ITEM.size + item.stored_bytes
    if item.start != _ITEM_START or item.stored_bytes > MAX_FRAME_BYTES or following > end:
        return False
    file.seek(following)
    if _ITEM_START.startswith(file.read(len(_ITEM_START))):
        return True
    # Either the next header is damaged, or this item runs over it.
    return find_bytes(file, _ITEM_START, position + 1, following) == following


def _payload(file: BinaryIO, item: _Item, heads_only: bool) -> bytes:
    if item.compression:
        return inflate(file.read(item.stored_bytes))
    if not heads_only or item.stored_bytes <= PING_HEAD_BYTES:
        return file.read(item.stored_bytes)
    return file.read(PING_HEAD_BYTES)


def inflate(stored: bytes) -> bytes:
    """Undo Qt's qCompress, which is a four-byte length and a zlib stream."""
    inflater = zlib.decompressobj()
    try:
        message = inflater.decompress(stored[4:], MAX_FRAME_BYTES)
    except zlib.error:
        raise DamagedFrame("it cannot be decompressed") from None
    if not inflater.eof:
        raise DamagedFrame("it cannot be decompressed")
    return message


class OculusLogWriter:
    """Writes messages to an open binary file."""

    def __init__(self, file: BinaryIO, created_s: float = 0.0) -> None:
        self._file = file
        file.write(_FILE.pack(_FILE_MAGIC, _FILE.size, b"Oculus", 1, 0, 0, created_s))

    def write(self, message: bytes, time_s: float) -> None:
        size = len(message)
        self._file.write(_ITEM.pack(_ITEM_START, _SONAR_ITEM, 2, time_s, 0, size, size))
        self._file.write(message)


def write_oculus_log(path: Path, frames: Iterable[SonarFrame]) -> None:
    with path.open("wb") as file:
        writer, start_s = None, 0.0
        for ping_id, frame in enumerate(frames):
            time_s = frame.info.time_s
            if writer is None:
                writer, start_s = OculusLogWriter(file, time_s), time_s
            writer.write(encode_ping(frame, ping_id, uptime_s=time_s - start_s), time_s)
