"""Reduces a sample of pictures to the maps in which their fan is looked for."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace

import cv2
import numpy as np

from aqua_sensing.core.arrays import Flags, Floats, Pixels

# The maps are resized to this many pixels, so that the fan found does not depend on the size.
_WORKING_PIXELS = 400_000


@dataclass(frozen=True)
class PictureStack:
    """Each pixel's lowest, mean and highest BGR value. The pictures' order does not matter."""

    low: Pixels
    mean: Floats
    high: Pixels

    @classmethod
    def of(cls, pictures: Iterable[Pixels]) -> PictureStack:
        stream = iter(pictures)
        low = high = next(stream)
        total, count = low.astype(np.float32), 1
        for picture in stream:
            low, high = cv2.min(low, picture), cv2.max(high, picture)
            cv2.accumulate(picture, total)
            count += 1
        return cls(low, total / count, high)


@dataclass(frozen=True)
class FanEvidence:
    """How far each pixel is from the colour around the fan, in grey levels."""

    least: Floats
    """Over all pictures. Lettering stands out here, since it never goes away."""
    mean: Floats
    most: Floats
    zoom: float
    """The maps' size over the pictures'."""

    @classmethod
    def of(cls, stack: PictureStack) -> FanEvidence:
        surround = _surround(stack.mean)
        zoom = math.sqrt(_WORKING_PIXELS / stack.mean[..., 0].size)
        method = cv2.INTER_AREA if zoom < 1 else cv2.INTER_LINEAR
        size = [max(round(side * zoom), 1) for side in stack.mean.shape[1::-1]]

        def contrast(difference: Floats) -> Floats:
            strongest = np.maximum.reduce(cv2.split(difference)).clip(0)
            if min(size) == 1:
                return cv2.resize(strongest, size)
            return cv2.resize(strongest, None, fx=zoom, fy=zoom, interpolation=method)

        low, high = stack.low - surround, stack.high - surround
        mean, most = contrast(np.abs(stack.mean - surround)), contrast(np.maximum(high, -low))
        # A title or a few blank frames must not wipe out what lasts in all the others.
        least = np.where(mean > 0.75 * most, mean, contrast(np.maximum(low, -high)))
        return cls(least, mean, most, zoom)

    def turned_over(self) -> FanEvidence:
        least, mean, most = (part[::-1].copy() for part in (self.least, self.mean, self.most))
        return replace(self, least=least, mean=mean, most=most)

    def echoes(self) -> Flags:
        """Pixels that light up. In a moving picture that leaves out lettering and panels."""
        lit, change = _clear(self.most), self.most - self.least
        strokes = cv2.morphologyEx(self.least, cv2.MORPH_TOPHAT, np.ones((15, 15), np.uint8))
        lettering = cv2.dilate(strokes, np.ones((9, 9))) > 3 * np.maximum(change, 20)
        changing: Flags = lit & _clear(change) & ~lettering
        return changing if changing.sum() > 0.1 * lit.sum() else lit


def _clear(levels: Floats) -> Flags:
    """Above the faint flicker that compression leaves around everything bright."""
    above = levels[levels > 2]
    return levels > max(0.15 * float(np.percentile(above, 85)) if len(above) else 0, 2)


def _surround(mean: Floats) -> Floats:
    """The commonest colour near the border: whichever way a fan points, it leaves most of it."""
    rim = min(mean.shape[:2]) // 25 + 1
    strips = (mean[:rim, ::2], mean[-rim:, ::2], mean[::2, :rim], mean[::2, -rim:])
    border = np.concatenate([strip.reshape(-1, 3) for strip in strips])
    coarse = np.rint(border / 4) @ (1, 65, 65**2)
    values, counts = np.unique(coarse, return_counts=True)
    return np.median(border[coarse == values[counts.argmax()]], axis=0)
