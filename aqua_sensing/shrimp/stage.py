"""One camera's frames in, its shrimp out."""

from __future__ import annotations

from aqua_sensing.cameras.types import CameraFrame, Health
from aqua_sensing.core.detections import Boxes
from aqua_sensing.core.errors import AquaError
from aqua_sensing.core.stage import InParallel, Stage
from aqua_sensing.detection.onnx_session import usable_threads
from aqua_sensing.detection.runtime import Model
from aqua_sensing.detection.settings import DetectionSettings
from aqua_sensing.settings import Settings
from aqua_sensing.shrimp.following import ShrimpFollower
from aqua_sensing.shrimp.types import ShrimpView

MOST_WORKERS = 4


def shrimp_model(settings: Settings) -> Model:
    if settings.detection.model == DetectionSettings().model:
        raise AquaError(
            "name a detector with --model: your own, or shrimp-simulated, which has seen only "
            "simulated trays"
        )
    # A network this small runs faster on several frames at once than on several threads.
    model = Model(settings.detection.model, threads=1)
    return model.require("aqua shrimp", tasks=["obb"], sensor="camera")


class ShrimpStage(Stage[CameraFrame, ShrimpView]):
    """Gives a view for every frame, a few frames late."""

    def __init__(self, settings: Settings, model: Model, mm_per_px: float | None = None) -> None:
        self._model, self._min_score = model, settings.detection.min_score
        self._follower = ShrimpFollower(settings, mm_per_px)
        self._detector = InParallel(self._detect, min(usable_threads(), MOST_WORKERS))

    def step(self, item: CameraFrame) -> list[ShrimpView]:
        if item.info.health is not Health.OK:
            return self.flush() + self._follower.step(item, Boxes.empty()) + self._follower.flush()
        return self._follow(self._detector.step(item))

    def flush(self) -> list[ShrimpView]:
        return self._follow(self._detector.flush()) + self._follower.flush()

    def reset(self) -> None:
        self.flush()

    def _detect(self, frame: CameraFrame) -> tuple[CameraFrame, Boxes]:
        return frame, self._model.detect(frame.picture, self._min_score)

    def _follow(self, found: list[tuple[CameraFrame, Boxes]]) -> list[ShrimpView]:
        return [view for frame, boxes in found for view in self._follower.step(frame, boxes)]
