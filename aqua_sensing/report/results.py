"""What every job's results have in common: a folder, a summary and notes."""

from __future__ import annotations

import logging
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel

from aqua_sensing.report.folder import ResultsFolder
from aqua_sensing.report.running_folder import RunningFolder
from aqua_sensing.report.summary import Summary, write_summary

Results = TypeVar("Results", bound="JobResults")


class JobResults:
    """Collects a run from a command or from a ROS graph.

    Use it as a context manager, which leaves nothing behind if the run fails. The summary and the
    page are written inside `with self.folder:`, which commits. The folder of a `live` run grows in
    place; any other appears whole.
    """

    def __init__(
        self,
        job: str,
        out: str | Path,
        settings: BaseModel | Mapping[str, Any],
        *,
        inputs: Iterable[str | Path],
        model: Mapping[str, Any] | None,
        overwrite: bool = False,
        live: bool = False,
    ) -> None:
        self._job, self._resolved, self._inputs, self._model = job, settings, list(inputs), model
        kind = RunningFolder if live else ResultsFolder
        read = [*self._inputs, *([model["name"]] if model else [])]
        self.folder: ResultsFolder = kind(out, overwrite=overwrite, inputs=read)
        self.logged: set[str] = set()
        """The notes that the user has been warned of."""

    def __enter__(self: Results) -> Results:
        return self

    def __exit__(self, *raised: object) -> None:
        self.abort()

    def abort(self) -> None:
        """Leave nothing behind. Harmless after a commit."""
        self.folder.abort()

    def warn(self, notes: Iterable[str]) -> None:
        """Log each note once. Call it early for what is known before the long work."""
        for note in notes:
            if note not in self.logged:
                self.logged.add(note)
                logging.getLogger(__name__).warning("%s", note)

    def write_summary(self, frames: int, **results: Any) -> Summary:
        """Its `notes` are logged, unless the job is still `running` and they may yet change."""
        if not results.get("running"):
            self.warn(results.get("notes", ()))
        return write_summary(
            self.folder,
            self._job,
            frames=frames,
            inputs=self._inputs,
            model=self._model,
            settings=self._resolved,
            **results,
        )
