"""One `.db3` file of a ROS 2 bag."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from aqua_sensing.core.errors import FileError
from aqua_sensing.formats.bag.storage import BagTopic, last_of
from aqua_sensing.formats.reader import COUNTED_BYTES, Losses
from aqua_sensing.formats.sqlite_file import SqliteFile

_COUNTED_ROWS, _SAMPLED_ROWS = 10_000, 300


class SqliteBagFile:
    def __init__(self, path: Path) -> None:
        self._file = SqliteFile(path)
        self.cut = self._file.cut
        self._topics = self._file.query(
            "SELECT id, CAST(name AS TEXT), CAST(type AS TEXT) FROM topics"
        )

    def topics(self, *, thorough: bool) -> dict[str, BagTopic]:
        definitions = {}
        if "message_definitions" in self._file.tables():
            definitions = dict(
                self._file.query(
                    "SELECT topic_type, CAST(encoded_message_definition AS TEXT) "
                    "FROM message_definitions WHERE encoding = 'ros2msg'"
                )
            )
        counts, share = self._counts(thorough)
        return {
            str(name): BagTopic(
                str(kind), definitions.get(kind) or "", round(counts[key] / share), share < 1
            )
            for key, name, kind in self._topics
        }

    def _counts(self, thorough: bool) -> tuple[Counter[int], float]:
        """Messages by topic, and the share of the file that was counted."""
        last = self._file.last_row("messages")
        limit = max(last if thorough or last <= _COUNTED_ROWS else _SAMPLED_ROWS, 1)
        if not self._file.cut or limit < last:
            sql = f"SELECT topic_id, count(*) FROM messages WHERE rowid <= {limit} GROUP BY 1"
            with suppress(FileError):
                return Counter(dict(self._file.query(sql))), limit / max(last, limit)
        # Cut or damaged: only reading a row shows whether it is whole.
        counts: Counter[int] = Counter()
        read_bytes = 0
        for row, data, key in self._file.rows("messages", "data", "topic_id", Losses()):
            counts[key] += 1
            read_bytes += len(data)
            if not thorough and (read_bytes > COUNTED_BYTES or row >= limit):
                return counts, max(row, 1) / max(last, row, 1)
        return counts, 1.0

    def messages(self, topic: str, losses: Losses, start: int = 0) -> Iterator[tuple[int, bytes]]:
        keys = [str(key) for key, name, _ in self._topics if name == topic and isinstance(key, int)]
        where = f"topic_id IN ({', '.join(keys)})"
        stamp = "CAST(timestamp AS INTEGER)"
        for _, data, time_ns in self._file.rows("messages", "data", stamp, losses, start, where):
            yield time_ns or 0, data

    def last_message(self, topic: str) -> tuple[int, bytes] | None:
        end = self._file.last_row("messages")
        return last_of(lambda start: self.messages(topic, Losses(), start), end, 16)
