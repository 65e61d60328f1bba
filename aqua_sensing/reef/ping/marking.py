"""The stage that shows each ping to a keypoint network."""

from __future__ import annotations

import math

import numpy as np

from aqua_sensing.core.detections import Boxes
from aqua_sensing.core.errors import AquaError
from aqua_sensing.core.frames import SonarFrame
from aqua_sensing.core.stage import Stage
from aqua_sensing.detection.model_card import ModelCard
from aqua_sensing.detection.runtime import Model
from aqua_sensing.reef.ping.seabed import find_seabed
from aqua_sensing.reef.ping.view import PingView, fan_view, strip_view
from aqua_sensing.reef.types import ANGLE, CLASSES, KEYPOINTS, REEF, MarkedPing

PAPER_SIZE = (640, 640)


def finds_reefs(card: ModelCard) -> bool:
    names = {name.casefold() for name in card.classes}
    return card.task == "pose" and bool(names & {CLASSES[REEF], CLASSES[ANGLE]})


def view_for(card: ModelCard, frame: SonarFrame) -> PingView | None:
    """The picture that such a model was trained on. A strip needs a seabed to follow."""
    if card.recipe != "seabed":
        return fan_view(frame, max(card.size or PAPER_SIZE))
    seabed = find_seabed(frame)
    return strip_view(frame, seabed) if seabed else None


class ReefMarker(Stage[SonarFrame, MarkedPing]):
    """One result for each ping, at once. It keeps nothing between pings."""

    def __init__(self, model: Model, min_score: float | None = None) -> None:
        model.require("aqua reef", tasks=["pose"], sensor="sonar", keypoints=len(KEYPOINTS))
        if not finds_reefs(model.card) or model.card.recipe == "temporal":
            raise AquaError(
                f"model {model.name} does not fit aqua reef: it must find {', '.join(CLASSES)} in "
                f"single pings, and its classes are {', '.join(model.card.classes)}"
            )
        self._model, self._min_score = model, min_score
        names = [name.casefold() for name in model.card.classes]
        self._classes = np.array([CLASSES.index(n) if n in CLASSES else -1 for n in names])

    def step(self, item: SonarFrame) -> list[MarkedPing]:
        view = view_for(self._model.card, item)
        if view is None:
            nothing = np.zeros((0, 5)), np.zeros(0), np.zeros(0, int), np.zeros((0, 4, 3))
            return [MarkedPing(item, Boxes(*nothing))]
        found = self._model.detect(view.picture, self._min_score)
        assert found.classes is not None and found.keypoints is not None
        xylwa, keypoints, right = found.xylwa.copy(), found.keypoints.copy(), view.steps[0]
        xylwa[:, :2] = view.to_metres(xylwa[:, :2])
        xylwa[:, 2:4] *= math.hypot(*right)
        xylwa[:, 4] = math.atan2(right[1], right[0])
        keypoints[..., :2] = view.to_metres(keypoints[..., :2])
        classes = self._classes[found.classes]
        return [MarkedPing(item, Boxes(xylwa, found.scores, classes, keypoints)[classes >= 0])]
