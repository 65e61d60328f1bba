"""One `.mcap` file of a ROS 2 bag.

The `mcap` library's readers stop at the first fault, and read every message to find one topic's.
So the records are walked here: a killed recorder leaves no index, and its bag matters most.
"""

from __future__ import annotations

import io
import re
import struct
import zlib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from aqua_sensing.formats.bag_storage import Topic, decompress, last_of
from aqua_sensing.formats.polar import DamagedFrame
from aqua_sensing.formats.reader import COUNTED_BYTES, Losses

MCAP_MAGIC = b"\x89MCAP0\r\n"
MAX_RECORD_BYTES = 256 * 2**20

_FOOTER, _SCHEMA, _CHANNEL, _MESSAGE, _CHUNK, _STATISTICS, _DATA_END = 2, 3, 4, 5, 6, 11, 15
_RECORD = struct.Struct("<BQ")
_MESSAGE_HEAD = struct.Struct("<H4xQ8x")
_CHUNK_HEAD = struct.Struct("<16xQII")
_ENDING = struct.Struct("<BQQ12x8s")
_COUNTED_RECORDS = 20_000
# Records have no marker. These are the fixed bytes of a CDR message and of a compressed chunk.
_LANDMARK = re.compile(
    rb"\x05.{4}\0{4}.{22}\0\x01\0\0|\x06.{4}\0{4}.{20}\0{4}.{4}(?:\x04\0{3}zstd|\x03\0{3}lz4)", re.S
)
_SEARCH_BYTES = 2**18

# The opcode, a file standing at the record's content, and the content's length.
_Record = tuple[int, BinaryIO, int]


class McapFile:
    def __init__(self, path: Path) -> None:
        self._path, self._size = path, path.stat().st_size
        self._schemas: dict[int, tuple[str, str]] = {}
        self._channels: dict[int, tuple[str, int]] = {}
        self._counts: dict[int, int] | None = None
        self._data_end = self._size
        with path.open("rb") as file:
            file.seek(max(self._size - _ENDING.size, 0))
            opcode, _, summary_at, magic = _ENDING.unpack(file.read().rjust(_ENDING.size, b"\0"))
            self._cut = (opcode, magic) != (_FOOTER, MCAP_MAGIC)
            if not self._cut and 0 < summary_at < self._size:
                self._data_end, losses = summary_at, Losses()
                for record in _records(file, summary_at, self._size, losses):
                    with losses.skipping():
                        self._learn(*record)
                if losses.damaged or not self._counts or self._counts.keys() - self._channels:
                    self._counts = None

    def _learn(self, opcode: int, file: BinaryIO, length: int) -> None:
        if opcode not in (_SCHEMA, _CHANNEL, _STATISTICS):
            return
        from mcap.data_stream import ReadDataStream
        from mcap.exceptions import McapError
        from mcap.records import Channel, Schema, Statistics

        content = ReadDataStream(io.BytesIO(file.read(length)))
        try:
            if opcode == _SCHEMA:
                schema = Schema.read(content)
                text = schema.data.decode() if schema.encoding == "ros2msg" else ""
                self._schemas.setdefault(schema.id, (schema.name, text))
            elif opcode == _CHANNEL:
                channel = Channel.read(content)
                self._channels.setdefault(channel.id, (channel.topic, channel.schema_id))
            else:
                self._counts = Statistics.read(content).channel_message_counts
        except (McapError, struct.error, UnicodeDecodeError):
            raise DamagedFrame("a topic's description is damaged") from None

    def _scan(
        self, file: BinaryIO, start: int, losses: Losses
    ) -> Iterator[tuple[int, int, BinaryIO, int]]:
        """Each message's channel and time, and where its bytes can be read."""
        losses.cut |= self._cut
        start = _next_record(file, start, self._data_end) if start else len(MCAP_MAGIC)
        for opcode, content, length in _records(file, start, self._data_end, losses):
            if opcode == _MESSAGE and length >= _MESSAGE_HEAD.size:
                channel, time_ns = _MESSAGE_HEAD.unpack(content.read(_MESSAGE_HEAD.size))
                if channel in self._channels:
                    yield channel, time_ns, content, length - _MESSAGE_HEAD.size
                else:
                    losses.add("its topic is unknown")
            elif opcode in (_SCHEMA, _CHANNEL):
                with losses.skipping():
                    self._learn(opcode, content, length)

    def topics(self, losses: Losses, *, thorough: bool) -> dict[str, Topic]:
        losses.cut |= self._cut
        counts, share = self._counts, 1.0
        if counts is None:
            counts, unpacked_bytes = Counter(), 0
            with self._path.open("rb", buffering=512) as file:
                for seen, (channel, _, content, length) in enumerate(self._scan(file, 0, Losses())):
                    counts[channel] += 1
                    unpacked_bytes += 0 if content is file else length
                    if not thorough and (
                        seen > _COUNTED_RECORDS or 2 * unpacked_bytes > COUNTED_BYTES
                    ):
                        share = (file.tell() + (length if content is file else 0)) / self._data_end
                        break
                else:
                    self._counts = counts
        topics: dict[str, Topic] = {}
        for channel, (name, schema) in self._channels.items():
            topic = topics.setdefault(name, Topic(*self._schemas.get(schema, ("unknown", ""))))
            topic.count += round(counts.get(channel, 0) / share)
            topic.estimated = share < 1
        return topics

    def messages(self, topic: str, losses: Losses, start: int = 0) -> Iterator[tuple[int, bytes]]:
        with self._path.open("rb", buffering=512) as file:
            for channel, time_ns, content, length in self._scan(file, start, losses):
                if self._channels[channel][0] == topic:
                    yield time_ns, content.read(length)

    def last_message(self, topic: str) -> tuple[int, bytes] | None:
        return last_of(lambda start: self.messages(topic, Losses(), start), self._data_end, 2**20)


def _records(
    file: BinaryIO, position: int, end: int, losses: Losses, *, nested: bool = False
) -> Iterator[_Record]:
    """Whole records in order, with chunks opened."""
    while position + _RECORD.size <= end:
        file.seek(position)
        opcode, length = _RECORD.unpack(file.read(_RECORD.size))
        following = position + _RECORD.size + length
        if opcode == _FOOTER and length == 20:
            return
        if opcode == _CHUNK and not nested and position + 49 <= end:
            size, checksum, name_bytes = _CHUNK_HEAD.unpack(file.read(_CHUNK_HEAD.size))
            if name_bytes == 0:
                # The records of an uncompressed chunk simply follow its header.
                position = file.tell() + 8
                continue
            if name_bytes <= 4 and _RECORD.size + 40 < length <= MAX_RECORD_BYTES:
                method = file.read(name_bytes + 8)[:name_bytes].decode("latin-1")
                packed = file.read(max(min(following, end) - file.tell(), 0))
                try:
                    data = decompress(packed, method, min(size, MAX_RECORD_BYTES))
                    if following <= end and checksum not in (0, zlib.crc32(data)):
                        raise DamagedFrame("its checksum is wrong")
                except DamagedFrame as error:
                    losses.add(str(error), following <= end)
                    position = _next_record(file, position + 1, end)
                    continue
                yield from _records(io.BytesIO(data), 0, len(data), losses, nested=True)
                position = (
                    following
                    if _starts_record(file, following, end)
                    else _next_record(file, position + 1, end)
                )
                continue
        whole = _plausible(opcode, length) and following <= end
        # Either the next record's header is damaged, or this record runs over it.
        if not (whole and _starts_record(file, following, end)):
            resumed = _next_record(file, position + 1, end)
            if not whole or resumed < following:
                losses.add("a record's header is wrong", resumed < end or not losses.cut)
                position = resumed
                continue
        file.seek(position + _RECORD.size)
        yield opcode, file, length
        position = following


def _plausible(opcode: int, length: int) -> bool:
    return (0 < opcode <= _DATA_END or opcode >= 0x80) and 0 < length <= MAX_RECORD_BYTES


def _starts_record(file: BinaryIO, position: int, end: int) -> bool:
    if position + _RECORD.size > end:
        return position <= end
    file.seek(position)
    return _plausible(*_RECORD.unpack(file.read(_RECORD.size)))


def _next_record(file: BinaryIO, start: int, end: int) -> int:
    """Where the first message or chunk at or after `start` begins; `end` if there is none."""
    for block in range(start, end, _SEARCH_BYTES):
        file.seek(block)
        data = file.read(_SEARCH_BYTES + 64)
        for found in _LANDMARK.finditer(data):
            opcode, length = _RECORD.unpack_from(data, found.start())
            following = block + found.start() + _RECORD.size + length
            if length > _MESSAGE_HEAD.size and (
                opcode == _CHUNK or _starts_record(file, following, end)
            ):
                return min(block + found.start(), end)
    return end
