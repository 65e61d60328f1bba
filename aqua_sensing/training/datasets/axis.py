"""Oriented boxes from the keypoints at an animal's two ends."""

from __future__ import annotations

import logging
from dataclasses import replace

import numpy as np

from aqua_sensing.core.errors import AquaError
from aqua_sensing.training.datasets.dataset import Dataset
from aqua_sensing.training.datasets.shapes import Shape

# Two points give no width, so every box gets a shrimp's: this share of its length.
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


def _box(shape: Shape, ends: tuple[str, str]) -> Shape | None:
    points = {name.casefold(): np.array(point[:2]) for name, point in shape.points.items()}
    head, tail = (points.get(name) for name in ends)
    if head is None or tail is None or (head == tail).all():
        return None
    across = (head - tail)[::-1] * (-1, 1) * WIDTH / 2
    corners = [head + across, head - across, tail - across, tail + across]
    return Shape(shape.label, np.array(corners, np.float32), oriented=True)
