"""What the fan would show without fish.

In open water that is a smooth floor, which no fish can enter however long it rests. Only
where the scene holds still over an area far larger than a fish (a bed, a wall, a pipe) does
the background take on its detail. A lone fish-sized fixture therefore stays visible, and the
clutter filter removes it by its track.
"""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from aqua_sensing.core.arrays import Flags, Floats, Pixels
from aqua_sensing.imaging.ranking import lowest_values

SNAPSHOTS = 9
# Grey levels above the floor that count as faint and as clear structure.
FAINT_LEVELS = 4
CLEAR_LEVELS = 9
BLACK_LEVEL = 12
# The share of its surroundings that structure must fill to be ground: in a single frame, where
# a school looks like ground, and once it is seen to hold still.
SOLID_SHARE = 0.85
STILL_SHARE = 0.3
# How much of it may have moved. Fish need time to show that they move, so this grows with age.
MOVED_SHARE_PER_S = 0.1
MAX_MOVED_SHARE = 0.25
FIXTURE_AFTER_S = 0.9
# The window that ground must fill, the length of a fixture, and a width that no fish reaches.
GROUND_PX, FIXTURE_PX, FLOOR_PX = 85, 58, 50
_BLOCK_PX = 4


@dataclass
class _Snapshot:
    time_s: float
    image: Pixels
    to_now: Floats | None = None
    """The 3 x 3 map from its pixels to the current frame's, once the sonar has moved."""

    def move(self, motion: Floats) -> None:
        step = np.vstack([motion, (0, 0, 1)])
        self.to_now = step if self.to_now is None else step @ self.to_now


class Background:
    """Learns from a few snapshots: every frame at first, then spread over `memory_s`."""

    def __init__(self, inside: Pixels, memory_s: float) -> None:
        self._inside, self._outside = inside, cv2.bitwise_not(inside)
        # Near the fan's edge part of the window is blind: half of it at most counts as such.
        self._seen = np.maximum(_share(inside), 128).astype(np.float32)
        self._memory_s = memory_s
        self._snapshots: list[_Snapshot] = []
        self._learned: _Snapshot | None = None
        self._start_s = 0.0

    def age_s(self, time_s: float) -> float:
        return time_s - self._start_s

    def update(self, image: Pixels, time_s: float, motion: Floats | None) -> Pixels:
        """`motion` is the 2 x 3 map from the preceding frame's pixels to this one's."""
        learned = self._learned
        if learned is None:
            self._start_s = time_s
        elif motion is not None:
            for snapshot in (learned, *self._snapshots):
                snapshot.move(motion)
        age_s = self.age_s(time_s)
        # Ground that comes into view has no past, so a moving sonar must learn it quickly.
        memory_s = self._memory_s if motion is None else self._memory_s / 4
        spacing_s = min(age_s / 5, memory_s / SNAPSHOTS)
        if learned is None or time_s - learned.time_s >= spacing_s:
            self._snapshots = [*self._snapshots[1 - SNAPSHOTS :], _Snapshot(time_s, image)]
            history = self._history(image)
            ranked = lowest_values(history, (len(history) + 1) // 2)  # Up to the median.
            # A sonar is seen to move only where it sees ground, so then all that holds still is.
            passing = motion is not None and age_s >= FIXTURE_AFTER_S
            learned = _Snapshot(
                time_s, ranked[-1] if passing else self._scene(image, ranked, age_s)
            )
            self._learned = learned
        return self._aligned(learned, image)

    def _history(self, image: Pixels) -> list[Pixels]:
        """The snapshots over the present ground. One that missed a part takes it from the next."""
        pictures = [image]
        for snapshot in self._snapshots[-2::-1]:
            pictures.append(self._aligned(snapshot, pictures[-1]))
        return pictures

    def _scene(self, image: Pixels, ranked: list[Pixels], age_s: float) -> Pixels:
        """The median where there is ground or a long structure, and the floor elsewhere."""
        lower_third = ranked[(len(self._snapshots) - 1) // 3]
        floor = self._floor(lower_third, ranked[-1])
        ground = self._ground(image, lower_third, floor, age_s)
        if age_s >= FIXTURE_AFTER_S:
            ground |= self._long_structures(_exceeds(ranked[0], floor, CLEAR_LEVELS))
        return np.where(ground, ranked[-1], floor)

    def _aligned(self, snapshot: _Snapshot, unseen: Pixels) -> Pixels:
        if snapshot.to_now is None:
            return snapshot.image
        return follow_ground(snapshot.image, snapshot.to_now, self._inside, unseen)

    def _ground(self, image: Pixels, still: Pixels, floor: Pixels, age_s: float) -> Flags:
        clear = _exceeds(still, floor, CLEAR_LEVELS)
        dense = _share(clear) > SOLID_SHARE * self._seen
        if age_s > 0:
            held = _share(_exceeds(still, floor, FAINT_LEVELS))
            # Where a display cuts the floor to black, ground flickers by far more levels.
            expected = np.where(floor < BLACK_LEVEL, cv2.add(still, still), cv2.max(still, floor))
            moved = _share(_exceeds(image, expected, CLEAR_LEVELS))
            allowed = np.float32(min(MOVED_SHARE_PER_S * age_s, MAX_MOVED_SHARE))
            dense |= (held > STILL_SHARE * self._seen) & (moved <= allowed * held)
        ground: Pixels = cv2.dilate(self._inside * dense, _square(GROUND_PX))
        return ground > 0

    def _long_structures(self, structure: Pixels) -> Flags:
        if cv2.countNonZero(structure) < FIXTURE_PX / 2:
            return np.zeros(structure.shape, bool)
        _, labels, stats, _ = cv2.connectedComponentsWithStats(structure)
        extent = np.hypot(stats[:, cv2.CC_STAT_WIDTH], stats[:, cv2.CC_STAT_HEIGHT])
        long = (extent > FIXTURE_PX).astype(np.uint8)
        long[0] = 0
        return cv2.dilate(np.take(long, np.asarray(labels, np.int32)), _square(7)) > 0

    def _floor(self, still: Pixels, typical: Pixels) -> Pixels:
        """An opening wider than any fish, taken over blocks so that speckle barely lowers it."""
        height, width = still.shape
        blocks = (width // _BLOCK_PX, height // _BLOCK_PX)
        outside = cv2.resize(self._outside, blocks, interpolation=cv2.INTER_AREA) > 0
        means: Pixels = cv2.resize(still, blocks, interpolation=cv2.INTER_AREA)
        means[outside] = 255
        window = _square(FLOOR_PX / _BLOCK_PX)
        lowest: Pixels = cv2.erode(means, window)
        lowest[outside] = 0
        opened = cv2.dilate(lowest, window).astype(np.float32)
        reached = cv2.blur((opened > 0).astype(np.float32), (5, 5))
        smooth = cv2.convertScaleAbs(cv2.blur(opened, (5, 5)) / np.maximum(reached, 0.01))
        # A window's lowest block lies under the water's mean level; the others tell how far.
        above = cv2.subtract(cv2.resize(typical, blocks, interpolation=cv2.INTER_AREA), smooth)
        above = above[~outside & (above <= CLEAR_LEVELS)]
        lift = np.full_like(smooth, round(float(np.percentile(above, 40))) if above.size else 0)
        return cv2.bitwise_and(cv2.resize(cv2.add(smooth, lift), (width, height)), self._inside)


def follow_ground(picture: Pixels, motion: Floats, inside: Pixels, unseen: Pixels) -> Pixels:
    """`picture` moved with the ground, and `unseen` where that ground was out of view."""
    size = picture.shape[::-1]
    seen = cv2.bitwise_and(cv2.warpAffine(inside, motion[:2], size), inside)
    return np.where(seen == 255, cv2.warpAffine(picture, motion[:2], size), unseen)


def _share(mask: Pixels) -> Pixels:
    return cv2.blur(mask, (GROUND_PX, GROUND_PX), borderType=cv2.BORDER_CONSTANT)


def _exceeds(picture: Pixels, floor: Pixels, levels: int) -> Pixels:
    return cv2.threshold(cv2.subtract(picture, floor), levels, 255, cv2.THRESH_BINARY)[1]


def _square(side_px: float) -> Pixels:
    return np.ones((round(side_px) | 1,) * 2, np.uint8)
