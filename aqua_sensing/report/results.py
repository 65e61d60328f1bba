"""What the collector of every streaming job has in common."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from aqua_sensing.report.folder import ResultsFolder
from aqua_sensing.report.summary import Summary, write_summary


class JobResults:
    """Collects a run from a command or from a ROS graph, in a folder that appears whole.

    A subclass's `finish` writes inside `with self.folder:`, which commits. Its caller ends with
    `abort` whatever happened.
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
    ) -> None:
        self._job, self._resolved, self._inputs, self._model = job, settings, list(inputs), model
        self.folder = ResultsFolder(out, overwrite=overwrite)

    def abort(self) -> None:
        """Leave nothing behind. Harmless after `finish`."""
        self.folder.abort()

    def write_summary(self, frames: int, **results: Any) -> Summary:
        return write_summary(
            self.folder,
            self._job,
            frames=frames,
            inputs=self._inputs,
            model=self._model,
            settings=self._resolved,
            **results,
        )
