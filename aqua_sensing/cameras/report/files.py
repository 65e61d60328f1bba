"""The files of a camera job: tables that all cameras share, and files that each has to itself."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import TextIO

from aqua_sensing.core.names import unused
from aqua_sensing.report.csv_table import CsvTable
from aqua_sensing.report.folder import ResultsFolder
from aqua_sensing.report.running_folder import RunningFolder
from aqua_sensing.report.video import VIDEO, VideoWriter


class CameraFiles:
    """One camera's part of the results. Its rows begin with its name."""

    def __init__(
        self, folder: ResultsFolder, camera: str, tables: dict[str, CsvTable], prefix: str
    ) -> None:
        self._folder, self._camera, self._tables, self._prefix = folder, camera, tables, prefix

    def table(self, name: str, header: Sequence[str]) -> CsvTable:
        if name not in self._tables:
            self._tables[name] = self._folder.table(name, ["camera", *header])
        return self._tables[name].starting_with(self._camera)

    def open_text(self, name: str) -> TextIO:
        return self._folder.open_text(self._prefix + name)

    def video(self) -> VideoWriter:
        growing = isinstance(self._folder, RunningFolder)
        writer = VideoWriter(self._folder.path(self._prefix + VIDEO), growing=growing)
        self._folder.open_files.callback(writer.close)
        return writer


def camera_files(folder: ResultsFolder, cameras: Sequence[str]) -> dict[str, CameraFiles]:
    """With several cameras, each one's own files begin with its name."""
    tables: dict[str, CsvTable] = {}
    used: set[str] = set()
    prefixes = (unused(re.sub(r"[^\w-]", "_", name)[:40], used) + "." for name in cameras)
    return {
        name: CameraFiles(folder, name, tables, prefix if len(cameras) > 1 else "")
        for name, prefix in zip(cameras, prefixes, strict=True)
    }
