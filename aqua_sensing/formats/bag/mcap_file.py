"""One `.mcap` file of a ROS 2 bag."""

from __future__ import annotations

import io
import struct
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from aqua_sensing.formats.bag.mcap_records import (
    CHANNEL,
    FOOTER,
    MESSAGE,
    MESSAGE_HEAD,
    SCHEMA,
    STATISTICS,
    next_record,
    records,
)
from aqua_sensing.formats.bag.storage import BagTopic, last_of
from aqua_sensing.formats.polar import DamagedFrame
from aqua_sensing.formats.reader import COUNTED_BYTES, Losses

MCAP_MAGIC = b"\x89MCAP0\r\n"
_ENDING = struct.Struct("<BQQ12x8s")
_COUNTED_RECORDS, _SAMPLED_RECORDS = 10_000, 300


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
            self.cut = (opcode, magic) != (FOOTER, MCAP_MAGIC)
            if not self.cut and 0 < summary_at < self._size:
                self._data_end, losses = summary_at, Losses()
                for record in records(file, summary_at, self._size, losses):
                    with losses.skipping():
                        self._learn(*record)
                if losses.damaged or not self._counts or self._counts.keys() - self._channels:
                    self._counts, self._data_end = None, self._size

    def _learn(self, opcode: int, file: BinaryIO, length: int) -> None:
        if opcode not in (SCHEMA, CHANNEL, STATISTICS):
            return
        from mcap.data_stream import ReadDataStream
        from mcap.exceptions import McapError
        from mcap.records import Channel, Schema, Statistics

        content = ReadDataStream(io.BytesIO(file.read(length)))
        try:
            if opcode == SCHEMA:
                schema = Schema.read(content)
                text = schema.data.decode() if schema.encoding == "ros2msg" else ""
                self._schemas.setdefault(schema.id, (schema.name, text))
            elif opcode == CHANNEL:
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
        losses.cut |= self.cut
        start = next_record(file, start, self._data_end) if start else len(MCAP_MAGIC)
        for opcode, content, length in records(file, start, self._data_end, losses):
            if opcode == MESSAGE and length >= MESSAGE_HEAD.size:
                channel, time_ns = MESSAGE_HEAD.unpack(content.read(MESSAGE_HEAD.size))
                if channel in self._channels:
                    yield channel, time_ns, content, length - MESSAGE_HEAD.size
                else:
                    losses.add("its topic is unknown")
            elif opcode in (SCHEMA, CHANNEL):
                with losses.skipping():
                    self._learn(opcode, content, length)

    def topics(self, *, thorough: bool) -> dict[str, BagTopic]:
        counts, share = self._counts, 1.0
        if counts is None:
            counts, unpacked_bytes = Counter(), 0
            with self._path.open("rb", buffering=512) as file:
                for seen, (channel, _, content, length) in enumerate(self._scan(file, 0, Losses())):
                    counts[channel] += 1
                    unpacked_bytes += 0 if content is file else length
                    effort = max(seen / _COUNTED_RECORDS, unpacked_bytes / COUNTED_BYTES)
                    reached = (file.tell() + (length if content is file else 0)) / self._data_end
                    sampled = seen > _SAMPLED_RECORDS or effort > 1
                    if not thorough and sampled and effort > reached:
                        share = reached
                        break
                else:
                    self._counts = counts
        topics: dict[str, BagTopic] = {}
        for channel, (name, schema) in self._channels.items():
            topic = topics.setdefault(name, BagTopic(*self._schemas.get(schema, ("unknown", ""))))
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
