"""Cuts labelled animals out of a still camera's pictures, where they differ from the background."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from aqua_sensing.core.arrays import Floats, Pixels

CUTOUT_SHAPE = (48, 96)
MARGIN = 1.25
"""A cutout is this many times as large as its box."""
LEAST_LENGTH_PX, MOST_TRIED = 14, 150
BACKGROUND_FRAMES, LEAST_BACKGROUND_FRAMES = 7, 3


@dataclass(frozen=True)
class Cutout:
    layers: Floats
    """`CUTOUT_SHAPE` x 4: colours as multiples of the surrounding water's, and opacity."""
    box: Floats
    """Centre, width and height in the picture that it is from, and the class."""


def cut_out(pictures: Sequence[Pixels], boxes: Sequence[Floats]) -> Iterator[Cutout]:
    """From one recording, in order. Animals that do not stand out clearly are left out."""
    large = [own[own[:, 2:4].max(axis=1) >= LEAST_LENGTH_PX] for own in boxes]
    for at in range(0, len(pictures), sum(map(len, large)) // MOST_TRIED + 1):
        picture, own = pictures[at], boxes[at]
        near = sorted(
            range(max(at - 60, 0), min(at + 60, len(pictures))), key=lambda i: abs(i - at)
        )
        near = [index for index in near if pictures[index].shape == picture.shape]
        for box in large[at]:
            whole = np.all(
                np.abs(2 * box[:2] - picture.shape[1::-1]) + box[2:4] + 2 < picture.shape[1::-1]
            )
            if not whole or touching(box, own).sum() > 1:
                continue
            clear = (index for index in near if not touching(box, boxes[index]).any())
            behind = [
                _crop(pictures[index], box)
                for index, _ in zip(clear, range(BACKGROUND_FRAMES), strict=False)
            ]
            if len(behind) >= LEAST_BACKGROUND_FRAMES:
                layers = _layers(_crop(picture, box), np.median(behind, axis=0))
                if layers is not None:
                    yield Cutout(layers, box)


def touching(box: Floats, others: Floats) -> np.ndarray:
    """Boxes are a centre, a width and a height along the last axis."""
    apart = np.abs(box[..., :2] - others[..., :2]) * 2
    return np.asarray((apart < box[..., 2:4] + others[..., 2:4]).all(axis=-1))


def _crop(picture: Pixels, box: Floats) -> Pixels:
    size = np.maximum(np.rint(box[2:4] * MARGIN), 1).astype(int).tolist()
    patch = cv2.getRectSubPix(picture, size, (box[:2] - 0.5).tolist())
    return cv2.resize(patch, CUTOUT_SHAPE[::-1]).astype(np.float32)


def _layers(patch: Pixels, background: Pixels) -> Floats | None:
    down, across = np.meshgrid(
        *(np.linspace(-MARGIN, MARGIN, n) for n in CUTOUT_SHAPE), indexing="ij"
    )
    reach = (down**4 + across**4) ** 0.25
    change = cv2.GaussianBlur(np.abs(patch - background).mean(axis=2), (0, 0), 1.5)
    unrest, body = np.median(change[reach > 1.1]), np.quantile(change[reach < 0.8], 0.7)
    if body < 2.5 * unrest + 3:
        return None
    opacity = np.clip((change - 1.3 * unrest) / (0.5 * (body - 1.3 * unrest)), 0, 1)
    # Parts of a body match the background by chance.
    opacity = cv2.morphologyEx(opacity, cv2.MORPH_CLOSE, np.ones((9, 13), np.uint8))
    opacity = cv2.GaussianBlur(opacity, (0, 0), 1.2) * np.clip((1.2 - reach) / 0.2, 0, 1)
    colours = (patch + 8) / (background.mean(axis=(0, 1)) + 8)
    return np.dstack([colours, opacity]).astype(np.float32)
