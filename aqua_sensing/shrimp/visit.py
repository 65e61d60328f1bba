"""One animal's stay in view: where it went, and the measurements taken on the way."""

from __future__ import annotations

import math
from collections import deque
from dataclasses import dataclass
from statistics import median

from aqua_sensing.cameras.types import CameraInfo
from aqua_sensing.shrimp.closeup import Closeup
from aqua_sensing.shrimp.straightening import is_curled, length_in_box
from aqua_sensing.shrimp.types import Box, GutReading, Shrimp

# A shift of this share of the length, or this turn, is a move and not the detector's jitter.
MOVED, TURNED_RAD = 0.12, 0.3
# A box is shrinking below this share of its greatest length, which is soon forgotten.
SHRUNK, HALF_LIFE_S = 0.85, 2.5
# Only the latest measurements are kept, since a dead animal may stay for days.
LENGTHS, LENGTH_EVERY_S = 60, 0.1
CLOSEUPS, CLOSEUP_EVERY_S, LATER_CLOSEUP_EVERY_S = 7, 0.3, 3.0


@dataclass(eq=False)
class Spot:
    """Where an animal has lain, and for how long."""

    box: Box
    since_s: float
    until_s: float


class Walk:
    """The path of an animal's whole box, since a cut-off one moves at half its speed."""

    def __init__(self, box: Box, time_s: float) -> None:
        self._mark, self._since_s = box, time_s
        self._px, self.speed_px_s = 0.0, math.nan

    def add(self, box: Box, time_s: float) -> None:
        step_px = math.dist(box[:2], self._mark[:2])
        if time_s > self._since_s:
            self.speed_px_s = (self._px + step_px) / (time_s - self._since_s)
        if step_px > MOVED * box[2]:
            self._mark, self._px = box, self._px + step_px


class Visit:
    def __init__(self, info: CameraInfo, box: Box, whole: bool) -> None:
        self.track_id = 0
        """0 until it is counted."""
        self.continues: Visit | None = None
        """The earlier visit that this one turned out to be part of."""
        self.first = self.last = info
        self.first_box = self.box = box
        self.began_whole = self.whole = whole
        self.sightings, self.total_score = 0, 0.0
        self.closeups: deque[Closeup] = deque(maxlen=CLOSEUPS)
        self.gut = GutReading()
        self._lengths: deque[float] = deque(maxlen=LENGTHS)
        self._outlined_px: list[float] = []
        self._length_s = self._closeup_s = -math.inf
        self._longest_px = box[2]
        self.spot, self.has_moved = Spot(box, info.time_s, info.time_s), False
        self._walk: Walk | None = None

    @property
    def size_px(self) -> float:
        """Its length by its boxes, or as much of it as has been seen."""
        return median(self._lengths) if self._lengths else self.box[2]

    @property
    def shrinking(self) -> bool:
        return self.box[2] < SHRUNK * self._longest_px

    def see(self, info: CameraInfo, box: Box, score: float, whole: bool) -> None:
        faded_px = self._longest_px * 0.5 ** ((info.time_s - self.last.time_s) / HALF_LIFE_S)
        self._longest_px = max(faded_px, box[2])
        self.last, self.box, self.whole = info, box, whole
        self.sightings += 1
        self.total_score += score
        if whole and info.time_s - self._length_s >= LENGTH_EVERY_S:
            self._length_s = info.time_s
            self._lengths.append(length_in_box(box))
            if not self.closeups:
                self.gut = GutReading(doubt="curled" if is_curled(box) else "overlapped")
        if whole:
            self._walk = self._walk or Walk(box, info.time_s)
            self._walk.add(box, info.time_s)
        if not self.lies_at(self.spot):
            self.has_moved = True
            self.spot = Spot(box, info.time_s, info.time_s)
        self.spot.until_s = info.time_s

    def lies_at(self, spot: Spot) -> bool:
        box, there = self.box, spot.box
        turned = self.whole and abs(math.sin(box[4] - there[4])) > TURNED_RAD
        shift = math.dist(box[:2], there[:2])
        return not turned and shift <= MOVED * max(box[2], there[2], 5 * box[3])

    def wants_closeup(self) -> bool:
        every_s = CLOSEUP_EVERY_S if len(self.closeups) < CLOSEUPS else LATER_CLOSEUP_EVERY_S
        due = self.last.time_s - self._closeup_s >= every_s
        return due and self.whole and not is_curled(self.box)

    def add_closeup(self, closeup: Closeup) -> None:
        self._closeup_s = self.last.time_s
        self.closeups.append(closeup)
        if outlined := [
            (view.length_px, view.width_px) for view in self.closeups if not view.faint
        ]:
            self._outlined_px = list(map(median, zip(*outlined, strict=True)))

    def describe(self, motionless_s: float) -> Shrimp:
        still_s = self.last.time_s - self.spot.since_s
        length, width = self._outlined_px or (self.size_px if self._lengths else math.nan, math.nan)
        speed = self._walk.speed_px_s * self.has_moved if self._walk else math.nan
        motionless = still_s >= motionless_s
        return Shrimp(
            self.track_id,
            self.first,
            self.last,
            length,
            width,
            speed,
            still_s,
            motionless,
            self.gut,
        )
