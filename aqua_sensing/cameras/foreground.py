"""What moves before a fixed camera, where a fish stands out even if it matches the rock."""

from __future__ import annotations

import cv2
import numpy as np

from aqua_sensing.cameras.thumbnails import small_grey
from aqua_sensing.core.arrays import Floats, Pixels
from aqua_sensing.imaging.ranking import lowest_values

MAP_PX = 192
# The background is the median of this many earlier frames, which lie ever further apart.
FEWEST_KEPT, MOST_KEPT, WIDEST_GAP = 2, 12, 32
# In grey levels: the change that any camera shows, and the share of the usual change that is noise.
LEAST_NOISE, USUAL_SHARE = 1.2, 0.8
LEVELS = 64
"""What the map gains for each doubling of the change."""


class Motion:
    """Give it one camera's frames in turn. Frames of another size start it anew."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self._kept: list[Floats] = []
        self._gap = self._wait = 1
        self._usual: tuple[Floats, Floats] | None = None

    def step(self, picture: Pixels) -> Pixels:
        """A small map of how far the picture is from the background. All 0 until there is one."""
        detail = _detail(picture)
        if self._kept and self._kept[0].shape != detail.shape:
            self.reset()
        moved: Pixels = np.zeros(detail.shape, np.uint8)
        if self._usual:
            background, noise = self._usual
            change = cv2.GaussianBlur(np.abs(detail - background), (3, 3), 0) / noise
            moved = cv2.convertScaleAbs(cv2.log(np.maximum(change, 1)), alpha=LEVELS / np.log(2))
        self._wait -= 1
        if not self._wait:
            self._keep(detail)
        return moved

    def _keep(self, detail: Floats) -> None:
        self._kept.append(detail)
        if len(self._kept) > MOST_KEPT and self._gap < WIDEST_GAP:
            self._kept, self._gap = self._kept[::2], 2 * self._gap
        self._kept, self._wait = self._kept[-MOST_KEPT:], self._gap
        if len(self._kept) >= FEWEST_KEPT:
            background = _median(self._kept)
            # Weed, ripples and a camera that sways change all the time, and so count for little.
            changes = [cv2.blur(np.abs(one - background), (3, 3)) for one in self._kept]
            usual = cv2.GaussianBlur(_median(changes), (0, 0), 2)
            self._usual = background, LEAST_NOISE + USUAL_SHARE * usual


def _detail(picture: Pixels) -> Floats:
    """Small and grey, less its mean level, which follows the clouds and the exposure."""
    grey = small_grey(picture, MAP_PX)
    size = [max(round(side * MAP_PX / max(grey.shape)), 1) for side in grey.shape[::-1]]
    levels = np.asarray(cv2.resize(grey.astype(np.float32), size), np.float32)
    return levels - levels.mean()


def _median(pictures: list[Pixels]) -> Floats:
    ranked = lowest_values(pictures, len(pictures) // 2 + 1)
    return (ranked[-1] + ranked[(len(pictures) - 1) // 2]) / 2
