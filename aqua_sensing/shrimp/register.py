"""Turns tracks into individuals. Animals come and go at the picture's edges, so a track that
starts in the middle is most likely an animal that was lost there."""

from __future__ import annotations

import math

from aqua_sensing.cameras.types import CameraInfo
from aqua_sensing.core.arrays import Flags, Ints
from aqua_sensing.core.detections import Boxes
from aqua_sensing.shrimp.types import Box
from aqua_sensing.shrimp.visit import Spot, Visit
from aqua_sensing.tracking.engine import GRACE_FRAMES
from aqua_sensing.tracking.settings import TrackingSettings

# How long a track must last to count as an animal: if it comes in head first, if it comes in
# sideways, and if it starts away from the edges.
ARRIVAL_S, SIDEWAYS_ARRIVAL_S, MID_TRAY_START_S = 0.13, 0.3, 0.8
# The mean score that a track needs. Litter and the tray's rim score weakly and never move.
LEAST_SCORE, LEAST_SCORE_UNMOVED = 0.4, 0.48
# Two whole boxes whose lengths differ by this factor are not of one animal.
LENGTH_RATIO = 1.5
# A box at an edge that is fewer widths long than this holds only a head or a tail.
STUB_ASPECT = 4.5
# Pictures this far apart cannot confirm one another.
SPARSE_S = 1.0
# Over longer gaps the tracker would give the id of an animal that left to the next one to arrive.
BRIDGED_GAP_S = 0.3
# How long an animal that has not walked out of view is waited for.
HIDDEN_S = 8.0
# How long an animal must lie still for its spot to be remembered, and how long the spot is kept
# while another animal covers it.
SETTLED_S, COVERED_S = 1.0, 4.0
# How far a lost animal is looked for, in body lengths: at first, more each second, and at most.
REACH, REACH_PER_S, FARTHEST = 0.4, 1.5, 2.5


class VisitRegister:
    def __init__(self, settings: TrackingSettings) -> None:
        self.counted = 0
        self._settings = settings
        self.reset()

    def reset(self) -> None:
        self._by_track: dict[int, Visit] = {}
        self._present: list[Visit] = []
        self._spots: list[Spot] = []
        self._start_s = self._time_s = math.nan
        self._frames = self._sequence = 0

    def update(self, info: CameraInfo, boxes: Boxes, ids: Ints, whole: Flags) -> list[Visit]:
        """The visit of each box, whether counted yet or not."""
        sparse = info.time_s - self._time_s >= SPARSE_S
        self._start_s = self._start_s if self._frames else info.time_s
        self._time_s, self._frames = info.time_s, self._frames + 1
        self._sequence, visits = info.sequence, []
        rows = zip(
            ids.tolist(), boxes.xylwa.tolist(), boxes.scores.tolist(), whole.tolist(), strict=True
        )
        for track, box, score, inside in rows:
            if track not in self._by_track:
                self._by_track[track] = Visit(info, box, inside)
            visits.append(self._by_track[track])
            visits[-1].see(info, box, score, inside)
        for visit in self._by_track.values():
            if not visit.track_id and (sparse or visit.sightings >= self._settings.min_sightings):
                self._count_or_rejoin(visit, at_once=sparse)
        # An animal's old track is dropped, so that the tracker cannot revive it beside the new one.
        rejoined = [visit.continues for visit in self._by_track.values() if visit.continues]
        self._by_track = {
            track: visit.continues or visit
            for track, visit in self._by_track.items()
            if self._is_awaited(visit) and visit not in rejoined
        }
        self._restore_spots(visits)
        return visits

    def departed(self) -> list[Visit]:
        """The counted animals that are no longer waited for."""
        gone = [visit for visit in self._present if not self._is_awaited(visit)]
        self._present = [visit for visit in self._present if visit not in gone]
        return gone

    def close(self) -> list[Visit]:
        """All that are still here, with those that the end left no time to confirm."""
        brief = self._frames < self._settings.min_sightings
        for visit in self._by_track.values():
            coming = _arrives(visit) and visit.last.sequence == self._sequence
            if not visit.track_id and (brief or coming):
                self._count_or_rejoin(visit, at_once=True)
        present = self._present
        self.reset()
        return present

    def _restore_spots(self, visits: list[Visit]) -> None:
        """Keeps an animal's time of stillness when another walks over it.

        That can jolt its box or swap the ids, so the time belongs to the spot, and passes to
        whichever animal lies there afterwards.
        """
        taken = [visit.spot for visit in visits]
        vacant = [spot for spot in self._spots if spot not in taken]
        vacant = [spot for spot in vacant if self._time_s - spot.until_s <= COVERED_S]
        for visit in visits:
            for spot in vacant:
                if spot.since_s < visit.spot.since_s and visit.lies_at(spot):
                    visit.spot, spot.until_s = spot, self._time_s
        settled = (spot for spot in taken if spot.until_s - spot.since_s >= SETTLED_S)
        self._spots = list(dict.fromkeys([*vacant, *settled]))

    def _count_or_rejoin(self, visit: Visit, *, at_once: bool) -> None:
        score = visit.total_score / visit.sightings
        if score < LEAST_SCORE:
            return
        distances = ((_distance(lost, visit), lost) for lost in self._present)
        distance, lost = min(distances, key=lambda pair: pair[0], default=(math.inf, visit))
        if distance <= 1:
            # Two tracks that were seen together are one animal only if the first stays away.
            together = visit.first.time_s <= lost.last.time_s
            if not together or visit.last.time_s - lost.last.time_s >= BRIDGED_GAP_S:
                lost.see(visit.last, visit.box, score, visit.whole)
                visit.continues = lost
            return
        expected = visit.first.time_s <= self._start_s + ARRIVAL_S or _arrives(visit)
        lasted_s = visit.last.time_s - visit.first.time_s
        needed_s = (
            ARRIVAL_S if expected else MID_TRAY_START_S if visit.began_whole else SIDEWAYS_ARRIVAL_S
        )
        if (at_once or lasted_s >= needed_s) and (visit.has_moved or score >= LEAST_SCORE_UNMOVED):
            self.counted += 1
            visit.track_id = self.counted
            self._present.append(visit)

    def _is_awaited(self, visit: Visit) -> bool:
        patience_s = HIDDEN_S if visit.track_id and not _leaves(visit) else 2 * BRIDGED_GAP_S
        unseen = self._sequence - visit.last.sequence
        return unseen <= GRACE_FRAMES or self._time_s - visit.last.time_s <= patience_s


def _is_stub(box: Box, whole: bool) -> bool:
    return not whole and box[2] < STUB_ASPECT * box[3]


def _arrives(visit: Visit) -> bool:
    return _is_stub(visit.first_box, visit.began_whole)


def _leaves(visit: Visit) -> bool:
    return not visit.whole and visit.shrinking


def _distance(lost: Visit, found: Visit) -> float:
    """How far apart two visits are, as a share of how far the lost animal could have gone."""
    gap_s = found.first.time_s - lost.last.time_s
    # One animal can have two tracks for a moment, before the first is dropped.
    if gap_s < -MID_TRAY_START_S or found.last.time_s <= lost.last.time_s:
        return math.inf
    if (
        lost.whole
        and found.whole
        and not 1 / LENGTH_RATIO < found.size_px / lost.size_px < LENGTH_RATIO
    ):
        return math.inf
    size_px = max(lost.size_px, found.size_px, 5 * lost.box[3])
    lengths = math.dist(lost.box[:2], found.first_box[:2]) / size_px
    stubs = _is_stub(lost.box, lost.whole), _arrives(found)
    if _leaves(lost) and gap_s > (BRIDGED_GAP_S if any(stubs) else 2 * BRIDGED_GAP_S):
        return math.inf
    if all(stubs):
        return lengths / (REACH / 4)
    if any(stubs):
        return lengths / (REACH / 2)
    farthest = FARTHEST if lost.whole and found.began_whole else 1.0
    return lengths / min(REACH + REACH_PER_S * max(gap_s, 0), farthest)
