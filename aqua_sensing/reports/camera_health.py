"""When each camera could see: `health.csv`, and what the summary and the page say of it."""

from __future__ import annotations

from collections import Counter, defaultdict
from typing import Any

from aqua_sensing.core.camera import CameraInfo, Health
from aqua_sensing.reports.folder import ResultsFolder
from aqua_sensing.reports.page import Page

HEADER = ("camera", "health", "first_frame", "last_frame", "start_s", "end_s", "start", "end")


def local_time(info: CameraInfo) -> str | None:
    """For a table's cell. None for a recording without a date."""
    return info.when.isoformat(timespec="seconds") if info.when else None


class HealthLog:
    """Writes a row for each spell of one health, once it has ended."""

    def __init__(self, folder: ResultsFolder) -> None:
        self.frames = 0
        self._rows = folder.table("health.csv", HEADER)
        self._counts: defaultdict[str, Counter[Health]] = defaultdict(Counter)
        self._spells: dict[str, tuple[CameraInfo, CameraInfo]] = {}

    def add(self, info: CameraInfo) -> None:
        first, last = self._spells.get(info.camera, (info, info))
        if info.segment != first.segment:
            self._write(first, last)
            first = info
        self._spells[info.camera] = first, info
        self._counts[info.camera][info.health] += 1
        self.frames += 1

    def finish(self) -> None:
        for spell in self._spells.values():
            self._write(*spell)

    def usable(self, camera: str | None = None) -> int:
        """How many frames were `OK`, of one camera or of all."""
        return sum(own[Health.OK] for name, own in self._counts.items() if camera in (None, name))

    def summary(self) -> dict[str, Any]:
        """For each camera, its commonest `status` and its number of frames of each health."""
        return {
            name: {
                "status": max(Health, key=own.__getitem__).name.lower(),
                "frames": {health.name.lower(): own[health] for health in Health},
            }
            for name, own in self._counts.items()
        }

    def notes(self) -> list[str]:
        return [
            f"Camera {name} was {health.name.lower()} in {own[health]:,} of {own.total():,} "
            "frames. Those are left out, not counted as empty."
            for name, own in self._counts.items()
            for health in Health
            if health and own[health]
        ]

    def show(self, page: Page) -> None:
        """Add a section on the cameras' health."""

    def _write(self, first: CameraInfo, last: CameraInfo) -> None:
        self._rows.add_row(
            *(first.camera, first.health.name.lower(), first.sequence, last.sequence),
            *(first.time_s, last.time_s, local_time(first), local_time(last)),
        )
