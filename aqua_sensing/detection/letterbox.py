"""Fitting a picture to a network's input, and its boxes back to the picture."""

from __future__ import annotations

from dataclasses import dataclass, replace

import cv2
import numpy as np

from aqua_sensing.core.arrays import Pixels
from aqua_sensing.core.detections import Boxes
from aqua_sensing.detection.model_card import ModelCard


@dataclass(frozen=True)
class Letterbox:
    """Sizes are (height, width). The rounding is that which Ultralytics trains with."""

    original: tuple[int, int]
    scaled: tuple[int, int]
    padded: tuple[int, int]
    corner: tuple[int, int]
    """Where the scaled picture's top left corner lies in the padded one."""

    @classmethod
    def plan(
        cls, picture: Pixels, card: ModelCard, fixed: tuple[int, int] | None, zoom: float | None
    ) -> Letterbox:
        """`fixed` is the only input size that the network takes, if it has one."""
        height, width = picture.shape[:2]
        frame = fixed or card.size
        if fixed or zoom is None:
            zoom = min(frame[0] / height, frame[1] / width) if frame else 1.0
        rows, columns = max(round(height * zoom), 1), max(round(width * zoom), 1)
        padded = fixed or (rows + -rows % card.stride, columns + -columns % card.stride)
        corner = ((padded[0] - rows) // 2, (padded[1] - columns) // 2) if frame else (0, 0)
        return cls((height, width), (rows, columns), padded, corner)

    def apply(self, picture: Pixels, padding: int) -> Pixels:
        if self.scaled != picture.shape[:2]:
            picture = cv2.resize(picture, self.scaled[::-1], interpolation=cv2.INTER_LINEAR)
        if self.padded == self.scaled:
            return picture
        top, left = self.corner
        bottom, right = (self.padded[i] - self.scaled[i] - self.corner[i] for i in (0, 1))
        return cv2.copyMakeBorder(
            picture, top, bottom, left, right, cv2.BORDER_CONSTANT, value=(padding,) * 4
        )

    def undo(self, boxes: Boxes, *, clip: bool) -> Boxes:
        """With `clip`, for upright boxes, cut them off at the picture's edges."""
        if (
            self.scaled == self.original
            and self.corner == (0, 0)
            and not clip
            and boxes.keypoints is None
        ):
            return boxes
        limit = np.array(self.original[::-1], np.float32)
        gain = np.array(self.scaled[::-1], np.float32) / limit
        corner = np.array(self.corner[::-1], np.float32)
        centres, sides = (boxes.xylwa[:, :2] - corner) / gain, boxes.xylwa[:, 2:4] / gain
        if clip:
            low, high = (np.clip(centres + side * sides, 0, limit) for side in (-0.5, 0.5))
            centres, sides = (low + high) / 2, high - low
        keypoints = boxes.keypoints
        if keypoints is not None:
            keypoints = keypoints.copy()
            keypoints[..., :2] = np.clip((keypoints[..., :2] - corner) / gain, 0, limit)
        xylwa = np.column_stack([centres, sides, boxes.xylwa[:, 4]])
        return replace(boxes, xylwa=xylwa, keypoints=keypoints)
