"""The tables of a sonar run: a row per fish and frame, per fish, and per detection."""

from __future__ import annotations

from typing import Any

import numpy as np

from aqua_sensing.core.tracks import Tracks, Verdict
from aqua_sensing.counting.report.lengths import LengthDistribution
from aqua_sensing.report.csv_table import CsvTable
from aqua_sensing.report.folder import ResultsFolder
from aqua_sensing.tracking.fish_table import FishRecord, FishTable

_VERDICT_NAMES = {int(verdict): verdict.name.lower() for verdict in Verdict}


class TracksCsv:
    """`tracks.csv`. Pixel columns are added if the first frame came from a video or image."""

    HEADER = ("frame", "time_s", "track_id", "x_m", "y_m", "length_m", "speed_m_s", "score")

    def __init__(self, folder: ResultsFolder) -> None:
        self._folder = folder
        self._table: CsvTable | None = None
        self._pixels = False

    def add(self, fish: Tracks, time_s: float) -> None:
        picture = fish.info.geometry.picture
        table = self._table or self._start(pixels=picture is not None)
        if not len(fish):
            return
        x_m, y_m, length_m = fish.boxes.xylwa.T[:3]
        place: Any = ()
        if self._pixels:
            place = np.round(picture.to_pixels(x_m, y_m), 1) if picture else (None, None)
        speeds = np.hypot(*fish.velocities.T)
        scores = fish.boxes.scores
        table.add_columns(
            fish.info.sequence, time_s, fish.ids, x_m, y_m, length_m, speeds, scores, *place
        )

    def finish(self) -> None:
        if self._table is None:
            self._start(pixels=False)

    def _start(self, *, pixels: bool) -> CsvTable:
        self._pixels = pixels
        self._table = self._folder.table("tracks.csv", self.HEADER + ("u_px", "v_px") * pixels)
        return self._table


class FishCsv:
    """`fish.csv`, a row per track, and the lengths and speeds over all of them."""

    HEADER = (
        *("track_id", "first_frame", "last_frame", "start_s", "duration_s", "sightings"),
        *("length_m", "speed_m_s", "heading_deg", "x_m", "y_m", "score"),
    )

    def __init__(self, folder: ResultsFolder) -> None:
        self._table = folder.table("fish.csv", self.HEADER)
        self._following = FishTable()
        self._segment: int | None = None
        self.lengths = LengthDistribution()
        self.tracks = 0
        self._sightings = 0
        self._speed_sum = 0.0

    def add(self, fish: Tracks, time_s: float) -> None:
        if fish.info.segment != self._segment:
            self._segment = fish.info.segment
            self.finish()
        self._write(self._following.add(fish.info.sequence, time_s, fish))

    def finish(self) -> None:
        self._write(self._following.flush())

    @property
    def mean_speed_m_s(self) -> float | None:
        return round(self._speed_sum / self._sightings, 4) if self._sightings else None

    def _write(self, records: list[FishRecord]) -> None:
        for fish in records:
            self._table.add_row(
                *(fish.track_id, fish.first_frame, fish.last_frame, fish.start_s, fish.duration_s),
                *(fish.sightings, fish.length, fish.speed, round(fish.heading_deg, 1)),
                *(fish.x, fish.y, fish.score),
            )
            self.lengths.add(fish.length, fish.sightings)
            self.tracks += 1
            self._sightings += fish.sightings
            self._speed_sum += fish.speed * fish.sightings


class DetectionsCsv:
    """`detections.csv`: everything that the detector found, with the clutter filter's verdict."""

    HEADER = (
        *("frame", "time_s", "track_id", "x_m", "y_m", "length_m", "width_m", "angle_deg"),
        *("score", "verdict"),
    )

    def __init__(self, folder: ResultsFolder) -> None:
        self._table = folder.table("detections.csv", self.HEADER)

    def add(self, tracks: Tracks, time_s: float) -> None:
        seen = tracks[tracks.observed]
        *place_and_size, angle = seen.boxes.xylwa.T
        verdicts = [_VERDICT_NAMES[verdict] for verdict in seen.verdicts.tolist()]
        self._table.add_columns(
            *(seen.info.sequence, time_s, seen.ids, *place_and_size),
            *(np.degrees(angle).round(1), seen.boxes.scores, verdicts),
        )
