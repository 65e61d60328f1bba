"""`counts.csv`: fish per frame as counted by other software, or by eye."""

from __future__ import annotations

import itertools
import math
from pathlib import Path

import numpy as np

from aqua_sensing.core.context import FrameInfo
from aqua_sensing.core.errors import FileError
from aqua_sensing.core.geometry import FanGeometry
from aqua_sensing.formats.reader import ASSUMED_FPS
from aqua_sensing.formats.tables import read_table
from aqua_sensing.survey.tiers import placements
from aqua_sensing.survey.water import Water

MAX_COUNT = 100_000


def read_counts(path: Path, water: Water) -> list[tuple[FrameInfo, float]]:
    sonar = water.site.sonar
    near_m = sonar.near_m or 0.0
    if sonar.range_m is None or sonar.fov_deg is None or sonar.range_m <= near_m:
        raise FileError(path, "needs sonar.range_m (beyond near_m) and sonar.fov_deg in site.yaml")
    edges = np.array([0.5, -0.5]) * math.radians(sonar.fov_deg)
    fan = FanGeometry(edges, near_m, sonar.range_m - near_m, 1)

    rows = read_table(path, {"depth_m": float, "count": float}, {"station": str, "sweep": int})
    if not rows:
        raise FileError(path, "lists no count")
    runs = itertools.groupby(rows, lambda row: (row["station"], row["sweep"], row["depth_m"]))
    visits = [list(run) for _, run in runs]
    places = placements(path, [visit[0] for visit in visits], water)
    frames: list[tuple[FrameInfo, float]] = []
    for segment, (visit, placement) in enumerate(zip(visits, places, strict=True)):
        for row in visit:
            if not 0 <= row["count"] <= MAX_COUNT:
                raise FileError(path, f"count is {row['count']:g}, not 0 to {MAX_COUNT}", row.line)
            # Only the interval depends on the rate, and a lower one would narrow it.
            time_s = len(frames) / (sonar.fps or ASSUMED_FPS)
            info = FrameInfo(
                time_s, fan, placement=placement, sequence=len(frames), segment=segment
            )
            frames.append((info, row["count"]))
    return frames
