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

from aqua_sensing.core.arrays import Floats, Pixels

SNAPSHOTS = 9
# Grey levels above the floor at which something still counts as structure.
STRUCTURE_LEVELS = 9
# Until fish have had this long to move, a school looks like ground.
SETTLING_S = 0.35
# The share of its surroundings that structure must fill to be ground, before and after that.
GROUND_SHARE = (0.8, 0.5)
FIXTURE_BODIES = 2.8
FLOOR_BODIES = 2.4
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

    def __init__(self, inside: Pixels, body_px: float, memory_s: float) -> None:
        self._inside, self._outside = inside, cv2.bitwise_not(inside)
        self._body_px, self._memory_s = body_px, memory_s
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
            still = _lower_third([self._aligned(each, image) for each in self._snapshots])
            learned = _Snapshot(time_s, self._without_fish(still, age_s >= SETTLING_S))
            self._learned = learned
        unseen = learned.image if learned.to_now is None else self._floor(image)
        return self._aligned(learned, unseen)

    def _aligned(self, snapshot: _Snapshot, unseen: Pixels) -> Pixels:
        if snapshot.to_now is None:
            return snapshot.image
        return follow_ground(snapshot.image, snapshot.to_now, self._inside, unseen)

    def _without_fish(self, still: Pixels, settled: bool) -> Pixels:
        floor = self._floor(still)
        structure = cv2.compare(cv2.subtract(still, floor), STRUCTURE_LEVELS, cv2.CMP_GT)
        window = (round(FIXTURE_BODIES * self._body_px) | 1,) * 2
        # Near the fan's edge part of the window is blind: half of it at most counts as such.
        seen = np.maximum(cv2.blur(self._inside, window), 128)
        dense = cv2.blur(structure, window) > GROUND_SHARE[settled] * seen
        ground: Pixels = cv2.dilate(dense.astype(np.uint8), _square(self._body_px))
        if settled:
            ground |= cv2.dilate(self._long_structures(structure), _square(5))
        return np.where(ground > 0, still, floor)

    def _long_structures(self, structure: Pixels) -> Pixels:
        _, labels, stats, _ = cv2.connectedComponentsWithStats(structure)
        extent = np.hypot(stats[:, cv2.CC_STAT_WIDTH], stats[:, cv2.CC_STAT_HEIGHT])
        long = (extent > FIXTURE_BODIES * self._body_px).astype(np.uint8)
        long[0] = 0
        return np.take(long, labels)

    def _floor(self, still: Pixels) -> Pixels:
        """An opening wider than any fish, taken over blocks so that speckle barely lowers it."""
        height, width = still.shape
        blocks = (width // _BLOCK_PX, height // _BLOCK_PX)
        outside = cv2.resize(self._outside, blocks, interpolation=cv2.INTER_AREA) > 0
        means: Pixels = cv2.resize(still, blocks, interpolation=cv2.INTER_AREA)
        means[outside] = 255
        window = _square(FLOOR_BODIES * self._body_px / _BLOCK_PX)
        lowest: Pixels = cv2.erode(means, window)
        lowest[outside] = 0
        opened = cv2.dilate(lowest, window).astype(np.float32)
        reached = cv2.blur((opened > 0).astype(np.float32), (5, 5))
        smooth = cv2.convertScaleAbs(cv2.blur(opened, (5, 5)) / np.maximum(reached, 0.01))
        # A window's lowest block lies under the water's mean level; the others tell how far.
        above = cv2.subtract(means, smooth)[~outside]
        above = above[above <= STRUCTURE_LEVELS]
        lift = np.full_like(smooth, round(float(np.percentile(above, 40))) if above.size else 0)
        return cv2.bitwise_and(cv2.resize(cv2.add(smooth, lift), (width, height)), self._inside)


def follow_ground(picture: Pixels, motion: Floats, inside: Pixels, unseen: Pixels) -> Pixels:
    """`picture` moved with the ground, and `unseen` where that ground was out of view."""
    size = picture.shape[::-1]
    seen = cv2.bitwise_and(cv2.warpAffine(inside, motion[:2], size), inside)
    return np.where(seen == 255, cv2.warpAffine(picture, motion[:2], size), unseen)


def _lower_third(pictures: list[Pixels]) -> Pixels:
    """Each pixel's value a third of the way up. Fish reach it only by covering it most times."""
    lowest: list[Pixels] = []
    rank = len(pictures) // 3 + 1
    for picture in pictures:
        for index, held in enumerate(lowest):
            lowest[index], picture = cv2.min(held, picture), cv2.max(held, picture)
        lowest = [*lowest, picture][:rank]
    return lowest[-1]


def _square(side_px: float) -> Pixels:
    return np.ones((round(side_px) | 1,) * 2, np.uint8)
