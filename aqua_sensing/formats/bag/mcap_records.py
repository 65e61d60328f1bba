"""Walks the records of an MCAP file, past damage and up to a cut.

The `mcap` library's readers stop at the first fault, and read every message to find one topic's.
A killed recorder leaves no index to help them, and its bag is the one that matters most.
"""

from __future__ import annotations

import io
import re
import struct
import zlib
from collections.abc import Generator, Iterator
from typing import BinaryIO

from aqua_sensing.formats.bag.storage import decompress
from aqua_sensing.formats.polar import DamagedFrame
from aqua_sensing.formats.reader import Losses

MAX_RECORD_BYTES = 256 * 2**20

FOOTER, SCHEMA, CHANNEL, MESSAGE, _CHUNK, STATISTICS, _DATA_END = 2, 3, 4, 5, 6, 11, 15
_RECORD = struct.Struct("<BQ")
MESSAGE_HEAD = struct.Struct("<H4xQ8x")
_CHUNK_HEAD = struct.Struct("<16xQIIQ")
_CHUNK_HEAD_BYTES = _RECORD.size + _CHUNK_HEAD.size
# Records have no marker. These are the fixed bytes of a CDR message and of a compressed chunk.
_LANDMARK = re.compile(
    rb"\x05.{4}\0{4}.{22}\0\x01\0\0|\x06.{4}\0{4}.{20}\0{4}.{4}(?:\x04\0{3}zstd|\x03\0{3}lz4)", re.S
)
_SEARCH_BYTES = 2**18

# The opcode, a file standing at the record's content, and the content's length.
_Record = tuple[int, BinaryIO, int]


def records(
    file: BinaryIO, position: int, end: int, losses: Losses, *, nested: bool = False
) -> Iterator[_Record]:
    """Whole records in order, with chunks opened."""
    while position + _RECORD.size <= end:
        file.seek(position)
        opcode, length = _RECORD.unpack(file.read(_RECORD.size))
        following = position + _RECORD.size + length
        if opcode == FOOTER and length == 20:
            return
        if opcode == _CHUNK and not nested and position + _CHUNK_HEAD_BYTES <= end:
            position = yield from _chunk(file, position, following, end, losses)
            continue
        whole = _plausible(opcode, length) and following <= end
        # Either the next record's header is damaged, or this record runs over it.
        if not (whole and _starts_record(file, following, end)):
            resumed = next_record(file, position + 1, end)
            if not whole or resumed < following:
                losses.add("a record's header is wrong", resumed < end or not losses.cut)
                position = resumed
                continue
        file.seek(position + _RECORD.size)
        yield opcode, file, length
        position = following


def _chunk(
    file: BinaryIO, position: int, following: int, end: int, losses: Losses
) -> Generator[_Record, None, int]:
    """A compressed chunk's records. Returns where to go on."""
    size, checksum, name_bytes, _ = _CHUNK_HEAD.unpack(file.read(_CHUNK_HEAD.size))
    if name_bytes == 0:
        # The records of an uncompressed chunk simply follow its header.
        return file.tell()
    packed_at = file.tell() + name_bytes
    try:
        if name_bytes > 4 or not 0 < following - packed_at <= MAX_RECORD_BYTES:
            raise DamagedFrame("a record's header is wrong")
        file.seek(-8, io.SEEK_CUR)
        method = file.read(name_bytes + 8)[:name_bytes].decode("latin-1")
        packed = file.read(max(min(following, end) - packed_at, 0))
        data = decompress(packed, method, min(size, MAX_RECORD_BYTES))
        if following <= end and checksum not in (0, zlib.crc32(data)):
            raise DamagedFrame("its checksum is wrong")
    except DamagedFrame as error:
        resumed = next_record(file, position + 1, end)
        losses.add(str(error), resumed < end or not losses.cut)
        return resumed
    yield from records(io.BytesIO(data), 0, len(data), losses, nested=True)
    return (
        following if _starts_record(file, following, end) else next_record(file, position + 1, end)
    )


def _plausible(opcode: int, length: int) -> bool:
    return (0 < opcode <= _DATA_END or opcode >= 0x80) and 0 < length <= MAX_RECORD_BYTES


def _starts_record(file: BinaryIO, position: int, end: int) -> bool:
    if position + _RECORD.size > end:
        return position <= end
    file.seek(position)
    return _plausible(*_RECORD.unpack(file.read(_RECORD.size)))


def next_record(file: BinaryIO, start: int, end: int) -> int:
    """Where the first message or chunk at or after `start` begins; `end` if there is none."""
    for block in range(start, end, _SEARCH_BYTES):
        file.seek(block)
        data = file.read(_SEARCH_BYTES + 64)
        for found in _LANDMARK.finditer(data):
            opcode, length = _RECORD.unpack_from(data, found.start())
            following = block + found.start() + _RECORD.size + length
            if length > MESSAGE_HEAD.size and (
                opcode == _CHUNK or _starts_record(file, following, end)
            ):
                return min(block + found.start(), end)
    return end
