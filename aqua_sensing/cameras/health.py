"""Tells a camera that sees nothing from one that sees no animals."""

from __future__ import annotations

from dataclasses import replace

import cv2
import numpy as np

from aqua_sensing.cameras.types import CameraFrame, Health
from aqua_sensing.core.arrays import Floats, Pixels
from aqua_sensing.core.stage import Stage

THUMBNAIL_PX = 240
# Levels are those of an 8-bit thumbnail.
BLACK_BAR, DARKEST = 3, 28
# The fine detail that compression, and at most the sensor, adds to a smooth picture.
BLOCKINESS, MOST_NOISE = 0.7, 3.0
# Fine detail over coarse detail. A sharp scene gives 0.3 to 1, however murky the water.
LEAST_SHARPNESS = 0.19
EDGES = 0.998
# Coarse detail beyond this is the glow of a lamp, which is soft in any camera.
LAMP = 22
# A fault ends only well clear of its limit, so that dusk does not flicker.
RECOVERY = 1.1
# A smooth tray that its last animal has left: how sharp that was, the most coarse detail that
# remains, and the share of the picture that may since have changed by a number of levels.
CLEARLY_SHARP, FEATURELESS, LEFT_SHARE, LEFT_LEVELS = 1.8, 5.0, 0.03, 8
FROZEN_S, FROZEN_FRAMES = 2.0, 4
# What compression does to a picture that repeats: on average and at worst, and at a key frame.
REPEAT_MEAN, REPEAT_PEAK, KEY_PEAK = 0.02, 8, 40
KEY_EVERY_S, KEY_EVERY_FRAMES, SETTLING_FRAMES = 0.35, 4, 12


def halved(picture: Pixels, least_px: int) -> tuple[Pixels, int]:
    """As often as leaves it that long, with the factor. No other shrinking is nearly as fast."""
    factor = 1
    while max(picture.shape[:2]) >= 2 * least_px and min(picture.shape[:2]) > 1:
        height, width = (side // 2 for side in picture.shape[:2])
        even = picture[: 2 * height, : 2 * width]
        picture, factor = (
            cv2.resize(even, (width, height), interpolation=cv2.INTER_AREA),
            2 * factor,
        )
    return picture, factor


def thumbnail(picture: Pixels) -> Pixels:
    """Grey, without black bars, and without the margins where cameras write the time."""
    small, _ = halved(picture, THUMBNAIL_PX)
    grey = small if small.ndim == 2 else cv2.cvtColor(small, cv2.COLOR_BGR2GRAY)
    _, _, width, height = box = cv2.boundingRect((grey > BLACK_BAR).view(np.uint8))
    if 4 * width * height > grey.size:
        grey = grey[box[1] :, box[0] :][:height, :width]
    rows, columns = grey.shape
    return grey[rows // 8 : rows - rows // 8, columns // 20 : columns - columns // 20]


class Eye:
    """Judges one camera's thumbnails in turn."""

    def __init__(self) -> None:
        self.health = Health.OK
        self._sharp: Pixels | None = None

    def judge(self, grey: Pixels) -> Health:
        if _quantiles(grey, 0.99)[0] < DARKEST * (RECOVERY if self.health == Health.DARK else 1):
            self.health = Health.DARK
            return self.health
        sharpness, coarse = _sharpness(grey)
        if sharpness >= CLEARLY_SHARP:
            self._sharp = grey
        sees = sharpness >= (RECOVERY if self.health == Health.BLURRED else 1)
        sees = sees or (coarse < FEATURELESS and self._was_left(grey))
        self.health = Health.OK if sees else Health.BLURRED
        return self.health

    def _was_left(self, grey: Pixels) -> bool:
        """A fouled lens and a bare tray look alike, but only the tray's detail walks out."""
        if self._sharp is None or self._sharp.shape != grey.shape:
            return False
        change = cv2.absdiff(*(cv2.pyrDown(each) for each in (self._sharp, grey)))
        middle = self._sharp[tuple(slice(side // 5, -side // 5) for side in grey.shape)]
        return bool((change > LEFT_LEVELS).mean() < LEFT_SHARE and _sharpness(middle)[0] < 1)


def _sharpness(grey: Pixels) -> tuple[float, float]:
    """Its fine detail over the least that a camera in focus gives, and its coarse detail."""
    levels = grey.astype(np.float32)
    sixteenths = cv2.convertScaleAbs(_detail(cv2.GaussianBlur(levels, (3, 3), 0)), alpha=16)
    usual, fine = _quantiles(sixteenths, 0.5, EDGES) / 16
    quarters = cv2.convertScaleAbs(_detail(cv2.pyrDown(cv2.pyrDown(levels))), alpha=4)
    coarse = min(_quantiles(quarters, EDGES)[0] / 4, LAMP)
    # Gaussian noise peaks at 4.6 times its median.
    noise = min(5.2 * usual, MOST_NOISE)
    return fine / max(noise, BLOCKINESS + LEAST_SHARPNESS * coarse), coarse


def _detail(levels: Pixels) -> Pixels:
    """What more smoothing would take away."""
    return cv2.subtract(levels, cv2.GaussianBlur(levels, (5, 5), 0))


def _quantiles(values: Pixels, *shares: float) -> Floats:
    below = cv2.calcHist([values], [0], None, [256], [0, 256]).cumsum()
    return np.interp(np.multiply(shares, values.size), below, np.arange(256) + 0.5)


class _Still:
    """A picture, and whether later ones only repeat it."""

    def __init__(self, time_s: float, grey: Pixels) -> None:
        self._key = self._previous = grey
        self._key_s, self._since_key, self._noisy = time_s, 0, 0

    @property
    def settled(self) -> bool:
        return self._noisy < FROZEN_FRAMES

    def goes_on(self, time_s: float, grey: Pixels) -> bool:
        if grey.shape != self._key.shape:
            return False
        noisy = cv2.norm(grey, self._previous, cv2.NORM_L1) > REPEAT_MEAN * grey.size
        sudden = cv2.norm(grey, self._previous, cv2.NORM_INF) > REPEAT_PEAK
        peak = cv2.norm(grey, self._key, cv2.NORM_INF)
        self._previous, self._since_key = grey, self._since_key + 1
        # An encoder soon settles on a picture. A working sensor never does.
        self._noisy = max(self._noisy + (1 if noisy else -1), 0)
        if self._noisy > SETTLING_FRAMES:
            return False
        if not sudden:
            return peak <= REPEAT_PEAK
        due = self._since_key >= KEY_EVERY_FRAMES and time_s - self._key_s >= KEY_EVERY_S
        self._key, self._key_s, self._since_key = grey, time_s, 0
        return due and peak <= KEY_PEAK


class HealthCheck(Stage[CameraFrame, CameraFrame]):
    """Sets each frame's health. A repeated picture waits until it is clear whether it is frozen."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self._eye = Eye()
        self._held: list[CameraFrame] = []
        self._still: _Still | None = None
        self._frozen, self._frames = False, 0

    def step(self, item: CameraFrame) -> list[CameraFrame]:
        if item.info.health == Health.OFFLINE:
            return [item]
        time_s, grey, released = item.info.time_s, thumbnail(item.picture), []
        if not (self._still and self._still.goes_on(time_s, grey)):
            released = self._release()
            self._frozen = False
            self._still = _Still(time_s, grey)
            self._eye.judge(grey)
        elif len(self._held) > SETTLING_FRAMES:
            # One picture serves them all, so waiting takes little memory.
            item = replace(item, picture=self._held[-1].picture)
        self._held.append(item)
        self._frames += 1
        waited_s = time_s - self._held[0].info.time_s
        long_enough = len(self._held) >= FROZEN_FRAMES and waited_s >= FROZEN_S
        self._frozen |= long_enough and self._still.settled
        return released + self._release() if self._frozen else released

    def flush(self) -> list[CameraFrame]:
        # A recording too short for the wait is frozen if most of it is one picture.
        if self._still and 3 * len(self._held) > 2 * self._frames:
            self._frozen |= len(self._held) >= FROZEN_FRAMES and self._still.settled
        return self._release()

    def _release(self) -> list[CameraFrame]:
        health = self._eye.health or (Health.FROZEN if self._frozen else Health.OK)
        held, self._held = self._held, []
        return [replace(frame, info=replace(frame.info, health=health)) for frame in held]
