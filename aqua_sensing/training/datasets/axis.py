"""Oriented boxes from labels that have none: from two keypoints, or from an upright box."""

from __future__ import annotations

import logging
from dataclasses import replace

import cv2
import numpy as np

from aqua_sensing.core.arrays import Pixels
from aqua_sensing.core.corners import box_corners
from aqua_sensing.core.errors import AquaError
from aqua_sensing.training.datasets.dataset import Dataset
from aqua_sensing.training.datasets.shapes import Shape

# Such labels give no width, so a body is taken to be this share of its length wide.
WIDTH = 0.2


def along_axis(dataset: Dataset, head: str, tail: str) -> Dataset:
    """Labels that lack either point are left out, with a warning."""
    ends = head.casefold(), tail.casefold()
    if len(set(ends) & {name.casefold() for name in dataset.keypoints}) < 2:
        known = ", ".join(dataset.keypoints) or "none"
        raise AquaError(f"--axis needs two different keypoints of the labels, which have: {known}")
    samples = [
        replace(sample, shapes=[box for shape in sample.shapes if (box := _box(shape, ends))])
        for sample in dataset.samples
    ]
    pairs = zip(dataset.samples, samples, strict=True)
    if lost := sum(len(before.shapes) - len(after.shapes) for before, after in pairs):
        logging.getLogger(__name__).warning("%d labels have no axis and are left out", lost)
    return replace(dataset, samples=samples, task="obb", keypoints=[], mirrored_keypoints=[])


def along_body(shape: Shape, grey: Pixels) -> Shape:
    """The slender ellipse that fills an upright box. The echo shows which diagonal it follows."""
    if shape.oriented or len(shape.outline) != 4:
        return shape
    low, high = shape.outline.min(axis=0), shape.outline.max(axis=0)
    width, height = high - low
    slenderness = min(WIDTH, width / height, height / width)
    length = np.hypot(width, height) / np.hypot(1, slenderness)
    cosine = (width**2 - height**2) / (length**2 * (1 - slenderness**2))
    patch = cv2.getRectSubPix(
        np.ascontiguousarray(grey),
        (int(width) + 2, int(height) + 2),
        ((low + high - 1) / 2).tolist(),
    )
    slant = cv2.moments(patch - patch.min())["mu11"]
    angle = np.copysign(np.arccos(np.clip(cosine, -1, 1)) / 2, slant)
    box = np.array([(*(low + high) / 2, length, slenderness * length, angle)], np.float32)
    return replace(shape, outline=box_corners(box)[0], oriented=True)


def _box(shape: Shape, ends: tuple[str, str]) -> Shape | None:
    points = {name.casefold(): np.array(point[:2]) for name, point in shape.points.items()}
    head, tail = (points.get(name) for name in ends)
    if head is None or tail is None or (head == tail).all():
        return None
    across = (head - tail)[::-1] * (-1, 1) * WIDTH / 2
    corners = [head + across, head - across, tail - across, tail + across]
    return Shape(shape.label, np.array(corners, np.float32), oriented=True)
