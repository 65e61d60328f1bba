"""A folder of results that grows in place, for a run that may last days and end in a power cut."""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path
from typing import TextIO

from aqua_sensing.report.folder import SUMMARY, ResultsFolder, file_digests, written_files


class RunningFolder(ResultsFolder):
    """Rows reach their files whole and at once. Other files are replaced in one step.

    Results that it overwrites are put back if the run fails before its first summary.
    """

    def __init__(
        self, out: str | Path, *, overwrite: bool = False, inputs: Iterable[str | Path] = ()
    ) -> None:
        super().__init__(out, overwrite=overwrite, inputs=inputs)
        self._earlier = written_files(self.out)
        self._names: set[str] = set()
        self._overwrite = True
        for name in self._earlier:
            (self._staging / name).parent.mkdir(parents=True, exist_ok=True)
            (self.out / name).replace(self._staging / name)

    def path(self, name: str) -> Path:
        if name not in self._names:
            self._check_free([name])
            self._names.add(name)
            self._write_manifest(self._names)
        (self.out / name).parent.mkdir(parents=True, exist_ok=True)
        return self.out / name

    def open_text(self, name: str, buffering: int = 1) -> TextIO:
        return super().open_text(name, buffering)

    def write_text(self, name: str, text: str) -> None:
        target, draft = self.path(name), self._staging / ".draft"
        draft.write_text(text, encoding="utf-8", errors="replace")
        for path in (draft, *(self.out / name for name in self._names if name != target.name)):
            if path.exists():
                with path.open("rb+") as file:
                    os.fsync(file.fileno())
        draft.replace(target)

    def commit(self) -> None:
        self.open_files.close()
        self._write_manifest(self._names, finished=True)

    def abort(self) -> None:
        """Keeps whatever has a summary."""
        if not (self.out / SUMMARY).exists() and self._staging.exists():
            self.open_files.close()
            for name in self._names:
                (self.out / name).unlink(missing_ok=True)
            for name in self._earlier:
                (self._staging / name).replace(self.out / name)
            self._write_manifest(self._earlier, finished=True)
        super().abort()

    def _write_manifest(self, names: set[str], *, finished: bool = False) -> None:
        """Files that still grow have no digest."""
        settled = [name for name in names if finished and (self.out / name).is_file()]
        staged = self._staged_manifest(names, file_digests(self.out, settled))
        staged.replace(self.out / staged.name)
        if not names:
            (self.out / staged.name).unlink()
