"""One recording's share of a batch: whether it is done already, and doing it on a worker."""

from __future__ import annotations

import hashlib
import json
import logging
import threading
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from aqua_sensing import __version__
from aqua_sensing.batching.kinds import job_function
from aqua_sensing.core.errors import AquaError
from aqua_sensing.core.failures import describe
from aqua_sensing.report.folder import SUMMARY, remove_unfinished, written_files
from aqua_sensing.report.summary import Summary, plain

STAMP = ".aqua-run.json"
STAMP_VERSION = 1


@dataclass(frozen=True)
class Outcome:
    error: str = ""
    warnings: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Run:
    job: str
    source: Path
    out: Path
    options: Mapping[str, Any]
    fingerprint: str

    def state(self) -> Literal["new", "finished", "outdated"]:
        if not (self.out / SUMMARY).is_file():
            return "new"
        return "finished" if self._stamp().get("fingerprint") == self.fingerprint else "outdated"

    def summary(self) -> Summary:
        summary: Summary = json.loads((self.out / SUMMARY).read_bytes())
        return summary

    def warnings(self) -> list[str]:
        return list(self._stamp().get("warnings", []))

    def write_stamp(self, warnings: list[str]) -> None:
        stamp = {"format_version": STAMP_VERSION, "fingerprint": self.fingerprint}
        self.out.mkdir(parents=True, exist_ok=True)
        (self.out / STAMP).write_text(json.dumps({**stamp, "warnings": warnings}))

    def _stamp(self) -> dict[str, Any]:
        try:
            return dict(json.loads((self.out / STAMP).read_bytes()))
        except (FileNotFoundError, ValueError, TypeError):
            return {}


def fingerprint(job: str, source: Path, options: Mapping[str, Any]) -> str:
    """Changes with the software, the options, and the size or date of any file that is read."""
    files = [source] if source.is_file() else _files_in(source)
    files += [value for value in options.values() if isinstance(value, Path)]
    if (settings := options.get("settings")) and Path(settings.detection.model).is_file():
        files.append(Path(settings.detection.model))
    stats = [(path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in files]
    named = {key: value for key, value in options.items() if not isinstance(value, Path)}
    text = json.dumps([__version__, job, plain(named), stats], sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()


def _files_in(folder: Path) -> list[Path]:
    results = written_files(folder)
    paths = (path for path in folder.iterdir() if path.is_file() and path.name[0] != ".")
    return sorted(path for path in paths if path.name not in results)


def perform(run: Run) -> Outcome:
    """Never raises, and may be repeated after a worker has died at any point."""
    logger, caught = logging.getLogger("aqua_sensing"), _ThreadWarnings()
    logger.addHandler(caught)
    try:
        if (state := run.state()) == "finished":
            return Outcome(warnings=run.warnings())
        if state == "new":
            run.write_stamp([])
        remove_unfinished(run.out)
        job_function(run.job)(run.source, run.out, overwrite=True, **run.options)
        run.write_stamp(caught.messages)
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
