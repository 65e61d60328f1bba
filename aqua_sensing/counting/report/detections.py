"""`detections.csv`: everything that the detector found, with the clutter filter's verdict."""

from __future__ import annotations

import numpy as np

from aqua_sensing.core.tracks import Tracks, Verdict
from aqua_sensing.report.folder import ResultsFolder

_HEADER = (
    *("frame", "time_s", "track_id", "x_m", "y_m", "length_m", "width_m", "angle_deg"),
    *("score", "verdict"),
)
_VERDICT_NAMES = {int(verdict): verdict.name.lower() for verdict in Verdict}


class DetectionsCsv:
    def __init__(self, folder: ResultsFolder) -> None:
        self._table = folder.table("detections.csv", _HEADER)

    def add(self, tracks: Tracks, time_s: float) -> None:
        seen = tracks[tracks.observed]
        *place_and_size, angle = seen.boxes.xylwa.T
        verdicts = [_VERDICT_NAMES[verdict] for verdict in seen.verdicts.tolist()]
        self._table.add_columns(
            *(seen.info.sequence, time_s, seen.ids, *place_and_size),
            *(np.degrees(angle).round(1), seen.boxes.scores, verdicts),
        )
