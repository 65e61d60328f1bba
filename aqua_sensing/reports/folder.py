"""A folder of results that appears whole or not at all."""

from __future__ import annotations

import json
import os
import shutil
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from types import TracebackType

from aqua_sensing.core.errors import FileError
from aqua_sensing.reports.csv_table import CsvTable

SUMMARY = "summary.json"
REPORT = "report.html"
MANIFEST_VERSION = 1


class ResultsFolder:
    """Collects files out of sight and moves them into `out` on `commit`, `summary.json` last.

    As a context manager it commits on success and aborts on any exception.
    `out` may hold other files, which are never touched. That includes our own files of
    another `kind`, so overwriting results cannot remove the survey that they came from.
    """

    def __init__(self, out: str | Path, *, overwrite: bool = False, kind: str = "results") -> None:
        self.out = Path(out)
        self._overwrite = overwrite
        # Lists the files that we wrote, the only ones that `overwrite` may remove.
        self._manifest = f".aqua-{kind}.json"
        if self.out.exists() and not self.out.is_dir():
            raise FileError(out, "is a file, but the results need a folder")
        self._check_free([SUMMARY, REPORT] if kind == "results" else [])
        self._made_out = not self.out.exists()
        self.out.mkdir(parents=True, exist_ok=True)
        self._staging = Path(tempfile.mkdtemp(prefix=".unfinished-", dir=self.out))
        self.open_files = ExitStack()
        """Whatever is entered here is closed before a commit or an abort."""

    def path(self, name: str) -> Path:
        """Where to write the file that will become `out/name`."""
        self._check_free([name])
        staged = self._staging / name
        staged.parent.mkdir(parents=True, exist_ok=True)
        return staged

    def table(self, name: str, header: Sequence[str]) -> CsvTable:
        """Start a CSV file, which the folder closes."""
        table = CsvTable(self.path(name), header)
        self.open_files.callback(table.close)
        return table

    def write_text(self, name: str, text: str) -> None:
        # File names that are not valid Unicode can reach the text.
        self.path(name).write_text(text, encoding="utf-8", errors="replace")

    def commit(self) -> None:
        self.open_files.close()
        staged = [path for path in self._staging.rglob("*") if path.is_file()]
        names = sorted(path.relative_to(self._staging).as_posix() for path in staged)
        for path in staged:
            with path.open("rb+") as file:
                os.fsync(file.fileno())
        self._check_free(names)
        earlier = self._earlier_files()
        manifest = self._staging / self._manifest
        manifest.write_text(json.dumps({"format_version": MANIFEST_VERSION, "files": names}))
        # From here on nothing needs disk space, and no summary stands beside a partial set.
        for name in sorted(earlier, key=_completeness, reverse=True):
            (self.out / name).unlink()
        manifest.replace(self.out / self._manifest)
        for name in sorted(names, key=_completeness):
            (self.out / name).parent.mkdir(parents=True, exist_ok=True)
            (self._staging / name).replace(self.out / name)
        shutil.rmtree(self._staging)

    def abort(self) -> None:
        """Drop what was written. Harmless after a commit."""
        with suppress(Exception):
            self.open_files.close()
        shutil.rmtree(self._staging, ignore_errors=True)
        if self._made_out:
            with suppress(OSError):
                self.out.rmdir()

    def __enter__(self) -> ResultsFolder:
        return self

    def __exit__(
        self, raised: type[BaseException] | None, error: object, trace: TracebackType | None
    ) -> None:
        try:
            if raised is None:
                self.commit()
        finally:
            self.abort()

    def _earlier_files(self) -> set[str]:
        try:
            names = json.loads((self.out / self._manifest).read_bytes())["files"]
            inside = self.out.resolve()
            return {
                name
                for name in names
                if (path := self.out / name).is_file() and path.resolve().is_relative_to(inside)
            }
        except (FileNotFoundError, ValueError, KeyError, TypeError):
            return set()

    def _check_free(self, names: Sequence[str]) -> None:
        earlier = self._earlier_files()
        if earlier and not self._overwrite:
            raise FileError(
                self.out, "already holds results: choose another --out, or add --overwrite"
            )
        for name in names:
            if name not in earlier and (self.out / name).is_file():
                raise FileError(
                    self.out / name,
                    "is in the way and was not written by aqua: move it, or choose another --out",
                )


def _completeness(name: str) -> int:
    """Ranks the files by which a reader takes a folder to be finished."""
    return {REPORT: 1, SUMMARY: 2}.get(name, 0)
