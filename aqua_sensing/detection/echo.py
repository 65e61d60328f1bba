"""The detector without weights: elongated echoes that stand out from the background."""

from __future__ import annotations

import cv2
import numpy as np

from aqua_sensing.core.arrays import Floats, Ints, Pixels
from aqua_sensing.core.detections import Boxes
from aqua_sensing.core.frames import FanImage
from aqua_sensing.detection.detector import Detector, boxes_in_metres
from aqua_sensing.detection.lengths import with_measured_lengths
from aqua_sensing.imaging.denoise import close_and_open

VERSION = "3"
DEFAULT_MIN_SCORE = 0.5
# The grey scale draws noise at about a third of this.
MIN_LEVELS = 12.0
NOISE_MULTIPLE = 3.85
# An echo's outline is drawn where it falls to this share of the nearby peak's grey levels.
OUTLINE_SHARE = 0.5
MIN_AREA_PX = 8
MIN_LENGTH_PX = 5.0
MIN_ELONGATION = 1.4
MAX_WIDTH_PX = 20.0
_NOISE_WINDOW = (41, 41)
_NEARBY = np.ones((7, 7), np.uint8)


class EchoDetector(Detector):
    """Crossing fish merge into one echo here; the bundled network tells them apart."""

    def __init__(self, min_score: float | None = None) -> None:
        self._min_score = min_score or DEFAULT_MIN_SCORE

    def describe(self) -> dict[str, str]:
        return {"name": "echo", "version": VERSION, "trained_on": "nothing: it has no weights"}

    def search(self, image: FanImage) -> tuple[Boxes, Boxes]:
        # Speckle would break a thresholded echo into pieces.
        whole = cv2.copyTo(close_and_open(image.image), image.image)
        excess = cv2.subtract(whole, image.background)
        thresholds = _thresholds(cv2.subtract(image.background, whole))
        outline = cv2.convertScaleAbs(cv2.dilate(excess, _NEARBY), alpha=OUTLINE_SHARE)
        echoes = excess > cv2.max(outline, thresholds)
        count, labels = cv2.connectedComponents(echoes.view(np.uint8))
        pixels = np.flatnonzero(echoes)
        if not len(pixels):
            return Boxes.empty(), Boxes.empty()
        owner = labels.ravel()[pixels].astype(np.intp) - 1
        area = np.bincount(owner, minlength=count - 1)
        levels = excess.ravel()[pixels]
        uvlwa = _fit_boxes(owner, pixels, levels, image.grid.width)
        # Evidence grows with an echo's contrast and, up to a body's worth, with its area.
        contrast = np.bincount(owner, levels) / area
        threshold = np.bincount(owner, thresholds.ravel()[pixels]) / area
        evidence = contrast / threshold * np.minimum(area / 25, 1) ** 0.5
        scores = evidence**3 / (evidence**3 + 1.15**3)
        length, width = uvlwa[:, 2], uvlwa[:, 3]
        fish = (area >= MIN_AREA_PX) & (width <= MAX_WIDTH_PX) & (scores >= self._min_score)
        fish &= length >= np.maximum(MIN_LENGTH_PX, MIN_ELONGATION * width)
        boxes = with_measured_lengths(boxes_in_metres(uvlwa[fish], scores[fish], image.grid), image)
        return boxes, boxes


def _thresholds(shortfall: Pixels) -> Pixels:
    """From the speckle's spread below the background, where no fish is: overall, and nearby."""
    overall = cv2.sumElems(shortfall)[0] / max(cv2.countNonZero(shortfall), 1)
    # Half of the pixels fall short. Shadows fall far shorter, so their part is capped.
    capped = cv2.threshold(shortfall, 3 * overall, 0, cv2.THRESH_TRUNC)[1]
    nearby = cv2.blur(cv2.convertScaleAbs(capped, alpha=2 * NOISE_MULTIPLE), _NOISE_WINDOW)
    least = max(MIN_LEVELS, NOISE_MULTIPLE * overall)
    return np.clip(nearby, min(round(least), 255), 255)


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
