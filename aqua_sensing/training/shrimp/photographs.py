"""The real pictures: outlined shrimp and empty seabeds."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np

from aqua_sensing.core.arrays import Floats, Pixels
from aqua_sensing.training.camera_fish.data import without_bars
from aqua_sensing.training.datasets.dataset import Dataset, Sample, read_picture
from aqua_sensing.training.datasets.reading import read_dataset

# Whole days and series, as the names tell them.
HELD_OUT = re.compile(r"WIN_202302|2023-12-07|object_\d+_202310|16586|IMG_00|DSC")
# Fewer would cut off the sharp tips, and the boxes would be short.
OUTLINE_POINTS = 384
EVERY_NTH_SEABED = 4


@dataclass(frozen=True, eq=False)
class Outlined:
    picture: Pixels
    """BGR. A cut-out has its opacity too, and lies along its width."""
    outlines: Floats
    """Animals x points x 2."""


def shrimp_photographs(data: Path) -> Dataset:
    dataset = read_dataset(data / "shrimp-photos-yolo")
    samples = [
        replace(sample, split="test" if HELD_OUT.match(sample.picture.name) else "train")
        for sample in dataset.split("train")
    ]
    return replace(dataset, samples=samples, sensor="camera")


def seabeds(data: Path) -> list[Pixels]:
    empty = [one for one in read_dataset(data / "deepfish-yolo").samples if not one.shapes]
    return [without_bars(sample)[0] for sample in empty[::EVERY_NTH_SEABED]]


def outlined(sample: Sample) -> Outlined:
    outlines = [_evenly_spaced(shape.outline) for shape in sample.shapes]
    return Outlined(read_picture(sample.picture), np.reshape(outlines, (-1, OUTLINE_POINTS, 2)))


def _evenly_spaced(outline: Floats) -> Floats:
    ring = np.vstack([outline, outline[:1]])
    reached = np.append(0, np.linalg.norm(np.diff(ring, axis=0), axis=1).cumsum())
    wanted = np.linspace(0, reached[-1], OUTLINE_POINTS, endpoint=False)
    return np.column_stack([np.interp(wanted, reached, axis) for axis in ring.T])


def filled(outline: Floats, size: tuple[int, ...]) -> Pixels:
    corners = np.rint((outline - 0.5) * 16).astype(np.int32)
    return cv2.fillPoly(np.zeros(size[:2], np.uint8), [corners], 255, shift=4)
