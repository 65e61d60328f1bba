"""Whether a picture is bright and sharp enough to show animals. Levels are 8-bit greys."""

from __future__ import annotations

import cv2
import numpy as np

from aqua_sensing.cameras.types import Health
from aqua_sensing.core.arrays import Floats, Pixels

DARKEST, DAZZLED = 28, 245
# The fine detail that compression, and at most the sensor, adds to a smooth picture.
BLOCKINESS, MOST_NOISE = 0.7, 3.0
# Fine detail over coarse detail. A sharp scene gives 0.3 to 1, however murky the water.
LEAST_SHARPNESS = 0.19
# The quantile of detail that stands for a picture's strongest edges.
EDGE_QUANTILE = 0.998
# Coarse detail beyond this is the glow of a lamp, which is soft in any camera.
LAMP_GLOW = 22
# A fault ends only well clear of its limit, so that health does not flicker at dusk.
HYSTERESIS = 1.1
CLEARLY_SHARP = 1.8
# A view with less coarse detail than this has nothing in it.
FEATURELESS = 5.0
# Two pictures show the same place if less than this share differs by this many levels.
CHANGED_SHARE, CHANGED_LEVELS = 0.03, 8
# Medium detail over coarse detail: about 0.4 out of focus, and about 1 for a bare surface.
BARE_DETAIL_RATIO = 0.8
# A lamp lights a tray unevenly by at least this much. A covered lens is uniform.
LEAST_LIGHT_SPREAD = 8


class Visibility:
    """Judges one camera's thumbnails in turn as `OK`, `DARK` or `BLURRED`."""

    def __init__(self, *, over_tray: bool = False) -> None:
        """A tray may be bare from the start, whereas open water that looks bare proves nothing."""
        self.health = Health.OK
        self._over_tray = over_tray
        self._last_sharp: Pixels | None = None

    def judge(self, grey: Pixels) -> Health:
        brightest = _quantiles(grey, 0.99)[0]
        if brightest < DARKEST * (HYSTERESIS if self.health == Health.DARK else 1):
            self.health = Health.DARK
            return self.health
        sharpness, coarse = _sharpness(grey)
        if sharpness >= CLEARLY_SHARP:
            self._last_sharp = grey
        sharp = sharpness >= (HYSTERESIS if self.health == Health.BLURRED else 1)
        empty = not sharp and coarse < FEATURELESS and self._is_empty(grey)
        self.health = Health.OK if sharp or empty else Health.BLURRED
        return self.health

    def _is_empty(self, grey: Pixels) -> bool:
        """Tells a view with nothing in it from a fouled lens."""
        before = self._last_sharp
        if before is not None and not _same_place(before, grey):
            return False
        if self._over_tray and _is_bare_surface(grey):
            self._last_sharp = None  # The light may now change without looking like fouling.
            return True
        if before is None:
            return False
        # An animal that swims out is last seen at the edge. Fouling also takes the middle away.
        middle = before[tuple(slice(side // 5, -side // 5) for side in before.shape)]
        return _sharpness(middle)[0] < 1


def _same_place(before: Pixels, now: Pixels) -> bool:
    if before.shape != now.shape:
        return False
    change = cv2.absdiff(cv2.pyrDown(before), cv2.pyrDown(now))
    return bool((change > CHANGED_LEVELS).mean() < CHANGED_SHARE)


def _is_bare_surface(grey: Pixels) -> bool:
    """Lit by a lamp, and without the soft shapes that things out of focus leave."""
    half = cv2.pyrDown(grey.astype(np.float32))
    quarter = cv2.pyrDown(half)
    if min(quarter.shape) < 8:
        return False
    medium, coarse = (
        np.quantile(np.abs(_detail(one))[2:-2, 2:-2], EDGE_QUANTILE) for one in (half, quarter)
    )
    darkest, usual, brightest = np.quantile(quarter, [0.01, 0.5, 0.99])
    lit = brightest - darkest >= LEAST_LIGHT_SPREAD and usual < DAZZLED
    return bool(lit and medium >= BARE_DETAIL_RATIO * coarse)


def _sharpness(grey: Pixels) -> tuple[float, float]:
    """The sharpness, which is 1 or more for a camera in focus, and the coarse detail."""
    levels = grey.astype(np.float32)
    sixteenths = cv2.convertScaleAbs(_detail(cv2.GaussianBlur(levels, (3, 3), 0)), alpha=16)
    usual, fine = _quantiles(sixteenths, 0.5, EDGE_QUANTILE) / 16
    quarters = cv2.convertScaleAbs(_detail(cv2.pyrDown(cv2.pyrDown(levels))), alpha=4)
    coarse = min(_quantiles(quarters, EDGE_QUANTILE)[0] / 4, LAMP_GLOW)
    # Gaussian noise peaks at 4.6 times its median.
    noise = min(5.2 * usual, MOST_NOISE)
    return fine / max(noise, BLOCKINESS + LEAST_SHARPNESS * coarse), coarse


def _detail(levels: Pixels) -> Pixels:
    """What more smoothing would take away."""
    return cv2.subtract(levels, cv2.GaussianBlur(levels, (5, 5), 0))


def _quantiles(values: Pixels, *shares: float) -> Floats:
    below = cv2.calcHist([values], [0], None, [256], [0, 256]).cumsum()
    return np.interp(np.multiply(shares, values.size), below, np.arange(256) + 0.5)
