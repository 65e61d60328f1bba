"""Reads rows from an SQLite file that may be read-only, cut off or damaged."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from aqua_sensing.core.errors import FileError
from aqua_sensing.formats.polar import MAX_FRAME_BYTES
from aqua_sensing.formats.reader import Losses

SQLITE_MAGIC = b"SQLite format 3\0"
# Past this many unreadable rows in a run, ever longer stretches are jumped.
_PATIENCE = 200


class SqliteFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        log = path.with_name(path.name + "-wal")
        # Immutable leaves nothing beside the file, but would miss the rows of a killed writer.
        self._access = "mode=ro" if log.exists() and log.stat().st_size else "immutable=1"
        with path.open("rb") as file:
            header = file.read(100)
        page_bytes = max(int.from_bytes(header[16:18], "big"), 1)
        page_bytes = 65536 if page_bytes == 1 else page_bytes
        self.size = path.stat().st_size
        self._ends_mid_page = self.size % page_bytes > 0
        self.cut = self.size < int.from_bytes(header[28:32], "big") * page_bytes

    @contextmanager
    def _connect(self) -> Iterator[sqlite3.Connection]:
        try:
            uri = f"{self.path.resolve().as_uri()}?{self._access}"
            with closing(sqlite3.connect(uri, uri=True, check_same_thread=False)) as database:
                database.text_factory = lambda text: text.decode(errors="replace")
                # Without this, SQLite refuses a file that is shorter than its header says.
                database.execute("PRAGMA writable_schema=ON")
                yield database
        except (sqlite3.Error, UnicodeDecodeError) as error:
            raise FileError(self.path, f"is a damaged SQLite file ({error})") from None

    def query(self, sql: str) -> list[Any]:
        with self._connect() as database:
            return database.execute(sql).fetchall()

    def tables(self) -> set[str]:
        rows = self.query("SELECT lower(name) FROM sqlite_master WHERE type = 'table'")
        return {name for (name,) in rows}

    def last_row(self, table: str) -> int:
        with suppress(FileError):
            return int(self.query(f"SELECT max(rowid) FROM {table}")[0][0] or 0)
        # The end of the table is lost: search for the last row that can still be reached.
        reached, lost = 0, self.size
        while lost - reached > 1:
            middle = (reached + lost) // 2
            try:
                found = self.query(f"SELECT 1 FROM {table} WHERE rowid >= {middle} LIMIT 1")
            except FileError:
                found = []
            reached, lost = (middle, lost) if found else (reached, middle)
        return reached

    def rows(
        self, table: str, blob: str, columns: str, losses: Losses, start: int = 0, where: str = "1"
    ) -> Iterator[tuple[Any, ...]]:
        """Row number, `blob` and `columns` of every readable row from `start`, in order."""
        losses.cut |= self.cut
        sql = (
            f"SELECT rowid, CASE WHEN length({blob}) <= {MAX_FRAME_BYTES} THEN {blob} END, "
            f"{columns} FROM {table} WHERE rowid >= ? AND {where} ORDER BY rowid LIMIT 1"
        )
        held, failures = None, 0
        with self._connect() as database:
            database.execute(f"EXPLAIN {sql}", (0,))
            # One query a row: a cursor would lose a good row to the bad one after it.
            while start < 2**62:
                try:
                    row = database.execute(sql, (start,)).fetchone()
                except (sqlite3.DatabaseError, MemoryError):
                    failures += 1
                    start += 2 ** max(failures - _PATIENCE, 0)
                    continue
                if row is None:
                    break
                losses.add("its place in the database is damaged", min(failures, _PATIENCE))
                if held:
                    yield held
                start, failures = max(row[0], start) + 1, 0
                held = row if isinstance(row[1], bytes) else None
        if failures and not self.cut:
            losses.add("its place in the database is damaged")
        # SQLite fills the rest of a page that was cut with zeros.
        if held and not (self._ends_mid_page and held[1].endswith(bytes(16))):
            yield held
