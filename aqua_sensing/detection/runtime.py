"""Runs any supported network on a picture, without torch."""

from __future__ import annotations

import hashlib
import logging
from collections.abc import Collection
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from aqua_sensing.core.arrays import Floats, Pixels
from aqua_sensing.core.detections import Boxes
from aqua_sensing.core.errors import AquaError, FileError
from aqua_sensing.detection import decoding, slots
from aqua_sensing.detection.letterbox import Letterbox
from aqua_sensing.detection.model_card import TASK_OUTPUTS, Sensor, Task, find_model, read_card
from aqua_sensing.detection.onnx_session import model_source, open_session
from aqua_sensing.imaging.contrast import clarify
from aqua_sensing.imaging.illumination import level

_INPUT_TYPES = {
    "tensor(float)": np.float32,
    "tensor(float16)": np.float16,
    "tensor(uint8)": np.uint8,
}


class Model:
    """A bundled model by name, an `.onnx` file, or a `.pt` file with the train extra.

    A float input is N x C x H x W in RGB order from 0 to 1. A uint8 input is N x H x W x C,
    exactly as OpenCV holds the picture.
    """

    def __init__(self, model: str | Path, *, threads: int | None = None) -> None:
        self.name = str(model)
        self.path = find_model(model)
        self._source = model_source(self.path)
        self._session = open_session(self.path, threads, self._source)
        self.card = read_card(self._session.get_modelmeta().custom_metadata_map, self.path)
        self.sha256 = hashlib.sha256(self.path.read_bytes()).hexdigest()
        first, *others = self._session.get_inputs()
        if others or len(first.shape) != 4 or first.type not in _INPUT_TYPES:
            raise FileError(self.path, "does not take one picture as its input")
        self._input, self._type = first.name, _INPUT_TYPES[first.type]
        sizes = [size if isinstance(size, int) else 0 for size in first.shape]
        order = (0, 3, 1, 2) if self._type is np.uint8 else (0, 1, 2, 3)
        self._batch, self._channels, height, width = (sizes[axis] for axis in order)
        self._fixed = (height, width) if height and width else None
        self._warned_full = False

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_session": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        """A worker process opens a session of its own."""
        vars(self).update(state, _session=open_session(state["path"], source=state["_source"]))

    def require(
        self,
        job: str,
        *,
        tasks: Collection[Task] = ("detect", "obb", "pose"),
        sensor: Sensor | None = None,
        keypoints: int | None = None,
    ) -> Model:
        """This model, unless it cannot do `job`, such as "aqua reef"."""
        card, reason = self.card, ""
        if sensor and card.sensor not in (None, sensor):
            reason = f"it was trained on {card.sensor} pictures, not {sensor} pictures"
        elif card.task not in tasks:
            needed = " or ".join(TASK_OUTPUTS[task] for task in tasks)
            reason = f"it gives {TASK_OUTPUTS[card.task]}, and the job needs {needed}"
        elif keypoints is not None and len(card.keypoints) != keypoints:
            reason = f"it gives {len(card.keypoints)} keypoints, and the job needs {keypoints}"
        if reason:
            raise AquaError(f"model {self.name} does not fit {job}: {reason}")
        return self

    def describe(self) -> dict[str, str]:
        """For `summary.json`."""
        return {"name": self.name, "sha256": self.sha256, "trained_on": self.card.trained_on}

    def detect(
        self,
        picture: Pixels,
        min_score: float | None = None,
        *,
        zoom: float | None = None,
        moved: Pixels | None = None,
    ) -> Boxes:
        """Boxes in a grey or BGR uint8 picture, strongest first.

        Coordinates run from the picture's top left corner, so the first pixel's centre is
        (0.5, 0.5). `zoom` replaces the card's scaling, unless the network takes one size only.
        `moved` is the picture's map from `imaging.foreground`, for a model whose card has `motion`.
        """
        return self.search(picture, min_score, zoom=zoom, moved=moved)[0]

    def search(
        self,
        picture: Pixels,
        min_score: float | None = None,
        *,
        zoom: float | None = None,
        moved: Pixels | None = None,
    ) -> tuple[Boxes, Boxes]:
        """As `detect`, and also the candidates, whose scores add up to the expected count."""
        letterbox = Letterbox.plan(picture, self.card, self._fixed, zoom)
        if self.card.levelled:
            picture = level(picture, letterbox.scaled)
        if self.card.clarified:
            picture = clarify(cv2.resize(picture, letterbox.scaled[::-1]))
        extra = []
        if self.card.motion:
            moved = np.zeros(letterbox.scaled, np.uint8) if moved is None else moved
            extra.append(letterbox.apply(moved, 0))
        outputs = self._run(letterbox.apply(picture, self.card.padding), *extra)
        threshold = self.card.min_score if min_score is None else min_score
        if self.card.output == "slots":
            candidates = slots.candidates(outputs, letterbox.padded[1])
            boxes = letterbox.undo(slots.merge(candidates, threshold), clip=False)
            candidates = slots.with_hidden_fish(candidates, outputs, letterbox.padded[1])
            return decoding.long_side_first(boxes), letterbox.undo(candidates, clip=False)
        oriented = self.card.task == "obb"
        boxes = letterbox.undo(self._decode(outputs[0], threshold), clip=not oriented)
        boxes = decoding.long_side_first(boxes) if oriented else boxes
        return boxes, boxes

    def _run(self, picture: Pixels, *extra: Pixels) -> list[Floats]:
        picture = np.atleast_3d(picture)
        given, wanted = picture.shape[2], (self._channels or 3) - len(extra)
        if (given, wanted) == (3, 1):
            picture = cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY)[..., None]
        elif (given, wanted) == (1, 3):
            picture = cv2.cvtColor(picture, cv2.COLOR_GRAY2BGR)
        elif given != wanted:
            raise FileError(self.path, f"takes {wanted} channels, but the picture has {given}")
        if self._type is not np.uint8:
            planes = np.array([*cv2.split(picture)[::-1], *extra])
            picture = np.divide(planes, 255, dtype=self._type)
        batch = picture[None] if self._batch <= 1 else np.stack([picture] * self._batch)
        outputs = self._session.run(None, {self._input: batch})
        return [output[0].astype(np.float32, copy=False) for output in outputs]

    def _decode(self, output: Floats, min_score: float) -> Boxes:
        if decoding.is_anchor_layout(output, self.card):
            return decoding.decode_anchors(output, self.card, min_score)
        if not decoding.is_final_layout(output, self.card):
            raise FileError(
                self.path, f"gives an output of shape {output.shape}, which is not a YOLO layout"
            )
        if output[:, 4].min() > max(min_score, self.card.min_score) and not self._warned_full:
            self._warned_full = True
            logging.getLogger(__name__).warning(
                "%s filled all %d of its detections in one frame, so counts are too low; "
                "export it with `aqua export`, which sets no such limit",
                self.name,
                len(output),
            )
        return decoding.decode_final(output, self.card, min_score)
