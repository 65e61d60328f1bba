"""A trained network as a sonar detector: the bundled one, or a user's own."""

from __future__ import annotations

import numpy as np

from aqua_sensing.core.detections import Boxes
from aqua_sensing.core.frames import FanImage
from aqua_sensing.detection.decoding import long_side_first
from aqua_sensing.detection.detector import Detector, boxes_in_metres
from aqua_sensing.detection.lengths import with_measured_lengths
from aqua_sensing.detection.overlooked import overlooked_fish
from aqua_sensing.detection.runtime import Model
from aqua_sensing.detection.temporal import temporal_picture
from aqua_sensing.imaging.fan import BODY_PX

_HALF_PIXEL = np.array([0.5, 0.5, 0, 0, 0])


class NetworkDetector(Detector):
    def __init__(
        self, model: str, min_score: float | None = None, threads: int | None = None
    ) -> None:
        self._model = Model(model, threads=threads).require("sonar fish detection", sensor="sonar")
        self._min_score = min_score

    def describe(self) -> dict[str, str]:
        return self._model.describe()

    def search(self, image: FanImage) -> tuple[Boxes, Boxes]:
        card = self._model.card
        picture = temporal_picture(image) if card.recipe == "temporal" else image.image
        zoom = card.length_px / BODY_PX if card.length_px and not card.size else None
        found, candidates = self._model.search(picture, self._min_score, zoom=zoom)
        if card.task != "obb":
            found = long_side_first(found)
        found, candidates = _within_fan(found, image), _within_fan(candidates, image)
        if card.refine_on_echoes:
            if more := overlooked_fish(found, image):
                found, candidates = (_joined(each, more) for each in (found, candidates))
            found = with_measured_lengths(found, image)
        return found, candidates


def _joined(boxes: Boxes, more: Boxes) -> Boxes:
    scores = np.concatenate([boxes.scores, more.scores])
    return Boxes(np.vstack([boxes.xylwa, more.xylwa]), scores, np.zeros(len(scores), np.int64))


def _within_fan(found: Boxes, image: FanImage) -> Boxes:
    # The runtime measures from the picture's corner, the grid from its first pixel's centre.
    boxes = boxes_in_metres(found.xylwa - _HALF_PIXEL, found.scores, image.grid)
    boxes = Boxes(boxes.xylwa, boxes.scores, found.classes)
    inside = image.info.geometry.contains(boxes.xylwa[:, 0], boxes.xylwa[:, 1])
    return boxes if inside.all() else boxes[inside]
