"""Turns tracks into individuals. Animals come and go at the picture's edges, so a track that
starts in the middle is most likely an animal that was lost there."""

from __future__ import annotations

import math

from aqua_sensing.core.arrays import Flags, Ints
from aqua_sensing.core.camera import CameraInfo
from aqua_sensing.core.detections import Boxes
from aqua_sensing.settings.tracking import TrackingSettings
from aqua_sensing.shrimp.visit import Visit

# How long a track must last to be counted: at an edge, and where no animal should appear.
ARRIVAL_S, APPARITION_S = 0.13, 1.0
LEAST_MEAN_SCORE = 0.45
# Pictures this far apart cannot confirm one another.
SPARSE_S = 1.0
# How long a lost animal is waited for: one that was wholly in view, and one at an edge.
HIDDEN_S, AT_EDGE_S = 8.0, 3.0
# Where it is looked for, in its lengths: at once, further each second, and at most.
REACH, REACH_PER_S, FARTHEST = 0.6, 1.5, 2.5


class Register:
    def __init__(self, settings: TrackingSettings) -> None:
        self.counted = 0
        self._settings = settings
        self.reset()

    def reset(self) -> None:
        self._by_track: dict[int, Visit] = {}
        self._present: list[Visit] = []
        self._start_s = self._time_s = math.nan
        self._frames = 0

    def update(self, info: CameraInfo, boxes: Boxes, ids: Ints, whole: Flags) -> list[Visit]:
        """The visit of each box, whether counted yet or not."""
        sparse = info.time_s - self._time_s >= SPARSE_S
        self._start_s = self._start_s if self._frames else info.time_s
        self._time_s, self._frames = info.time_s, self._frames + 1
        visits = []
        rows = zip(ids.tolist(), boxes.xylwa, boxes.scores.tolist(), whole.tolist(), strict=True)
        for track, box, score, inside in rows:
            if track not in self._by_track:
                self._by_track[track] = Visit(info, box, inside)
            visits.append(self._by_track[track])
            visits[-1].see(info, box, score, inside)
        for visit in self._by_track.values():
            if not visit.track_id and (sparse or visit.sightings >= self._settings.min_sightings):
                self._settle(visit, at_once=sparse)
        # An animal's old track is dropped, lest the tracker revive it beside the new one.
        rejoined = [visit.continues for visit in self._by_track.values() if visit.continues]
        self._by_track = {
            track: visit.continues or visit
            for track, visit in self._by_track.items()
            if self._is_awaited(visit) and visit not in rejoined
        }
        return visits

    def departed(self) -> list[Visit]:
        """The counted animals that are no longer waited for."""
        gone = [visit for visit in self._present if not self._is_awaited(visit)]
        self._present = [visit for visit in self._present if visit not in gone]
        return gone

    def close(self) -> list[Visit]:
        """All that are still here. Too few frames to confirm anything count as they are."""
        if self._frames < self._settings.min_sightings:
            for visit in self._by_track.values():
                if not visit.track_id:
                    self._settle(visit, at_once=True)
        present = self._present
        self.reset()
        return present

    def _settle(self, visit: Visit, *, at_once: bool) -> None:
        if visit.total_score < LEAST_MEAN_SCORE * visit.sightings:
            return
        distances = ((_distance(lost, visit), lost) for lost in self._present)
        distance, lost = min(distances, key=lambda pair: pair[0], default=(math.inf, visit))
        if distance <= 1:
            lost.see(visit.last, visit.box, visit.total_score / visit.sightings, visit.whole)
            visit.continues = lost
            return
        unexplained = visit.began_whole and visit.first.time_s > self._start_s + ARRIVAL_S
        if at_once or visit.last.time_s - visit.first.time_s >= (
            APPARITION_S if unexplained else ARRIVAL_S
        ):
            self.counted += 1
            visit.track_id = self.counted
            self._present.append(visit)

    def _is_awaited(self, visit: Visit) -> bool:
        patience_s = HIDDEN_S if visit.whole else AT_EDGE_S
        waited_s = self._time_s - visit.last.time_s
        return waited_s <= (patience_s if visit.track_id else self._settings.max_gap_s)


def _distance(lost: Visit, found: Visit) -> float:
    """As a share of how far the lost animal could have got."""
    gap_s = found.first.time_s - lost.last.time_s
    if gap_s <= 0:
        return math.inf
    lengths = math.dist(lost.box[:2], found.first_box[:2]) / max(
        lost.size_px, found.size_px, 4 * lost.box[3]
    )
    if lost.whole and found.began_whole:
        return lengths / min(REACH + REACH_PER_S * gap_s, FARTHEST)
    if lost.whole or found.began_whole:
        return lengths / min(REACH + REACH_PER_S * gap_s, 1.0)
    return lengths / (REACH / 2)
