"""`tracks.csv` and `fish.csv`, for sonar tracks in metres and camera tracks in pixels."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import astuple, replace
from typing import Any, Literal

import numpy as np

from aqua_sensing.report.csv_table import CsvTable
from aqua_sensing.report.folder import TextFiles
from aqua_sensing.tracking.fish_table import FishRecord, FishTable
from aqua_sensing.tracking.targets import Followed

# The names of a box's leading columns.
_BOX = {"m": ("x_m", "y_m", "length_m"), "px": ("u_px", "v_px", "width_px", "height_px")}


class TrackTables:
    """A row for each fish in each frame, and one for each track once it has ended."""

    def __init__(
        self,
        files: TextFiles,
        unit: Literal["m", "px"],
        on_track: Callable[[FishRecord], None] | None = None,
        min_sightings: int = 1,
    ) -> None:
        self._min_sightings = min_sightings
        self._files, self._on_track = files, on_track
        self._box, self._speed = _BOX[unit], f"speed_{unit}_s"
        header = ["track_id", "first_frame", "last_frame", "start_s", "duration_s", "sightings"]
        header += [f"length_{unit}", self._speed, "heading_deg", *self._box[:2], "score"]
        self._track_rows = files.table("fish.csv", header)
        self._frame_rows: CsvTable | None = None
        self._extra: list[str] = []
        self._open_tracks = FishTable()
        self.tracks = 0
        """How many have ended."""

    def add(self, frame: int, time_s: float, fish: Followed, **extra: Any) -> None:
        """The first frame's `extra` names further columns. Those missing later are left blank."""
        if self._frame_rows is None:
            self._extra = list(extra)
            self._frame_rows = self._start_frame_rows()
        if len(fish):
            box, speeds = fish.boxes.xylwa.T[: len(self._box)], np.hypot(*fish.velocities.T)
            self._frame_rows.add_columns(
                frame,
                time_s,
                fish.ids,
                *box,
                speeds,
                fish.boxes.scores,
                *map(extra.get, self._extra),
            )
        self._write(self._open_tracks.add(frame, time_s, fish))

    def end_tracks(self) -> None:
        """Call between segments, since no track goes on into the next."""
        self._write(self._open_tracks.flush())

    def finish(self) -> None:
        self.end_tracks()
        self._frame_rows = self._frame_rows or self._start_frame_rows()

    def _start_frame_rows(self) -> CsvTable:
        header = ["frame", "time_s", "track_id", *self._box, self._speed, "score", *self._extra]
        return self._files.table("tracks.csv", header)

    def _write(self, records: list[FishRecord]) -> None:
        records = [record for record in records if record.sightings >= self._min_sightings]
        self.tracks += len(records)
        for record in records:
            rounded = replace(record, heading_deg=round(record.heading_deg, 1))
            self._track_rows.add_row(*astuple(rounded))
            if self._on_track:
                self._on_track(record)
