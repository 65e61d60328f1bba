"""The stage of `aqua camera`, which detects and tracks the fish of one camera."""

from __future__ import annotations

from collections import deque
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from aqua_sensing.cameras.detector import AnimalDetector
from aqua_sensing.cameras.foreground import MAP_PX, Motion
from aqua_sensing.cameras.stills import Stills
from aqua_sensing.cameras.types import CameraFrame, CameraInfo, Health
from aqua_sensing.core.arrays import Pixels
from aqua_sensing.core.detections import Boxes
from aqua_sensing.core.stage import InParallel, Stage
from aqua_sensing.detection.appearance import Appearance
from aqua_sensing.settings import Settings
from aqua_sensing.tracking.follower import Follower
from aqua_sensing.tracking.targets import Targets

# Fish cannot be followed between pictures this far apart, so each is counted by itself.
LONGEST_STEP_S = 0.9


@dataclass(frozen=True, eq=False)
class DetectedFrame:
    info: CameraInfo
    detections: Boxes
    """All that the detector found, in the original picture's pixels."""
    picture: Pixels
    """Shrunk by `factor`, since seconds of pictures wait for the tracker."""
    factor: int


@dataclass(frozen=True, eq=False)
class FishView(DetectedFrame):
    fish: Targets
    """The confirmed ones. Empty, and meaningless, unless the frame's health is `OK`."""


class _Prepared(NamedTuple):
    info: CameraInfo
    frame: CameraFrame
    moved: Pixels | None


class FishStage(Stage[CameraFrame, FishView]):
    def __init__(
        self,
        detector: AnimalDetector,
        settings: Settings,
        kept_px: int,
        *,
        may_be_stills: bool = False,
    ) -> None:
        """Results carry their picture, shrunk to between `kept_px` and twice that."""
        self._detector, self._card, self._kept_px = detector, detector.model.card, kept_px
        self._appearance, self._motion = Appearance(settings.tracking), Motion()
        self._workers = InParallel(self._detect, detector.workers)
        self._follower = Follower(settings.tracking)
        self._stills = Stills() if may_be_stills else None
        self._waiting: deque[DetectedFrame] = deque()

    def step(self, item: CameraFrame) -> list[FishView]:
        if item.info.health != Health.OK:
            nothing = Boxes.empty()
            fish = Targets(
                item.info.time_s, nothing, np.zeros(0, int), np.zeros((0, 2)), np.zeros(0, bool)
            )
            return [FishView(item.info, nothing, *item.halved(self._kept_px), fish)]
        moved = self._motion.step(item.halved(MAP_PX)[0]) if self._card.motion else None
        return self._follow(self._workers.step(_Prepared(item.info, item, moved)))

    def flush(self) -> list[FishView]:
        return self._follow(self._workers.flush()) + self._views(self._follower.flush())

    def reset(self) -> None:
        self._follower.reset()
        self._motion.reset()

    def _detect(self, prepared: _Prepared) -> DetectedFrame:
        info, frame, moved = prepared
        boxes = replace(self._detector.detect(frame, moved), keypoints=None)
        if self._appearance.wanted:
            boxes = self._appearance.describe(frame.picture, boxes)
        return DetectedFrame(info, boxes, *frame.halved(self._kept_px))

    def _follow(self, frames: list[DetectedFrame]) -> list[FishView]:
        views = []
        for frame in frames:
            time_s = frame.info.time_s
            unrelated = self._stills and self._stills.is_new_scene(
                frame.detections.xylwa, frame.picture
            )
            if self._waiting and (
                unrelated or time_s - self._waiting[-1].info.time_s > LONGEST_STEP_S
            ):
                views += self._views(self._follower.flush())
                self._follower.reset()
            self._waiting.append(frame)
            views += self._views(self._follower.step(time_s, frame.detections))
        return views

    def _views(self, followed: list[Targets]) -> list[FishView]:
        return [FishView(**vars(self._waiting.popleft()), fish=fish) for fish in followed]
