"""The error that front ends show as one plain message."""

from __future__ import annotations

from pathlib import Path


class AquaError(Exception):
    """Something the user can put right. The message names the cause and the fix."""


class FileError(AquaError):
    """A fault in one file, named with its line where there is one."""

    def __init__(self, path: str | Path, cause: str, line: int | None = None) -> None:
        super().__init__(path, cause, line)
        self.path, self.cause, self.line = path, cause, line

    def __str__(self) -> str:
        place = self.path if self.line is None else f"{self.path}, line {self.line}"
        return f"{place}: {self.cause}"
