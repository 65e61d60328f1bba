"""Cuts labelled fish out of a fixed camera's frames, by what differs from frames without them."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from aqua_sensing.core.arrays import Floats, Pixels

CUTOUT_SIZE = (80, 128)
MARGIN = 1.25
"""A cutout's sides over those of its box."""
MOST_OF_A_CLIP, LEAST_SIDE_PX = 150, 13
NEAR_FRAMES, BACKGROUND_FRAMES = 40, 5
# A well cut fish spans this share of its box's sides, and fills this share of its area.
LEAST_SPAN, FILLED = 0.68, (0.3, 0.85)
_INSIDE = tuple(
    slice(round(side * (1 - 1 / MARGIN) / 2), round(side * (1 + 1 / MARGIN) / 2))
    for side in CUTOUT_SIZE
)


@dataclass(frozen=True, eq=False)
class LabelledClip:
    pictures: list[Pixels]
    boxes: list[Floats]
    """For each picture, N x 4: left, top, right and bottom."""


@dataclass(frozen=True, eq=False)
class Cutout:
    layers: Floats
    """Its BGR colour less that of its surroundings, and its opacity, all in units of white."""
    sides: Floats
    """The width and height of its box."""


def fish_cutouts(clip: LabelledClip, random: np.random.Generator) -> Iterator[Cutout]:
    """Of whole fish that touch no other, where the outline comes out clean."""
    labels = [(frame, box) for frame, boxes in enumerate(clip.boxes) for box in boxes]
    for chosen in random.permutation(len(labels))[:MOST_OF_A_CLIP]:
        frame, box = labels[chosen]
        sides, limit = box[2:] - box[:2], clip.pictures[frame].shape[1::-1]
        whole = (box[:2] > 1).all() and (box[2:] + 1 < limit).all()
        if not whole or sides.prod() < LEAST_SIDE_PX**2 or _touching(clip.boxes[frame], box) > 1:
            continue
        near = sorted(range(len(clip.boxes)), key=lambda other: abs(other - frame))
        free = [other for other in near if not _touching(clip.boxes[other], box)][:NEAR_FRAMES]
        if len(free) < 2:
            continue
        patch = _patch(clip.pictures[frame], box)
        others = [_patch(clip.pictures[other], box) for other in free]
        others.sort(key=lambda other: cv2.norm(other, patch, cv2.NORM_L1))
        behind = np.median(others[:BACKGROUND_FRAMES], axis=0)
        if (outline := _outline(fitted(patch - behind))) is not None:
            colour = fitted(patch - behind.mean(axis=(0, 1)))
            yield Cutout(np.dstack([colour / 255, outline]), sides)


def decoy(picture: Pixels, random: np.random.Generator) -> Cutout:
    """A ragged piece of a picture without fish, so that being pasted does not make a fish."""
    sides = random.uniform(12, 60) * random.uniform(0.6, 1.5, 2)
    corner = random.random(2) * (picture.shape[1::-1] - sides)
    colour = fitted(_patch(picture, np.concatenate([corner, corner + sides])).astype(np.float32))
    lumps = np.pad(random.random(random.integers(3, 7, 2)), 1).astype(np.float32)
    outline = np.clip((fitted(lumps) - 0.5) * 8, 0, 1)
    if random.random() < 0.25:  # A drifting strand.
        sides *= (3, 0.4)
    colour += random.normal(0, 15) - colour.mean(axis=(0, 1))
    return Cutout(np.dstack([colour / 255, outline]), sides)


def _touching(boxes: Floats, box: Floats) -> int:
    return int(((boxes[:, :2] < box[2:]) & (boxes[:, 2:] > box[:2])).all(axis=1).sum())


def _patch(picture: Pixels, box: Floats) -> Pixels:
    size = np.rint((box[2:] - box[:2]) * MARGIN).astype(int)
    return cv2.getRectSubPix(picture, size.tolist(), ((box[:2] + box[2:] - 1) / 2).tolist())


def fitted(values: Floats) -> Floats:
    size = CUTOUT_SIZE[::-1]
    return np.asarray(cv2.resize(values.astype(np.float32), size, interpolation=cv2.INTER_CUBIC))


def _outline(difference: Floats) -> Floats | None:
    change = cv2.GaussianBlur(np.linalg.norm(difference, axis=2), (0, 0), 1.5)
    around = np.ones(CUTOUT_SIZE, bool)
    around[_INSIDE] = False
    noise, strong = np.median(change[around]), np.quantile(change[_INSIDE], 0.75)
    if strong < 2.5 * noise:
        return None
    changed = ((change > max(1.7 * noise, 0.4 * strong)) & ~around).astype(np.uint8)
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (9, 9))
    changed = cv2.medianBlur(cv2.morphologyEx(changed, cv2.MORPH_CLOSE, disc), 7)
    contours, _ = cv2.findContours(changed, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    if not contours:
        return None
    body = max(contours, key=cv2.contourArea)
    outline = cv2.fillPoly(np.zeros(CUTOUT_SIZE, np.float32), [body], 1)
    span = np.divide(cv2.boundingRect(body)[:1:-1], outline[_INSIDE].shape)
    if span.min() < LEAST_SPAN or not FILLED[0] < outline[_INSIDE].mean() < FILLED[1]:
        return None
    return np.asarray(cv2.GaussianBlur(cv2.dilate(outline, disc[2:-2:2, 2:-2:2]), (0, 0), 1.5))
