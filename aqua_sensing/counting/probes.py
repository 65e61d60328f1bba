"""Measures what the detector misses, by adding test echoes to the user's own frames.

A test echo is a real one, cut from an earlier frame of the same recording. It is pasted among the
fish, at its own range and aspect, and the detector runs again.
"""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, replace

import cv2
import numpy as np
from scipy.spatial.distance import cdist

from aqua_sensing.core.arrays import Floats, Pixels, median
from aqua_sensing.core.detections import Boxes, Crowding, Detections
from aqua_sensing.core.frames import FanImage
from aqua_sensing.core.geometry import FanGeometry
from aqua_sensing.core.stage import Stage
from aqua_sensing.imaging.grey_scale import LEVELS_PER_OCTAVE

MAX_PROBES = 24
# All of these are probed, or a short survey would rest on a handful of frames.
FIRST_FRAMES = 100
LIBRARY_SIZE = 200
DONORS_PER_FRAME = 4
# Grey levels above the background at which a pixel counts as covered by an echo.
COVERED_LEVEL = 10
# In body lengths: between two probes, and between a donor and its nearest neighbour.
PROBE_SPACING = 2.2
DONOR_CLEARANCE = 0.9
_PEAK_WINDOW = np.ones((5, 5), np.uint8)

Searched = tuple[FanImage, tuple[Boxes, Crowding]]


@dataclass(frozen=True, eq=False)
class _Donor:
    x_m: float
    y_m: float
    now: Pixels
    before: Pixels
    area_m2: float


class ProbingStage(Stage[FanImage, Detections]):
    """Adds `Crowding` to the detections of a survey's settled frames. Boxes pass unchanged."""

    def __init__(
        self, searching: Stage[FanImage, Searched], detect: Callable[[FanImage], Boxes], every: int
    ) -> None:
        self._searching, self._detect, self._every = searching, detect, every
        # It outlives a segment: a crowded tier has few lone echoes of its own.
        self._library: deque[_Donor] = deque(maxlen=LIBRARY_SIZE)
        self._library_scale = 0.0

    def step(self, item: FanImage) -> list[Detections]:
        return list(map(self._detections, self._searching.step(item)))

    def flush(self) -> list[Detections]:
        return list(map(self._detections, self._searching.flush()))

    def _detections(self, searched: Searched) -> Detections:
        item, (boxes, crowding) = searched
        found = Detections(item.info, boxes, item.ground_motion, crowding)
        if not item.info.placement.in_survey:
            return found
        excess = cv2.subtract(item.image, item.background)
        covered_m2 = np.count_nonzero(excess >= COVERED_LEVEL) / item.grid.v_per_m**2
        crowding = replace(found.crowding, coverage=float(covered_m2 / item.info.geometry.area_m2))
        crowding = replace(crowding, echoes=_strengths(item, found.boxes))
        sequence = item.info.sequence
        if len(found.boxes) and (sequence < FIRST_FRAMES or sequence % self._every == 0):
            crowding = replace(crowding, probes=self._probe(item, found.boxes))
        return replace(found, crowding=crowding)

    def _probe(self, image: FanImage, boxes: Boxes) -> Floats:
        random = np.random.default_rng(image.info.sequence)
        centres = boxes.xylwa[:, :2].astype(float)
        length_m = max(median(boxes.xylwa[:, 2]), 4 / image.grid.v_per_m)
        self._collect(image, boxes, length_m, random)
        places = probe_places(image.info.geometry, centres, length_m, random)
        if not self._library or not len(places):
            return Crowding().probes

        now, before = image.image.copy(), image.previous.copy()
        donor_ranges = np.array([math.hypot(donor.x_m, donor.y_m) for donor in self._library])
        areas = []
        for x_m, y_m in places:
            mismatch = np.abs(np.log(donor_ranges / math.hypot(x_m, y_m)))
            donor = self._library[np.argmin(mismatch + 0.3 * random.random(len(mismatch)))]
            _paste(image, donor, x_m, y_m, now, before)
            areas.append(donor.area_m2)
        outside = image.image == 0
        now[outside], before[outside] = 0, 0
        again = self._detect(replace(image, image=now, previous=before))

        def nearest_probe_counts(points: Floats) -> Floats:
            nearest = cdist(points, places).argmin(axis=1)
            return np.bincount(nearest, minlength=len(places)).astype(float)

        gains = nearest_probe_counts(again.xylwa[:, :2]) - nearest_probe_counts(centres)
        return np.column_stack([places, gains, areas]).astype(np.float32)

    def _collect(
        self, image: FanImage, boxes: Boxes, length_m: float, random: np.random.Generator
    ) -> None:
        if abs(image.grid.v_per_m / (self._library_scale or math.inf) - 1) > 0.02:
            self._library.clear()
            self._library_scale = image.grid.v_per_m
        centres = boxes.xylwa[:, :2]
        candidates = random.permutation(len(boxes))[:40]
        crowded = (cdist(centres[candidates], centres) < DONOR_CLEARANCE * length_m).sum(axis=1) > 1
        usable = ~crowded & _clear_of_edges(
            image.info.geometry, centres[candidates], 0.5 * length_m
        )
        for row in candidates[usable][:DONORS_PER_FRAME]:
            x_m, y_m = centres[row].tolist()
            # A fixture would otherwise be taken again and again.
            if all(math.hypot(x_m - d.x_m, y_m - d.y_m) > 0.15 * length_m for d in self._library):
                self._library.append(_cut(image, boxes.xylwa[row]))


def _strengths(image: FanImage, boxes: Boxes) -> Floats:
    """Each box's place, and the peak of its echo over the background."""
    centres = boxes.xylwa[:, :2]
    u, v = (at.round().astype(int) for at in image.grid.to_pixels(*centres.T))
    peak, water = cv2.dilate(image.image, _PEAK_WINDOW)[v, u], image.background[v, u]
    strength = np.exp2(peak / LEVELS_PER_OCTAVE) - np.exp2(water / LEVELS_PER_OCTAVE)
    return np.column_stack([centres, strength]).astype(np.float32)


def _clear_of_edges(fan: FanGeometry, points: Floats, margin_m: float) -> Pixels:
    offsets = margin_m * np.array([(1, 0), (-1, 0), (0, 1), (0, -1)])
    around = points[:, None] + offsets
    return np.asarray(fan.contains(around[..., 0], around[..., 1]).all(axis=1))


def probe_places(
    fan: FanGeometry, centres: Floats, length_m: float, random: np.random.Generator
) -> Floats:
    """Spots near detected fish, so that probes meet the crowds that fish are in."""
    tries = 3 * MAX_PROBES
    spots = centres[random.integers(len(centres), size=tries)]
    spots = spots + random.normal(0, 2 * length_m, (tries, 2))
    spots = spots[_clear_of_edges(fan, spots, 0.4 * length_m)]
    clash = cdist(spots, spots) < PROBE_SPACING * length_m
    chosen: list[int] = []
    for index in range(len(spots)):
        if not clash[index, chosen].any():
            chosen.append(index)
    return spots[chosen[:MAX_PROBES]]


def _cut(image: FanImage, box: Floats) -> _Donor:
    x_m, y_m, length_m, width_m, angle = (float(value) for value in box)
    scale = image.grid.v_per_m
    half = math.ceil(0.9 * length_m * scale) + 3
    u, v = image.grid.to_pixels(np.array(x_m), np.array(y_m))
    now, before, background = (
        cv2.getRectSubPix(picture, (2 * half + 1, 2 * half + 1), (round(float(u)), round(float(v))))
        for picture in (image.image, image.previous, image.background)
    )
    down, right = np.mgrid[-half : half + 1, -half : half + 1]
    along = -down * math.cos(angle) - right * math.sin(angle)
    across = down * math.sin(angle) - right * math.cos(angle)

    def body(extra_length: float) -> Pixels:
        reach = (0.6 + extra_length) * length_m * scale + 1, 0.6 * width_m * scale + 2
        return np.asarray((along / reach[0]) ** 2 + (across / reach[1]) ** 2 <= 1)

    # In the frame before, the fish was a little way back along its own axis.
    now, before = now * body(0), before * body(0.25)
    covered = np.count_nonzero(cv2.subtract(now, background) >= COVERED_LEVEL)
    return _Donor(x_m, y_m, now, before, covered / scale**2)


def _paste(
    image: FanImage, donor: _Donor, x_m: float, y_m: float, now: Pixels, before: Pixels
) -> None:
    """Turn the donor with its bearing, so that blur and aspect stay true, and add it."""
    half = len(donor.now) // 2
    u, v = (round(float(at)) for at in image.grid.to_pixels(np.array(x_m), np.array(y_m)))
    turn_deg = math.degrees(math.atan2(y_m, x_m) - math.atan2(donor.y_m, donor.x_m))
    top, left = max(v - half, 0), max(u - half, 0)
    move = cv2.getRotationMatrix2D((half, half), turn_deg, 1)
    move[:, 2] += (u - half - left, v - half - top)
    for picture, patch in ((now, donor.now), (before, donor.before)):
        window = picture[top : v + half + 1, left : u + half + 1]
        np.maximum(window, cv2.warpAffine(patch, move, window.shape[::-1]), out=window)
