"""The `.oculus` log of Oculus ViewPoint: an SQLite file with one network message a row."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from aqua_sensing.core.errors import FileError
from aqua_sensing.formats.oculus.file import OculusFile, Stored
from aqua_sensing.formats.oculus.log import inflate
from aqua_sensing.formats.oculus.protocol import MAGIC
from aqua_sensing.formats.reader import Losses
from aqua_sensing.formats.sqlite_file import SQLITE_MAGIC, SqliteFile

# Rows this long are pings; shorter ones without the magic are settings or other sensors.
_PING_BYTES = 2048
_ZLIB_START = b"\x78"


class OculusDatabase(OculusFile):
    format = "oculus-sqlite"

    @classmethod
    def recognises(cls, path: Path, head: bytes) -> bool:
        return head.startswith(SQLITE_MAGIC) and "data" in SqliteFile(path).tables()

    @cached_property
    def _file(self) -> SqliteFile:
        return SqliteFile(self.path)

    @cached_property
    def _columns(self) -> tuple[str, str]:
        """The payload's column, and those of the stamp and the source."""
        names = [str(row[1]).lower() for row in self._file.query("PRAGMA table_info(data)")]
        wanted = ["payload", "timestamp", "datasourceid"]
        if not set(wanted) <= set(names):
            # The names are known from one writer only; the order also from a reader.
            if len(names) != 6:
                raise FileError(self.path, "is an SQLite file, but not an Oculus log")
            wanted = [names[5], names[1], names[3]]
        payload, stamp, source = ('"' + name.replace('"', '""') + '"' for name in wanted)
        return payload, f"CAST({stamp} AS REAL), {source}"

    def _end(self) -> int:
        return self._file.last_row("data") + 1

    def _messages(self, start: int, losses: Losses, *, heads_only: bool) -> Iterator[Stored]:
        chosen = self.topic
        for row, payload, stamp, source in self._file.rows("data", *self._columns, losses, start):
            with losses.skipping():
                compressed = payload[:2] != MAGIC and payload[4:5] == _ZLIB_START
                message = inflate(payload) if compressed else payload
                if message.startswith(MAGIC):
                    chosen = chosen or str(source)
                    if str(source) != chosen and not self.topic:
                        self._note(
                            f"The log holds several sonars, and source {chosen} is used. "
                            f"For source {source}, give --topic {source}."
                        )
                elif len(message) < _PING_BYTES:
                    continue
                if str(source) == chosen:
                    yield Stored(row, stamp or 0.0, message)
