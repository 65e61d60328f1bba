"""Small copies of a camera's pictures."""

from __future__ import annotations

import cv2
import numpy as np

from aqua_sensing.core.arrays import Pixels

THUMBNAIL_PX = 240
BLACK_BAR_LEVEL = 3


def halved(picture: Pixels, least_px: int) -> tuple[Pixels, int]:
    """The picture, halved until its longer side is under twice `least_px`, and the factor.

    OpenCV halves a picture much faster than it shrinks one by any other factor.
    """
    factor = 1
    while max(picture.shape[:2]) >= 2 * least_px and min(picture.shape[:2]) > 1:
        height, width = (side // 2 for side in picture.shape[:2])
        even = picture[: 2 * height, : 2 * width]
        picture = cv2.resize(even, (width, height), interpolation=cv2.INTER_AREA)
        factor *= 2
    return picture, factor


def small_grey(picture: Pixels, least_px: int = THUMBNAIL_PX) -> Pixels:
    small, _ = halved(picture, least_px)
    return small if small.ndim == 2 else cv2.cvtColor(small, cv2.COLOR_BGR2GRAY)


def without_margins(grey: Pixels) -> Pixels:
    """Leaves out the edges, where cameras write the time."""
    rows, columns = grey.shape
    return grey[rows // 8 : rows - rows // 8, columns // 20 : columns - columns // 20]


def thumbnail(picture: Pixels) -> Pixels:
    """Small and grey, without black bars or margins."""
    grey = small_grey(picture)
    left, top, width, height = cv2.boundingRect((grey > BLACK_BAR_LEVEL).view(np.uint8))
    if 4 * width * height > grey.size:
        grey = grey[top : top + height, left : left + width]
    return without_margins(grey)
