"""Undoing wrong matches once the frames after them are known.

Each sighting is summed up twice, by a filter over the sightings before it and by one running
back from those after it. A link is as good as the two summaries that it joins agree.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from scipy.spatial import cKDTree

from aqua_sensing.core.arrays import Flags, Floats, Ints
from aqua_sensing.tracking.methods import likeness
from aqua_sensing.tracking.sightings import Sightings
from aqua_sensing.tracking.wander import Wander

NONE = -1
DEPTH = 5
ROUNDS = 3
# Rival links are sought within this many frames and body lengths.
SEARCH_FRAMES, SEARCH_LENGTHS = 3, 0.6
# Log odds: against a break, for each doubling of a gap, and what a change must gain.
BREAK_PENALTY, GAP_PENALTY, MARGIN = -1.0, 1.5, 0.5
# A link this much worse than the present ones is not worth a closer look.
PRUNING_MARGIN = 3.0


class Relinker:
    """Gives ids of its own, from 1. They are never reused."""

    def __init__(self) -> None:
        self._next_id = 1
        self._wander = Wander()

    def relink(self, seen: Sightings, memory: Sequence[Ints], due: range) -> Ints:
        """New ids for the sightings, which change only from the due frames on.

        `memory` has an array for each frame, zero at first, in which they are kept between calls.
        """
        known = np.concatenate(memory)
        before = _predecessors(known)
        fresh = (known == 0).nonzero()[0]
        taken = np.zeros(len(known) + 1, bool)
        before[fresh] = NONE
        taken[before] = True
        tracked = _predecessors(seen.ids)[fresh]
        before[fresh] = np.where(taken[tracked], NONE, tracked)
        keeps_id = (before[:-1] == NONE) & (known > 0)

        _Links(seen, before, self._wander).repair(range(due.start, due.stop + SEARCH_FRAMES + 1))

        first = np.where(before[:-1] == NONE, np.arange(len(known)), before[:-1])
        new = ((before[:-1] == NONE) & ~keeps_id).nonzero()[0]
        for _ in range(len(seen.times_s).bit_length()):
            first = first[first]
        ids = known.copy()
        ids[new] = np.arange(self._next_id, self._next_id + len(new))
        self._next_id += len(new)
        ids, start = ids[first], seen.frame.searchsorted(due.start)
        for kept in memory[due.start :]:
            kept[:], start = ids[start : start + len(kept)], start + len(kept)
        return ids


def _predecessors(ids: Ints) -> Ints:
    """The preceding row of the same id. An extra last entry makes NONE its own neighbour."""
    order, before = ids.argsort(kind="stable"), np.full(len(ids) + 1, NONE)
    same = ids[order[1:]] == ids[order[:-1]]
    before[order[1:][same]] = order[:-1][same]
    return before


class _Links:
    """Changes `before` in place."""

    def __init__(self, seen: Sightings, before: Ints, wander: Wander) -> None:
        self._seen, self._before, self._wander = seen, before, wander
        self._after = np.full(len(before), NONE)
        self._after[before] = np.arange(len(before))
        self._after[NONE] = NONE
        self._frame = np.append(seen.frame, NONE)
        self._time_s = seen.times_s[seen.frame].astype(np.float32)
        size = np.hypot(seen.length, seen.width)
        self._size = size.astype(np.float32)
        centre = seen.centre - seen.centre[0]
        axes = [centre.real, centre.imag, np.log(size), np.log(seen.length / seen.width)]
        self._values = np.array([*axes, seen.angle] if seen.oriented else axes, np.float32)
        self._looks, self._usual_unlikeness = seen.column("appearance"), 0.1
        self._summaries = np.empty((2, 5, *self._values.shape), np.float32)

    def repair(self, frames: range) -> None:
        start, stop = self._seen.frame.searchsorted([frames.start, frames.stop])
        if start == stop:
            return
        self._learn(np.arange(start, stop, 1 + (stop - start) // 500))
        first, second = self._rivals(frames)
        for _ in range(ROUNDS):
            changed = self._exchange(first, second, frames.start)
            again = changed[first] | changed[second]
            first, second = first[again], second[again]

    def _learn(self, rows: Ints) -> None:
        chains = _chains(rows, self._before, 4)
        chains = chains[:, (chains[0] != NONE) & (self._frame[rows] - self._frame[chains[0]] == 3)]
        self._wander.fit(self._apart(chains[-1], chains), self._seen.interval_s)
        if self._looks is not None and chains.size:
            self._usual_unlikeness = 1e-3 + float(np.median(self._unlikeness(*chains[:2])))
        # A break is one target leaving and another arriving, so it is as unlikely as they are rare.
        frames, sightings = len(self._seen.times_s), len(self._size)
        arrivals = 0.1 + ((self._before == NONE) & (self._frame > 1)).sum()
        area = max(np.ptp(self._values[:2], axis=1).prod() / self._size.mean() ** 2, 400)
        self._unbroken = BREAK_PENALTY + np.log(
            frames * area / arrivals * (sightings / arrivals) ** 0.5
        )

    def _rivals(self, frames: range) -> tuple[Ints, Ints]:
        """Sightings that are close in place and time, the earlier one first."""
        start, stop = self._seen.frame.searchsorted([frames.start - SEARCH_FRAMES, frames.stop])
        reach = SEARCH_LENGTHS * self._size[start:stop].mean()
        depth = self._frame[start:stop] * (reach / (SEARCH_FRAMES + 0.8))
        points = np.column_stack([*self._values[:2, start:stop], depth])
        tree = cKDTree(points, balanced_tree=False, compact_nodes=False)
        first, second = start + tree.query_pairs(reach, output_type="ndarray").T
        later = self._frame[second] > np.maximum(self._frame[first], frames.start - 1)
        return first[later], second[later]

    def _exchange(self, first: Ints, second: Ints, earliest: int) -> Flags:
        """Link first to second where that pays, and the two that they leave to each other.

        Returns which sightings' summaries that has changed.
        """
        before, after, frame = self._before, self._after, self._frame
        changed = np.zeros(len(before), bool)
        left, dropped = before[second], after[first]
        # Each must be the other's natural partner: no sighting of either track lies in between.
        natural = ((dropped == NONE) | (frame[dropped] > np.maximum(frame[left], earliest - 1))) & (
            dropped != second
        )
        ends = np.array([first, second, left, dropped])[:, natural]
        if not ends.size:
            return changed
        first, second, left, dropped = ends
        heads, tails = _distinct(ends[::2], len(before)), _distinct(ends[1::2], len(before))
        self._summarise(heads, tails)
        present = np.zeros(len(before))
        odds = self._odds(np.append(heads, first), np.append(after[heads], second))
        present[heads], new = odds[: len(heads)], odds[len(heads) :]
        hopeful = (new > np.minimum(present[first], present[left]) - PRUNING_MARGIN).nonzero()[0]
        if not len(hopeful):
            return changed
        first, second, left, dropped = ends = ends[:, hopeful]
        other = self._odds(left, dropped)
        gain = new[hopeful] + np.maximum(other, 0) - present[first] - present[left]
        for at in np.argsort(-gain)[: (gain > MARGIN).sum()].tolist():
            a, b, c, d = ends[:, at].tolist()
            if changed[a] or changed[b] or changed[c] or changed[d]:
                continue
            for row, links in ((a, before), (c, before), (b, after), (d, after)):
                for _ in range(DEPTH):
                    changed[row], row = True, links[row]
            after[a], before[b] = b, a
            after[c], before[d] = (d, c) if other[at] > 0 else (NONE, NONE)
            changed[NONE] = False
        return changed

    def _apart(self, origins: Ints, rows: Ints) -> Floats:
        """The rows' values less those of the origins, with positions in the origins' size."""
        own = self._values.take(origins, axis=1)
        apart = self._values.take(rows, axis=1) - (own if rows.ndim == 1 else own[:, None])
        apart[:2] /= self._size[origins]
        if self._seen.oriented:
            apart[4] -= np.pi * np.rint(apart[4] / np.pi)
        return apart

    def _summarise(self, heads: Ints, tails: Ints) -> None:
        chains = np.hstack(
            [_chains(heads, self._before, DEPTH), _chains(tails, self._after, DEPTH)]
        )
        there = chains != NONE
        steps_s = np.abs(np.diff(self._time_s[chains], axis=0)) * there[:-1]
        both = self._wander.summarise(self._apart(chains[-1], chains), steps_s, there)
        self._summaries[0][..., heads] = both[..., : len(heads)]
        self._summaries[1][..., tails] = both[..., len(heads) :]

    def _odds(self, heads: Ints, tails: Ints) -> Floats:
        """The log odds of each link against a break, and 0 where there can be none."""
        odds, gap = np.zeros(len(heads)), self._frame[tails] - self._frame[heads]
        real = (heads != NONE) & (gap > 0)
        heads, tails = heads[real], tails[real]
        head, tail = self._summaries[0].take(heads, axis=2), self._summaries[1].take(tails, axis=2)
        tail[:2, :2] *= self._size[tails] / self._size[heads]
        gap_s = self._time_s[tails] - self._time_s[heads]
        odds[real] = self._wander.odds(head, tail, self._apart(heads, tails), gap_s)
        odds[real] += self._unbroken - GAP_PENALTY * np.log2(gap[real])
        if self._looks is not None:
            odds[real] += likeness(self._unlikeness(heads, tails), self._usual_unlikeness)
        return odds

    def _unlikeness(self, heads: Ints, tails: Ints) -> Floats:
        assert self._looks is not None
        unlikeness: Floats = 1 - (self._looks[heads] * self._looks[tails]).sum(axis=1)
        return unlikeness


def _chains(rows: Ints, links: Ints, depth: int) -> Ints:
    """Depth x N: each row last, under the rows that its links lead to."""
    chains = np.empty((depth, len(rows)), np.intp)
    chains[-1] = rows
    for at in range(depth - 1, 0, -1):
        chains[at - 1] = links[chains[at]]
    return chains


def _distinct(rows: Ints, size: int) -> Ints:
    present = np.zeros(size, bool)
    present[rows] = True
    return present[:-1].nonzero()[0]
