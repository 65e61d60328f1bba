"""Choosing varied frames from a stream of any length."""

from __future__ import annotations

import cv2
import numpy as np

from aqua_sensing.core.arrays import Pixels

THUMBNAIL = (96, 96)
# A frame is a near-duplicate if no part of its thumbnail differs by this many grey levels.
SAME_WITHIN = 12


class FramePicker:
    """Keeps up to `count` frames, trading the most alike for newcomers that differ more."""

    def __init__(self, count: int) -> None:
        self._thumbnails = np.zeros((count, THUMBNAIL[0] * THUMBNAIL[1]), np.float32)
        self._distances = np.full((count, count), np.inf, np.float32)
        self._kept = 0

    def offer(self, picture: Pixels) -> int | None:
        """The slot that the picture takes, replacing what was there; None if it is dropped."""
        grey = cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY) if picture.ndim == 3 else picture
        thumbnail = cv2.resize(grey, THUMBNAIL, interpolation=cv2.INTER_AREA).ravel()
        differences = np.abs(self._thumbnails[: self._kept] - thumbnail)
        if (differences.max(axis=1) < SAME_WITHIN).any():
            return None
        distances = np.linalg.norm(differences, axis=1)
        if self._kept < len(self._thumbnails):
            slot = self._kept
            self._kept += 1
        else:
            nearest = self._distances.min(axis=1)
            slot = int(nearest.argmin())
            if distances.min() <= nearest[slot]:
                return None
        self._thumbnails[slot] = thumbnail
        self._distances[slot, : len(distances)] = distances
        self._distances[: len(distances), slot] = distances
        self._distances[slot, slot] = np.inf
        return slot
