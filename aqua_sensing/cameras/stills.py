"""Tells separate stills from the frames of a film, since a folder of pictures may hold either."""

from __future__ import annotations

import cv2
import numpy as np

from aqua_sensing.cameras.thumbnails import small_grey
from aqua_sensing.core.arrays import Floats, Pixels

# From one frame to the next an animal shifts by less than this many lengths, or goes straight on.
NEAR, AHEAD, TURN_RAD = 0.25, 1.0, 0.5
# Once matching pairs lead by this many, startled animals no longer end a film.
FILM_EVIDENCE = 5
# Thumbnails of a fixed camera's consecutive frames correlate by over 0.9, and nearly all of
# separate photographs by less than this. Grey levels within the noise say nothing.
THUMBNAIL_PX, ALIKE, NOISE_LEVELS = 32, 0.85, 2.0


class Stills:
    def __init__(self) -> None:
        self._before: Floats = np.zeros((0, 5))
        self._thumbnail: Floats | None = None
        self._film_evidence = 0

    def is_new_scene(self, xylwa: Floats, picture: Pixels | None = None) -> bool:
        """Given the boxes of each picture's animals in turn, and the picture if it may be a still.

        Large or crowded animals seem to follow on from any others, so boxes alone can mislead.
        """
        before, self._before = self._before, xylwa
        if picture is not None and self._shows_another_view(picture):
            self._film_evidence = min(self._film_evidence, 0) - 1
        elif self._film_evidence < FILM_EVIDENCE and len(before) and len(xylwa):
            if _follows(before, xylwa):
                self._film_evidence = max(self._film_evidence, -FILM_EVIDENCE) + 1
                return False
            self._film_evidence -= 1
        return self._film_evidence < 0

    def _shows_another_view(self, picture: Pixels) -> bool:
        small = cv2.resize(small_grey(picture), (THUMBNAIL_PX,) * 2, interpolation=cv2.INTER_AREA)
        before, now = self._thumbnail, small - small.mean()
        self._thumbnail = now
        if before is None:
            return False
        return bool((before * now).mean() + NOISE_LEVELS**2 < ALIKE * before.std() * now.std())


def _follows(before: Floats, now: Floats) -> bool:
    """Whether half of the animals, in the picture with fewer, are in the other too."""
    u, v, length, _, angle = before.T[:, :, None]
    shift = (now[:, 0] - u + 1j * (now[:, 1] - v)) * np.exp(-1j * angle) / length
    ahead = (np.abs(shift.real) < AHEAD) & (np.abs(shift.imag) < NEAR)
    same = (np.abs(shift) < NEAR) | ahead & (np.abs(np.sin(now[:, 4] - angle)) < TURN_RAD)
    return bool(2 * same.any(axis=0).sum() >= min(len(before), len(now)))
