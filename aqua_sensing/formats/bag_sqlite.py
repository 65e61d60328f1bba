"""One `.db3` file of a ROS 2 bag."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from aqua_sensing.core.errors import FileError
from aqua_sensing.formats.bag_storage import Topic, last_of
from aqua_sensing.formats.reader import COUNTED_BYTES, Losses
from aqua_sensing.formats.sqlite_file import SqliteFile

_COUNTED_ROWS = 20_000


class SqliteBagFile:
    def __init__(self, path: Path) -> None:
        self._file = SqliteFile(path)
        self._topics = self._file.query(
            "SELECT id, CAST(name AS TEXT), CAST(type AS TEXT) FROM topics"
        )

    def topics(self, losses: Losses, *, thorough: bool) -> dict[str, Topic]:
        losses.cut |= self._file.cut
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
            str(name): Topic(
                str(kind), definitions.get(kind) or "", round(counts[key] / share), share < 1
            )
            for key, name, kind in self._topics
        }

    def _counts(self, thorough: bool) -> tuple[Counter[int], float]:
        """Messages by topic, and the share of the file that was counted."""
        last = self._file.last_row("messages")
        if last is not None and not self._file.cut:
            limit = max(last if thorough else _COUNTED_ROWS, 1)
            sql = f"SELECT topic_id, count(*) FROM messages WHERE rowid <= {limit} GROUP BY 1"
            try:
                return Counter(dict(self._file.query(sql))), limit / max(last, limit)
            except FileError:
                pass  # Damaged: count what can be read, row by row.
        counts: Counter[int] = Counter()
        read_bytes = 0
        rows = self._file.rows("messages", "data", "topic_id", Losses())
        for _, data, key in islice(rows, None if thorough else _COUNTED_ROWS):
            counts[key] += 1
            read_bytes += len(data)
            if read_bytes > COUNTED_BYTES and not thorough:
                break
        whole = next(rows, None) is None
        return counts, 1.0 if whole else read_bytes / self._file.size

    def messages(self, topic: str, losses: Losses, start: int = 0) -> Iterator[tuple[int, bytes]]:
        keys = [str(key) for key, name, _ in self._topics if name == topic and isinstance(key, int)]
        where = f"topic_id IN ({', '.join(keys)})"
        stamp = "CAST(timestamp AS INTEGER)"
        for _, data, time_ns in self._file.rows("messages", "data", stamp, losses, start, where):
            yield time_ns or 0, data

    def last_message(self, topic: str) -> tuple[int, bytes] | None:
        end = self._file.last_row("messages") or sum(
            found.count for found in self.topics(Losses(), thorough=False).values()
        )
        return last_of(lambda start: self.messages(topic, Losses(), start), end, 16)
