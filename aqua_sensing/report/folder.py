"""A folder of results that appears whole or not at all."""

from __future__ import annotations

import hashlib
import json
import os
import shutil
import tempfile
from collections.abc import Iterable, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from types import TracebackType
from typing import Any, Protocol, TextIO

from aqua_sensing.core.errors import FileError
from aqua_sensing.report.csv_table import CsvTable

SUMMARY = "summary.json"
REPORT = "report.html"
RESULTS = "results"
MANIFEST_VERSION = 1
_STAGING_PREFIX = ".unfinished-"
# Larger files are recordings and videos, whose size is enough to show a change.
_MOST_HASHED_BYTES = 20_000_000
_COPYING_SLACK_S = 60


class TextFiles(Protocol):
    """Where tables are written: a results folder, or one camera's part of it."""

    def table(self, name: str, header: Sequence[str]) -> CsvTable: ...

    def open_text(self, name: str) -> TextIO: ...


class ResultsFolder:
    """Collects files out of sight and moves them into `out` on `commit`, `summary.json` last.

    As a context manager it commits on success and aborts on any exception.
    `out` may hold other files, which are never touched. That includes our own files of
    another `kind`, so overwriting results cannot remove the survey that they came from.
    A file in the way of one of `names` is refused at once, and otherwise when it is written.
    Overwriting is refused if it would remove one of `inputs`, or a file that the user has edited.
    """

    def __init__(
        self,
        out: str | Path,
        *,
        overwrite: bool = False,
        kind: str = RESULTS,
        names: Sequence[str] = (),
        inputs: Iterable[str | Path] = (),
    ) -> None:
        self.out = Path(out)
        self._overwrite = overwrite
        self._kind = kind
        if self.out.exists() and not self.out.is_dir():
            raise FileError(out, "is a file, but the results need a folder")
        self._check_free([SUMMARY, REPORT] if kind == RESULTS else names)
        self.protect(inputs)
        self._check_unedited()
        self._made_out = not self.out.exists()
        self.out.mkdir(parents=True, exist_ok=True)
        self._staging = Path(tempfile.mkdtemp(prefix=_STAGING_PREFIX, dir=self.out))
        self.open_files = ExitStack()
        """Whatever is entered here is closed before a commit or an abort."""

    def protect(self, inputs: Iterable[str | Path]) -> None:
        """Refuse to go on if one of these is among the earlier results."""
        earlier = {(self.out / name).resolve() for name in written_files(self.out, self._kind)}
        for path in inputs if earlier else ():
            if Path(os.path.realpath(path)) in earlier:
                raise FileError(
                    path, "is an input, and --overwrite would remove it: choose another --out"
                )

    def path(self, name: str) -> Path:
        """Where to write the file that will become `out/name`."""
        self._check_free([name])
        staged = self._staging / name
        staged.parent.mkdir(parents=True, exist_ok=True)
        return staged

    def table(self, name: str, header: Sequence[str]) -> CsvTable:
        """Start a CSV file, which the folder closes."""
        return CsvTable(self.open_text(name), header)

    def open_text(self, name: str, buffering: int = -1) -> TextIO:
        """Start a file of lines, which the folder closes."""
        file = self.path(name).open("w", buffering, "utf-8", errors="replace", newline="")
        return self.open_files.enter_context(file)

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
        self._check_unedited()
        earlier = written_files(self.out, self._kind)
        manifest = self._staged_manifest(names, file_digests(self._staging, names))
        # From here on nothing needs disk space, and no summary stands beside a partial set.
        for name in sorted(earlier, key=_completeness, reverse=True):
            (self.out / name).unlink()
        manifest.replace(self.out / _manifest(self._kind))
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

    def _staged_manifest(self, names: Iterable[str], digests: dict[str, str]) -> Path:
        manifest = self._staging / _manifest(self._kind)
        content = {"format_version": MANIFEST_VERSION, "files": sorted(names), "digests": digests}
        manifest.write_text(json.dumps(content))
        return manifest

    def _check_unedited(self) -> None:
        for name in _edited_files(self.out, self._kind):
            raise FileError(
                self.out / name,
                "has been edited since it was written, so it will not be overwritten: move or "
                "delete it, or choose another --out",
            )

    def _check_free(self, names: Sequence[str]) -> None:
        earlier = written_files(self.out, self._kind)
        if earlier and not self._overwrite:
            raise FileError(
                self.out, "already holds results: choose another --out, or add --overwrite"
            )
        for name in names:
            if name not in earlier and (self.out / name).is_file():
                raise FileError(
                    self.out / name,
                    "is in the way and not ours to replace: move it, or choose another --out",
                )


def written_files(out: Path, kind: str = RESULTS) -> set[str]:
    """The files in `out` that a `ResultsFolder` wrote: the only ones that it may replace."""
    try:
        names = json.loads((out / _manifest(kind)).read_bytes())["files"]
        inside = out.resolve()
        return {
            name
            for name in names
            if (out / name).is_file() and (out / name).resolve().is_relative_to(inside)
        }
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        return set()


def _edited_files(out: Path, kind: str) -> list[str]:
    """Nobody's work is in a summary or a page, so those are not looked at."""
    if not (written := written_files(out, kind)):
        return []
    names, manifest = sorted(written - {SUMMARY, REPORT}), out / _manifest(kind)
    digests: Any = json.loads(manifest.read_bytes()).get("digests")
    if isinstance(digests, dict):
        now = file_digests(out, filter(digests.__contains__, names))
        return [name for name in now if now[name] != digests[name]]
    # Release 0.4.0 kept no digests, so only the dates can tell.
    last_written = [manifest, *(out / name for name in written & {SUMMARY})]
    finished_s = max(path.stat().st_mtime for path in last_written) + _COPYING_SLACK_S
    return [name for name in names if (out / name).stat().st_mtime > finished_s]


def file_digests(folder: Path, names: Iterable[str]) -> dict[str, str]:
    def digest(path: Path) -> str:
        size = path.stat().st_size
        hashed = path.read_bytes() if size <= _MOST_HASHED_BYTES else b""
        return f"{size}:{hashlib.sha256(hashed).hexdigest()[:16]}"

    return {name: digest(folder / name) for name in names}


def remove_unfinished(out: Path) -> None:
    """Clear away what a killed run has left. No other run may be writing to `out`."""
    for staging in out.glob(f"{_STAGING_PREFIX}*"):
        shutil.rmtree(staging, ignore_errors=True)


def _manifest(kind: str) -> str:
    return f".aqua-{kind}.json"


def _completeness(name: str) -> int:
    """Ranks the files by which a reader takes a folder to be finished."""
    return {REPORT: 1, SUMMARY: 2}.get(name, 0)
