"""Several seconds of tracks as one table, with gaps filled and boxes smoothed."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property

import numpy as np

from aqua_sensing.core.arrays import Flags, Floats, Ints
from aqua_sensing.tracking.sightings import Points, Sightings
from aqua_sensing.tracking.smoothing import Spline
from aqua_sensing.tracking.targets import Targets

# The platform's way is summed over legs of this long, in which registration's jitter cancels.
SWEEP_S = 1.5
ANGLE_BLUR_S = 0.3


class Paths:
    """A row for each track in each frame from its first sighting to its last, track by track.

    A gap repeats the sighting before it, but for `smooth` and `velocity`.
    The frames in `due` are the ones being decided.
    """

    def __init__(self, sightings: Sightings, ids: Ints, due: range) -> None:
        self.sightings, self.due_frames = sightings, due
        self.times_s, self.interval_s = sightings.times_s, sightings.interval_s
        self._arrange(ids)
        self.time_s = self.times_s[self.frame]
        self.due: Flags = (self.frame >= due.start) & (self.frame < due.stop)
        self.centre, self.angle = sightings.centre[self.source], sightings.angle[self.source]
        self.length, self.width = sightings.length[self.source], sightings.width[self.source]

        joined = self.track[1:] == self.track[:-1]
        self._spline = Spline(self.time_s, joined, self.seen, self.interval_s)
        centres = np.array([self.centre.real, self.centre.imag])
        smooth = self._spline.fit(centres, self.length + self.width)
        slope = self._spline.slope(smooth)
        self.smooth: Points = smooth[0] + 1j * smooth[1]
        self.velocity: Points = slope[0] + 1j * slope[1]

    def _arrange(self, ids: Ints) -> None:
        order = ids.argsort(kind="stable")
        ids, frame = ids[order], self.sightings.frame[order]
        continues = ids[1:] == ids[:-1]
        rows = np.ones(len(ids), int)
        rows[:-1] = np.where(continues, frame[1:] - frame[:-1], 1)
        starts, sighting = rows.cumsum() - rows, np.repeat(np.arange(len(ids)), rows)
        since = np.arange(len(sighting)) - starts[sighting]
        first = np.concatenate([[True], ~continues])
        self.source: Ints = order[sighting]
        """Each row's place among the sightings."""
        self.seen: Flags = since == 0
        self.last_seen: Ints = starts[sighting]
        """Each row itself, or in a gap the row of the sighting before it."""
        self.frame: Ints = frame[sighting] + since
        self.track: Ints = (first.cumsum() - 1)[sighting]
        """Each row's track, counted from 0."""
        self.first: Ints = starts[first]
        self.last: Ints = np.append(self.first[1:], len(since)) - 1
        """Each track's first and last row."""
        self.ids: Ints = ids[first]

    @cached_property
    def ahead(self) -> Floats:
        """Each row's speed along its own length, with either sign."""
        angle = self.angle.astype(np.float32)
        return self.velocity.real * np.cos(angle) + self.velocity.imag * np.sin(angle)

    def total(self, values: Floats | Flags) -> Floats:
        """For each track, the sum over its sightings."""
        sums: Floats = np.add.reduceat(values * self.seen, self.first, dtype=float)
        return sums

    def around(self, frames: int) -> tuple[Ints, Ints]:
        """For each row, those so many frames before and after it, or else its track's ends."""
        rows = np.arange(len(self.track))
        first, last = self.first[self.track], self.last[self.track]
        return np.maximum(rows - frames, first), np.minimum(rows + frames, last)

    def travel(self, frames: int) -> tuple[Floats, Floats]:
        """The distance and the time between the rows `around` each."""
        before, after = self.around(frames)
        distance = np.abs(self.smooth[after] - self.smooth[before])
        return distance, self.time_s[after] - self.time_s[before]

    def ground_speed(self, centres: Points) -> Floats:
        """How fast the platform sweeps these ground points through the view, to and fro or on."""
        if not self.sightings.moves:
            return np.zeros(len(centres))
        legs = max(round(self.times_s[-1] / SWEEP_S), 1)
        ends = np.linspace(0, len(self.times_s) - 1, legs + 1).astype(int)
        turn, shift = (np.diff(each[ends]) for each in (self.sightings.turn, self.sightings.shift))
        way = np.abs(centres * turn[:, None] + shift[:, None]).sum(axis=0)
        speed: Floats = way / max(self.times_s[-1], self.interval_s)
        return speed

    def view(self, rows: Ints) -> Points:
        """The smoothed centres of rows, each in its own frame's axes."""
        frame = self.frame[rows]
        return self.smooth[rows] * self.sightings.turn[frame] + self.sightings.shift[frame]

    def _doubled_angles(self) -> Points:
        """Each row's mean over a moment. Doubled, both ends of a body point the same way."""
        weight = self.sightings.column("scores")[self.source] * np.where(self.seen, 1, 0.1)
        sums = np.append(0, (weight * np.exp(2j * self.angle)).cumsum())
        before, after = self.around(round(ANGLE_BLUR_S / self.interval_s))
        doubled: Points = sums[after + 1] - sums[before]
        return doubled

    def publish(self, keep: Flags, lengths: Floats | None = None) -> list[tuple[Targets, Ints]]:
        """Each due frame's smoothed targets with their rows: detections in order, then gaps.

        Sonar echoes come with `lengths`, one for each track, and have their angles smoothed.
        """
        rows = (keep & self.due).nonzero()[0]
        rows = rows[np.lexsort((self.source[rows], ~self.seen[rows], self.frame[rows]))]
        frame, boxes = self.frame[rows], self.sightings.boxes(self.source[rows])
        centre, velocity = self.view(rows), self.velocity[rows] * self.sightings.turn[frame]
        xylwa = boxes.xylwa.astype(np.float32)
        xylwa[:, 0], xylwa[:, 1] = centre.real, centre.imag
        if lengths is None:
            # Angles stay as detected, since keypoints may depend on which end of a box is which.
            xylwa[:, 2:4] = np.exp(self._spline.fit(np.log([self.length, self.width]))[:, rows].T)
        else:
            xylwa[:, 2] = lengths[self.track[rows]]
            xylwa[:, 4] = (
                np.angle(self._doubled_angles()[rows] * self.sightings.turn[frame] ** 2) / 2
            )
        boxes = replace(boxes, xylwa=xylwa)
        velocities = velocity.astype(np.complex64).view(np.float32).reshape(-1, 2)
        ids, seen = self.ids[self.track[rows]], self.seen[rows]
        edges = frame.searchsorted(
            np.arange(self.due_frames.start, self.due_frames.stop + 1)
        ).tolist()
        times_s = [self.sightings.frames[at].time_s for at in self.due_frames]
        return [
            (Targets(time_s, boxes[part], ids[part], velocities[part], seen[part]), rows[part])
            for time_s, part in zip(times_s, map(slice, edges, edges[1:]), strict=True)
        ]
