"""The stage of `aqua camera`: a frame in, and after the tracker's lag its fish out."""

from __future__ import annotations

from collections import deque
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from aqua_sensing.cameras.foreground import Motion
from aqua_sensing.cameras.health import halved
from aqua_sensing.cameras.types import CameraFrame, CameraInfo, Health
from aqua_sensing.core.arrays import Pixels
from aqua_sensing.core.detections import Boxes
from aqua_sensing.core.stage import InParallel, Stage
from aqua_sensing.detection.appearance import Appearance
from aqua_sensing.detection.onnx_session import usable_threads
from aqua_sensing.detection.runtime import Model
from aqua_sensing.settings import Settings
from aqua_sensing.tracking.follower import Follower
from aqua_sensing.tracking.targets import Targets

# Fish cannot be followed between pictures this far apart, so each is counted by itself.
LONGEST_STEP_S = 0.9
MOST_WORKERS = 4


@dataclass(frozen=True, eq=False)
class Sighting:
    info: CameraInfo
    detections: Boxes
    """All that the detector found, in the original picture's pixels."""
    picture: Pixels
    """Shrunk by `factor`, since seconds of pictures wait for the tracker."""
    factor: int


@dataclass(frozen=True, eq=False)
class FishView(Sighting):
    fish: Targets
    """The confirmed ones. Empty, and meaningless, unless the frame's health is `OK`."""


class _Prepared(NamedTuple):
    info: CameraInfo
    picture: Pixels
    small: Pixels
    factor: int
    moved: Pixels | None


class FishStage(Stage[CameraFrame, FishView]):
    def __init__(self, model: Model, settings: Settings, kept_px: int = 640) -> None:
        """Results carry their picture, halved as often as leaves it `kept_px` wide."""
        self._model, self._min_score, self._kept_px = model, settings.detection.min_score, kept_px
        self._appearance, self._motion = Appearance(settings.tracking), Motion()
        self._detector = InParallel(self._detect, min(usable_threads(), MOST_WORKERS))
        self._follower = Follower(settings.tracking)
        self._waiting: deque[Sighting] = deque()

    def step(self, item: CameraFrame) -> list[FishView]:
        if item.info.health != Health.OK:
            nothing = Boxes.empty()
            fish = Targets(
                item.info.time_s, nothing, np.zeros(0, int), np.zeros((0, 2)), np.zeros(0, bool)
            )
            return [FishView(item.info, nothing, *halved(item.picture, self._kept_px), fish)]
        # Plain interpolation from a much larger picture would skip most of a small fish.
        small, factor = halved(item.picture, max(self._model.card.size or item.picture.shape))
        moved = self._motion.step(small) if self._model.card.motion else None
        prepared = _Prepared(item.info, item.picture, small, factor, moved)
        return self._follow(self._detector.step(prepared))

    def flush(self) -> list[FishView]:
        return self._follow(self._detector.flush()) + self._views(self._follower.flush())

    def reset(self) -> None:
        self._follower.reset()
        self._motion.reset()

    def _detect(self, prepared: _Prepared) -> Sighting:
        info, picture, small, factor, moved = prepared
        boxes = self._model.detect(small, self._min_score, moved=moved)
        xylwa = boxes.xylwa * np.array([factor] * 4 + [1], np.float32)
        boxes = replace(boxes, xylwa=xylwa, keypoints=None)
        if self._appearance.wanted:
            boxes = self._appearance.describe(picture, boxes)
        if not self._kept_px <= max(small.shape) < 2 * self._kept_px:
            small, factor = halved(picture, self._kept_px)
        return Sighting(info, boxes, small, factor)

    def _follow(self, sightings: list[Sighting]) -> list[FishView]:
        views = []
        for sighting in sightings:
            time_s = sighting.info.time_s
            if self._waiting and time_s - self._waiting[-1].info.time_s > LONGEST_STEP_S:
                views += self._views(self._follower.flush())
                self._follower.reset()
            self._waiting.append(sighting)
            views += self._views(self._follower.step(time_s, sighting.detections))
        return views

    def _views(self, followed: list[Targets]) -> list[FishView]:
        return [FishView(**vars(self._waiting.popleft()), fish=fish) for fish in followed]
