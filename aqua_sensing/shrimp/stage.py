"""The stage of `aqua shrimp`, which detects, follows and measures the shrimp of one camera."""

from __future__ import annotations

from aqua_sensing.cameras.detector import AnimalDetector
from aqua_sensing.cameras.types import CameraFrame, Health
from aqua_sensing.core.detections import Boxes
from aqua_sensing.core.stage import InParallel, Stage
from aqua_sensing.settings import Settings
from aqua_sensing.shrimp.following import ShrimpFollower
from aqua_sensing.shrimp.types import ShrimpView


class ShrimpStage(Stage[CameraFrame, ShrimpView]):
    """Gives a view for every frame, a few frames late."""

    def __init__(
        self,
        detector: AnimalDetector,
        settings: Settings,
        mm_per_px: float | None,
        *,
        may_be_stills: bool = False,
    ) -> None:
        self._workers: InParallel[CameraFrame, tuple[CameraFrame, Boxes]] = InParallel(
            lambda frame: (frame, detector.detect(frame)), detector.workers
        )
        self._follower = ShrimpFollower(settings, mm_per_px, may_be_stills=may_be_stills)

    def step(self, item: CameraFrame) -> list[ShrimpView]:
        if item.info.health is not Health.OK:
            return self.flush() + self._follower.step(item, Boxes.empty()) + self._follower.flush()
        return self._follow(self._workers.step(item))

    def flush(self) -> list[ShrimpView]:
        return self._follow(self._workers.flush()) + self._follower.flush()

    def reset(self) -> None:
        self.flush()

    def _follow(self, found: list[tuple[CameraFrame, Boxes]]) -> list[ShrimpView]:
        return [view for frame, boxes in found for view in self._follower.step(frame, boxes)]
