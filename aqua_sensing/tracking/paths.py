"""Several seconds of tracks as one table: over the ground, with gaps filled and boxes smoothed."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import fields, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from aqua_sensing.core.arrays import Flags, Floats, Ints
from aqua_sensing.core.detections import Boxes
from aqua_sensing.tracking.smoothing import Spline
from aqua_sensing.tracking.targets import Targets

Points = NDArray[np.complexfloating[Any, Any]]
"""x + iy, so that turning is a multiplication."""


class Paths:
    """A row for each track in each frame from its first sighting to its last, track by track.

    Positions are in the first frame's axes. The frames in `due` are the ones being decided.
    """

    def __init__(
        self, frames: Sequence[Targets], motions: Sequence[Floats | None], due: range
    ) -> None:
        self._frames, self._due = frames, due
        self.times_s = np.array([frame.time_s - frames[0].time_s for frame in frames])
        self.interval_s = max(float(self.times_s[-1]) / max(len(frames) - 1, 1), 1e-3)
        self._turn, self._shift = _ground_maps(motions)
        self._counts = np.array([len(frame) for frame in frames])
        self._arrange()
        self.time_s = self.times_s[self.frame]
        self.due: Flags = (self.frame >= due.start) & (self.frame < due.stop)

        xylwa = np.concatenate([frame.boxes.xylwa for frame in frames]).take(self._source, axis=0)
        x, y, length, width, angle = np.array(xylwa.T, float, order="C")
        self.scores = np.concatenate([frame.boxes.scores for frame in frames])[self._source]
        self.length, self.width = np.maximum(length, 1e-6), np.maximum(width, 1e-6)
        self.in_view: Points = x + 1j * y
        """Each centre as detected, in its own frame's axes. A gap repeats the last sighting."""
        self._oriented = bool(angle.any())
        turn = self._turn[self.frame]
        self.centre: Points = (self.in_view - self._shift[self.frame]) / turn
        self.angle = angle - np.angle(self._turn)[self.frame] * self._oriented

        self._spline = Spline(
            self.time_s, self.track[1:] == self.track[:-1], self.seen, self.interval_s
        )
        centres = np.array([self.centre.real, self.centre.imag])
        smooth = self._spline.fit(centres, np.hypot(self.length, self.width))
        slope = self._spline.slope(smooth)
        self.smooth: Points = smooth[0] + 1j * smooth[1]
        self.velocity: Points = slope[0] + 1j * slope[1]

    def _arrange(self) -> None:
        ids = np.concatenate([frame.ids for frame in self._frames])
        order = ids.argsort(kind="stable")
        ids, frame = ids[order], np.repeat(np.arange(len(self._frames)), self._counts)[order]
        continues = ids[1:] == ids[:-1]
        rows = np.ones(len(ids), int)
        rows[:-1][continues] = np.diff(frame)[continues]
        starts = rows.cumsum() - rows
        since = np.arange(rows.sum()) - np.repeat(starts, rows)
        first = np.concatenate([[True], ~continues])
        self._source = np.repeat(order, rows)
        self.seen: Flags = since == 0
        self.frame: Ints = np.repeat(frame, rows) + since
        self.track: Ints = np.repeat(first.cumsum() - 1, rows)
        """Each row's track, counted from 0."""
        self.first: Ints = starts[first]
        self.last: Ints = np.append(self.first[1:], len(since)) - 1
        """Each track's first and last row."""
        self.ids: Ints = ids[first]

    def total(self, values: Floats | Flags) -> Floats:
        """For each track, the sum over its sightings."""
        sums: Floats = np.add.reduceat(values * self.seen, self.first, dtype=float)
        return sums

    def ground_speed(self, centres: Points) -> Floats:
        """How fast the platform's own motion sweeps these ground points through the view."""
        swept = centres * (self._turn[-1] - 1) + self._shift[-1]
        speed: Floats = np.abs(swept) / max(self.times_s[-1], self.interval_s)
        return speed

    def view(self, rows: Ints) -> Points:
        """The smoothed centres of rows, each in its own frame's axes."""
        frame = self.frame[rows]
        return self.smooth[rows] * self._turn[frame] + self._shift[frame]

    def publish(self, keep: Flags, lengths: Floats | None = None) -> list[tuple[Targets, Ints]]:
        """Each due frame's smoothed targets with their rows: detections in order, then gaps.

        `lengths`, one for each track, replace the boxes' own.
        """
        rows = (keep & self.due).nonzero()[0]
        rows = rows[np.lexsort((self._source[rows], ~self.seen[rows], self.frame[rows]))]
        frame = self.frame[rows]
        centre, velocity = self.view(rows), self.velocity[rows] * self._turn[frame]
        length, width, angle = self._shapes(rows)
        if lengths is not None:
            length = lengths[self.track[rows]]
        xylwa = np.array([centre.real, centre.imag, length, width, angle], np.float32).T.copy()
        velocities = np.array([velocity.real, velocity.imag], np.float32).T.copy()
        boxes = replace(self._detections(self._source[rows]), xylwa=xylwa)
        ids, seen = self.ids[self.track[rows]], self.seen[rows]
        edges = frame.searchsorted(np.arange(self._due.start, self._due.stop + 1)).tolist()
        return [
            (
                Targets(
                    self._frames[at].time_s, boxes[part], ids[part], velocities[part], seen[part]
                ),
                rows[part],
            )
            for at, part in zip(self._due, map(slice, edges, edges[1:]), strict=True)
        ]

    def _shapes(self, rows: Ints) -> tuple[Floats, Floats, Floats]:
        sizes = np.log([self.length, self.width])
        length, width = np.exp(self._spline.fit(sizes)[:, rows])
        if not self._oriented:
            return length, width, np.zeros(len(rows))
        # An angle is kept as detected: its box's keypoints may depend on which end is which.
        return length, width, self.angle[rows] + np.angle(self._turn)[self.frame[rows]]

    def _detections(self, sources: Ints) -> Boxes:
        filled = [frame.boxes for frame in self._frames if len(frame)]
        columns: dict[str, Any] = {}
        for field in fields(Boxes):
            parts = [getattr(boxes, field.name) for boxes in filled]
            if all(part is not None for part in parts):
                columns[field.name] = np.concatenate(parts).take(sources, axis=0)
        return Boxes(**columns)


def _ground_maps(motions: Sequence[Floats | None]) -> tuple[Points, Points]:
    """For each frame, the turn and shift that take the first frame's ground to it."""
    turn, shift = np.ones(len(motions), complex), np.zeros(len(motions), complex)
    for at, motion in enumerate(motions):
        if at and motion is not None:
            step = complex(motion[0, 0], motion[1, 0])
            turn[at:] = turn[at] * step
            shift[at:] = shift[at] * step + complex(motion[0, 2], motion[1, 2])
    return turn, shift
