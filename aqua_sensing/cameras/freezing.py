"""Tells a picture that is only being repeated from a still scene before a working sensor.

Compression makes even a repeated picture flicker, most at key frames. But an encoder soon settles
into giving the same few pictures again, which a sensor's noise never lets it do.
"""

from __future__ import annotations

import zlib
from collections import deque

import cv2

from aqua_sensing.core.arrays import Pixels

# In grey levels. A sensor's noise changes the picture by this much on average, or after strong
# compression by the faint amount, with peaks above an encoder's rounding.
NOISE_LEVEL, FAINT_NOISE_LEVEL, ROUNDING_LEVEL = 0.02, 0.008, 1
# A change of this much in any pixel is a jump: a movement, or a key frame.
JUMP_LEVEL = 8
# How many noisy frames and new jumps an encoder may need to settle.
SETTLING_FRAMES, SETTLING_JUMPS = 12, 8
# It has settled with fewer noisy frames than this, and after this many frames without a jump.
SETTLED_NOISY_FRAMES, SETTLED_QUIET_FRAMES = 4, 15
REMEMBERED_PICTURES = 300


class Standstill:
    """A run of small grey pictures in which nothing moves."""

    def __init__(self, grey: Pixels) -> None:
        self._previous = self._last_jump = grey
        self._outline = _outline(grey)
        self._seen = deque([_checksum(grey)], REMEMBERED_PICTURES)
        self._noisy_frames = self._new_jumps = self._quiet_frames = 0
        self.jumped = False
        """Whether the latest picture differed visibly from those before it."""

    @property
    def settled(self) -> bool:
        """Whether the pictures are by now only repeats. One key frame by itself proves nothing."""
        steady = self._new_jumps < 2 or self._quiet_frames >= SETTLED_QUIET_FRAMES
        return steady and self._noisy_frames < SETTLED_NOISY_FRAMES

    def continues(self, grey: Pixels) -> bool:
        """Takes the next picture, and says whether it could be a repeat of the first."""
        if grey.shape != self._previous.shape:
            return False
        checksum = _checksum(grey)
        new = checksum not in self._seen
        if new:
            self._seen.append(checksum)
        noisy = new and _is_noisy(cv2.absdiff(grey, self._previous))
        self._noisy_frames = max(self._noisy_frames + (1 if noisy else -1), 0)
        self._previous = grey
        self.jumped = cv2.norm(grey, self._last_jump, cv2.NORM_INF) > JUMP_LEVEL
        self._quiet_frames = 0 if self.jumped else self._quiet_frames + 1
        if self.jumped:
            self._last_jump = grey
            self._new_jumps = self._new_jumps + 1 if new else 0
            if cv2.norm(_outline(grey), self._outline, cv2.NORM_INF) > JUMP_LEVEL:
                return False
        return self._noisy_frames <= SETTLING_FRAMES and self._new_jumps <= SETTLING_JUMPS


def _is_noisy(change: Pixels) -> bool:
    level = FAINT_NOISE_LEVEL if change.max() > ROUNDING_LEVEL else NOISE_LEVEL
    return cv2.mean(change)[0] > level


def _outline(grey: Pixels) -> Pixels:
    """So coarse that compression hardly changes it."""
    return cv2.pyrDown(cv2.pyrDown(cv2.pyrDown(grey)))


def _checksum(grey: Pixels) -> int:
    return zlib.crc32(grey.tobytes())
