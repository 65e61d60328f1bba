"""One recording's share of a batch: whether it is done already, and doing it on a worker."""

from __future__ import annotations

import hashlib
import json
import logging
import os
import threading
from collections.abc import Generator, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from aqua_sensing import __version__
from aqua_sensing.batching.kinds import JOBS, job_function
from aqua_sensing.core.errors import AquaError
from aqua_sensing.core.failures import describe
from aqua_sensing.report.folder import SUMMARY, remove_unfinished, written_files
from aqua_sensing.report.summary import Summary, plain, read_summary

STAMP = ".aqua-run.json"
STAMP_VERSION = 1
WORKER_DIED = "its worker died on every try; it may be short of memory"


@dataclass(frozen=True)
class Outcome:
    error: str = ""
    warnings: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class BatchRun:
    job: str
    source: Path
    out: Path
    options: Mapping[str, Any]
    fingerprint: str
    later_chapters: Sequence[Path] = ()

    def state(self) -> Literal["new", "finished", "outdated"]:
        if not (self.out / SUMMARY).is_file():
            return "new"
        stamp = self._stamp()
        inputs = stamp.get("inputs", {})
        same = stamp.get("fingerprint") == self.fingerprint and inputs == self._versions(inputs)
        return "finished" if same else "outdated"

    def size(self) -> int:
        parts = self.source, *self.later_chapters
        return sum(file.stat().st_size for part in parts for file in _files_in(part))

    def summary(self) -> Summary:
        return read_summary(self.out / SUMMARY)

    def warnings(self) -> list[str]:
        return list(self._stamp().get("warnings", []))

    def write_stamp(self, warnings: list[str], inputs: Iterable[str] = ()) -> None:
        """`inputs` are the files that the job read, which a survey may name anywhere."""
        stamp = {
            "format_version": STAMP_VERSION,
            "fingerprint": self.fingerprint,
            "inputs": self._versions(map(self._relative, inputs)),
            "warnings": warnings,
        }
        self.out.mkdir(parents=True, exist_ok=True)
        (self.out / STAMP).write_text(json.dumps(stamp))

    def _relative(self, path: str) -> str:
        """So that a season's folder can be moved. Windows has no path between two drives."""
        same_drive = Path(path).drive == self.source.drive
        return os.path.relpath(path, self.source.parent) if same_drive else path

    def _versions(self, inputs: Iterable[str]) -> dict[str, list[list[Any]]]:
        return {name: _sizes_and_dates(_files_in(self.source.parent / name)) for name in inputs}

    def _stamp(self) -> dict[str, Any]:
        try:
            return dict(json.loads((self.out / STAMP).read_bytes()))
        except (FileNotFoundError, ValueError, TypeError):
            return {}


Ended = Generator[tuple[BatchRun, Outcome], None, None]
"""Each run as it ends. Closing it stops the others."""


def fingerprint(job: str, parts: Sequence[Path], options: Mapping[str, Any], results: Path) -> str:
    """Changes with the software, the options, and the size or date of the source's files."""
    files = [file for part in parts for file in _files_in(part)]
    if JOBS[job].reads_subfolders:
        below = sorted(path for path in parts[0].rglob("*") if path.is_dir())
        below = [path for path in below if not path.is_relative_to(results)]
        files += [file for folder in below for file in _files_in(folder)]
    files += [value for value in options.values() if isinstance(value, Path)]
    if (settings := options.get("settings")) and Path(settings.detection.model).is_file():
        files.append(Path(settings.detection.model))
    named = {key: value for key, value in options.items() if not isinstance(value, Path)}
    text = json.dumps([__version__, job, plain(named), _sizes_and_dates(files)], sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()


def _sizes_and_dates(files: Iterable[Path]) -> list[list[Any]]:
    return [[path.name, path.stat().st_size, path.stat().st_mtime_ns] for path in files]


def _files_in(path: Path) -> list[Path]:
    """The file itself, or a folder's files apart from hidden ones and our results."""
    if not path.is_dir():
        return [path] if path.is_file() else []
    results = written_files(path) | written_files(path, "batch")
    files = (file for file in path.iterdir() if file.is_file() and file.name[0] != ".")
    return sorted(file for file in files if file.name not in results)


def perform(run: BatchRun) -> Outcome:
    """Never raises, and may be repeated after a worker has died at any point."""
    logger, caught = logging.getLogger("aqua_sensing"), _ThreadWarnings()
    logger.addHandler(caught)
    try:
        if (state := run.state()) == "finished":
            return Outcome(warnings=run.warnings())
        if state == "new":
            run.write_stamp([])
        remove_unfinished(run.out)
        source = [run.source, *run.later_chapters] if run.later_chapters else run.source
        summary = job_function(run.job)(source, run.out, overwrite=True, **run.options)
        run.write_stamp(caught.messages, summary["inputs"])
    except (AquaError, OSError) as error:
        return Outcome(describe(error), caught.messages)
    except Exception as error:
        return Outcome(f"unexpected {type(error).__name__}: {error}", caught.messages)
    finally:
        logger.removeHandler(caught)
    return Outcome(warnings=caught.messages)


class _ThreadWarnings(logging.Handler):
    """A cluster's worker may run several recordings at once, one to a thread."""

    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self._thread = threading.get_ident()
        self.messages: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        if record.thread == self._thread:
            self.messages.append(record.getMessage())
