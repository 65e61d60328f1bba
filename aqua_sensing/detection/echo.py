"""The detector without weights: elongated echoes that stand out from the background."""

from __future__ import annotations

import cv2
import numpy as np

from aqua_sensing.core.arrays import Floats, Ints, Pixels
from aqua_sensing.core.detections import Boxes
from aqua_sensing.core.frames import FanImage
from aqua_sensing.detection.detector import boxes_in_metres

VERSION = "1"
DEFAULT_MIN_SCORE = 0.5
MIN_LEVELS = 10.0
NOISE_MULTIPLE = 3.5
# An echo's outline is drawn where it falls to this share of the nearby peak's grey levels.
OUTLINE_SHARE = 0.5
MIN_AREA_PX = 8
MIN_LENGTH_PX = 5.0
MIN_ELONGATION = 1.4
_NEARBY = np.ones((7, 7), np.uint8)


class EchoDetector:
    """Crossing fish merge into one echo here; the bundled network tells them apart."""

    def __init__(self, min_score: float | None = None) -> None:
        self._min_score = min_score or DEFAULT_MIN_SCORE

    def describe(self) -> dict[str, str]:
        return {"name": "echo", "version": VERSION, "trained_on": "nothing: it has no weights"}

    def detect(self, image: FanImage) -> Boxes:
        excess = cv2.subtract(image.image, image.background)
        threshold = max(MIN_LEVELS, NOISE_MULTIPLE * _noise(image))
        outline = cv2.convertScaleAbs(cv2.dilate(excess, _NEARBY), alpha=OUTLINE_SHARE)
        echoes = excess > np.maximum(outline, np.uint8(min(threshold, 255)))
        count, labels = cv2.connectedComponents(echoes.view(np.uint8))
        pixels = np.flatnonzero(echoes)
        if not len(pixels):
            return Boxes.empty()
        owner = labels.ravel()[pixels] - 1
        area = np.bincount(owner, minlength=count - 1)
        levels = excess.ravel()[pixels]
        uvlwa = _fit_boxes(owner, pixels, levels, image.grid.width)
        # Evidence grows with an echo's contrast and, up to a body's worth, with its area.
        evidence = np.bincount(owner, levels) / area / threshold * np.minimum(area / 25, 1) ** 0.5
        scores = evidence**3 / (evidence**3 + 1.25**3)
        length, width = uvlwa[:, 2], uvlwa[:, 3]
        fish = (area >= MIN_AREA_PX) & (scores >= self._min_score)
        fish &= length >= np.maximum(MIN_LENGTH_PX, MIN_ELONGATION * width)
        return boxes_in_metres(uvlwa[fish], scores[fish], image.grid)


def _noise(image: FanImage) -> float:
    """The speckle's spread in grey levels, from the pixels below the background: fish are not."""
    shortfall = cv2.subtract(image.background, image.image)
    below = cv2.countNonZero(shortfall)
    return 1.1 * cv2.sumElems(shortfall)[0] / below if below else 0.0


def _fit_boxes(owner: Ints, pixels: Ints, levels: Pixels, row_px: int) -> Floats:
    """Each echo's ellipse of equal second moments. The weighted centre is the steadier one."""
    v, u = np.divmod(pixels, row_px)
    area, mass = np.bincount(owner), np.bincount(owner, levels)
    du, dv = (each - (np.bincount(owner, each) / area)[owner] for each in (u, v))
    uu, vv, uv = (np.bincount(owner, each) / area for each in (du * du, dv * dv, du * dv))
    mean, spread = (uu + vv) / 2 + 1 / 12, np.hypot((uu - vv) / 2, uv)
    centre = (np.bincount(owner, each * levels) / mass for each in (u, v))
    sides = (4 * np.sqrt(mean + spread), 4 * np.sqrt(mean - spread))
    return np.column_stack([*centre, *sides, np.arctan2(2 * uv, uu - vv) / 2])
