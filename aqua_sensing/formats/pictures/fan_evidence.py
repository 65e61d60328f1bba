"""What a few exported pictures show of the fan, apart from labels, colour bars and panels."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import numpy as np

from aqua_sensing.core.arrays import Flags, Floats, Pixels

# Grey levels: above these a pixel differs from the surround on average, or changes over time.
_LIT, _CHANGING = 2.0, 12
_LETTERING = 215
_CANDIDATES = 3


@dataclass(frozen=True)
class Evidence:
    lit: Flags
    """Pixels whose mean differs from the surround's colour."""
    shapes: list[Flags]
    """The largest solid areas among them, largest first."""
    echoes: Flags
    """Pixels that change over time, other than bright lettering such as a clock."""

    def cloud(self) -> Flags:
        """The largest shape that changes over time, with the scattered echoes around it."""
        live = [shape for shape in self.shapes if self.echoes[shape].mean() > 0.2] or self.shapes
        if not live:
            return np.zeros_like(self.lit)
        marks = live[0] | self.echoes
        reach = max(marks.shape) // 25 + 1
        _, groups = cv2.connectedComponents(
            cv2.dilate(marks.view(np.uint8), np.ones((reach, reach)))
        )
        cloud: Flags = marks & (groups == groups[live[0]][0])
        return cloud


def gather(pictures: Iterable[Pixels]) -> Evidence:
    """Reduce 8-bit BGR pictures of one size, without holding them."""
    stream = iter(pictures)
    low = high = next(stream)
    total, count = low.astype(np.float32), 1
    for picture in stream:
        low, high = cv2.min(low, picture), cv2.max(high, picture)
        cv2.accumulate(picture, total)
        count += 1
    mean = total / count
    # Whichever way a fan points, it leaves most of the border to the surround.
    border = np.concatenate([mean[0], mean[-1], mean[:, 0], mean[:, -1]])
    coarse = np.rint(border / 4) @ (1, 65, 65**2)
    values, counts = np.unique(coarse, return_counts=True)
    surround = np.median(border[coarse == values[counts.argmax()]], axis=0)
    contrast = np.maximum.reduce(cv2.split(np.abs(mean - surround)))
    change = np.maximum.reduce(cv2.split(high - low))
    lettering = cv2.dilate(np.maximum.reduce(cv2.split(high)), np.ones((25, 25))) > _LETTERING
    return Evidence(contrast > _LIT, _solid_shapes(contrast), (change > _CHANGING) & ~lettering)


def _solid_shapes(contrast: Floats) -> list[Flags]:
    """The largest lit areas, rid of lettering and lines."""
    lit = contrast[::4, ::4][contrast[::4, ::4] > _LIT]
    if not len(lit):
        return []
    # Compression smears a bright fan a little way into the surround.
    threshold = max(_LIT, 0.4 * float(np.percentile(lit, 20)))
    size = 2 * round(min(contrast.shape) / 200) + 3
    mask = cv2.medianBlur((contrast > threshold).astype(np.uint8), 3)
    mask = cv2.morphologyEx(mask, cv2.MORPH_OPEN, np.ones((size, size), np.uint8))
    # Dark range rings must not cut the fan into bands.
    mask = cv2.morphologyEx(mask, cv2.MORPH_CLOSE, np.ones((5, 5), np.uint8))
    _, labels, stats, _ = cv2.connectedComponentsWithStats(mask)
    areas = stats[1:, cv2.CC_STAT_AREA]
    largest = np.argsort(-areas)[:_CANDIDATES]
    return [labels == index + 1 for index in largest if areas[index] > 0.005 * mask.size]
