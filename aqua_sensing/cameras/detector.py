"""A network as the detector of one kind of animal."""

from __future__ import annotations

from collections.abc import Collection

import numpy as np

from aqua_sensing.cameras.types import CameraFrame
from aqua_sensing.core.arrays import Pixels
from aqua_sensing.core.cores import usable_threads
from aqua_sensing.core.detections import Boxes
from aqua_sensing.core.errors import AquaError
from aqua_sensing.detection.model_card import Task
from aqua_sensing.detection.runtime import Model
from aqua_sensing.detection.settings import DetectionSettings

# The job that counts the animal of each class name. Any other name, such as a species or a size,
# is taken to be of the job in hand.
_JOB_FOR_CLASS = {"fish": "camera", "shrimp": "shrimp", "prawn": "shrimp"}
_MOST_WORKERS = 4


class AnimalDetector:
    """Leaves out the classes that belong to another job, and refuses a model that has no others."""

    def __init__(
        self,
        job: str,
        settings: DetectionSettings,
        tasks: Collection[Task] = ("detect", "obb", "pose"),
    ) -> None:
        # Networks this small run faster on several frames at once than on several threads.
        self.model = Model(settings.model, threads=1)
        self.workers = min(usable_threads(), _MOST_WORKERS)
        self.min_score = settings.min_score
        classes = self.model.card.classes
        jobs = [_JOB_FOR_CLASS.get(name.casefold().removesuffix("s"), job) for name in classes]
        self._wanted = np.array(jobs) == job
        self.model.require(f"aqua {job}", tasks=tasks, sensor="camera")
        if not self._wanted.any():
            raise AquaError(
                f"model {self.model.name} does not fit aqua {job}: it finds "
                f"{' and '.join(classes)}; use aqua {jobs[0]}"
            )

    def detect(self, frame: CameraFrame, moved: Pixels | None = None) -> Boxes:
        # Plain interpolation from a much larger picture would skip most of a small animal.
        small, factor = frame.halved(max(self.model.card.size or frame.picture.shape))
        boxes = self.model.detect(small, self.min_score, moved=moved)
        boxes.xylwa[:, :4] *= factor
        if boxes.keypoints is not None:
            boxes.keypoints[..., :2] *= factor
        return boxes if boxes.classes is None else boxes[self._wanted[boxes.classes]]
