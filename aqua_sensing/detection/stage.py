"""The stage that finds fish in each prepared ping."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from aqua_sensing.core.detections import Boxes, Crowding, Detections
from aqua_sensing.core.frames import FanImage
from aqua_sensing.core.stage import Stage
from aqua_sensing.detection.appearance import Appearance
from aqua_sensing.detection.detector import Detector, boxes_in_pixels
from aqua_sensing.detection.echo import EchoDetector
from aqua_sensing.detection.settings import ECHO
from aqua_sensing.detection.sonar_network import NetworkDetector
from aqua_sensing.detection.unresolved import unresolved_masses
from aqua_sensing.settings import Settings
from aqua_sensing.settings.site import Site


class DetectionStage(Stage[FanImage, Detections]):
    """It keeps no state, so several frames may be stepped at once."""

    def __init__(self, settings: Settings, site: Site, *, threads: int | None = 1) -> None:
        """`threads` share the work of one frame. None is all the cores."""
        model, min_score = settings.detection.model, settings.detection.min_score
        self.detector: Detector = (
            EchoDetector(min_score) if model == ECHO else NetworkDetector(model, min_score, threads)
        )
        self._appearance = Appearance(settings.tracking)

    def describe(self) -> dict[str, str]:
        return self.detector.describe()

    def step(self, item: FanImage) -> list[Detections]:
        boxes, crowding = self.search(item)
        return [Detections(item.info, boxes, item.ground_motion, crowding)]

    def search(self, item: FanImage) -> tuple[Boxes, Crowding]:
        boxes, candidates = self.detector.search(item)
        crowding = unresolved_masses(candidates, boxes)
        if self._appearance.wanted:
            on_grid = boxes_in_pixels(boxes.xylwa, item.grid).astype(np.float32)
            described = self._appearance.describe(item.image, replace(boxes, xylwa=on_grid))
            boxes = replace(boxes, appearance=described.appearance)
        return boxes, crowding
