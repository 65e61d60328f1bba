"""A row for each fish that was followed, given as it leaves."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from aqua_sensing.core.arrays import Flags
from aqua_sensing.tracking.counting import FORGET_S
from aqua_sensing.tracking.targets import Followed

FIRST_FRAME, START_S, LAST_FRAME, END_S, SIGHTINGS = range(5)
COLUMNS = 12
BATCH_FRAMES = 50


@dataclass(frozen=True)
class FishRecord:
    """One track, in the boxes' unit. A fish that leaves and returns has a record for each visit."""

    track_id: int
    first_frame: int
    last_frame: int
    start_s: float
    duration_s: float
    sightings: int
    length: float
    speed: float
    """The mean along its path, over the ground."""
    heading_deg: float
    """Of its mean velocity, from +x to +y."""
    x: float
    y: float
    score: float


class FishTable:
    """Keeps only the sums of the fish still about, so its memory does not grow."""

    def __init__(self) -> None:
        self._ids = np.zeros(0, np.int64)
        self._sums = np.zeros((0, COLUMNS))
        self._waiting: list[tuple[int, float, Followed]] = []

    def add(self, frame: int, time_s: float, fish: Followed) -> list[FishRecord]:
        """Returns the fish that have been gone for long enough."""
        self._waiting.append((frame, time_s, fish))
        if len(self._waiting) < BATCH_FRAMES:
            return []
        self._add_waiting()
        return self._remove(np.abs(time_s - self._sums[:, END_S]) > FORGET_S)

    def flush(self) -> list[FishRecord]:
        if self._waiting:
            self._add_waiting()
        return self._remove(np.ones(len(self._ids), bool))

    def _add_waiting(self) -> None:
        frames, times_s, fish = zip(*self._waiting, strict=True)
        self._waiting = []
        when = np.repeat(np.column_stack([frames, times_s]), [len(each) for each in fish], axis=0)
        xylwa = np.concatenate([each.boxes.xylwa for each in fish])
        velocity = np.concatenate([each.velocities for each in fish])
        scores = np.concatenate([each.boxes.scores for each in fish])
        seen = np.concatenate([each.observed for each in fish])
        length, speed = xylwa[:, 2:4].max(axis=1), np.hypot(*velocity.T)
        rows = np.column_stack([when, when, seen, length, speed, velocity, xylwa[:, :2], scores])
        rows = np.vstack([self._sums, rows[seen]])
        ids = np.concatenate([self._ids, np.concatenate([each.ids for each in fish])[seen]])
        if not len(ids):
            return
        order = ids.argsort(kind="stable")
        rows = rows[order]
        self._ids, first = np.unique(ids[order], return_index=True)
        self._sums = np.add.reduceat(rows, first)
        self._sums[:, :LAST_FRAME] = rows[first, :LAST_FRAME]
        last = np.append(first[1:], len(ids)) - 1
        self._sums[:, LAST_FRAME:SIGHTINGS] = rows[last, LAST_FRAME:SIGHTINGS]

    def _remove(self, gone: Flags) -> list[FishRecord]:
        records = []
        for track, sums in zip(self._ids[gone].tolist(), self._sums[gone].tolist(), strict=True):
            first, start_s, last, end_s, count, *totals = sums
            length, speed, forward, left, x, y, score = (total / count for total in totals)
            heading_deg = math.degrees(math.atan2(left, forward))
            records.append(
                FishRecord(
                    track, int(first), int(last), start_s, end_s - start_s, int(count),
                    length, speed, heading_deg, x, y, score,
                )
            )  # fmt: skip
        self._ids, self._sums = self._ids[~gone], self._sums[~gone]
        return records
