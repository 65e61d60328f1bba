"""The real pictures: outlined shrimp, single animals cut out of them, and empty seabeds."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np

from aqua_sensing.core.arrays import Floats, Pixels
from aqua_sensing.training.camera_fish.data import without_bars
from aqua_sensing.training.datasets.dataset import Dataset, Sample, read_picture
from aqua_sensing.training.datasets.reading import read_dataset

# Whole days and series, as the names tell them.
HELD_OUT = re.compile(r"WIN_202302|2023-12-07|object_\d+_202310|16586|IMG_00")
OUTLINE_POINTS = 96
CUTOUT_PX = 128
EVERY_NTH_SEABED = 4


@dataclass(frozen=True, eq=False)
class Outlined:
    picture: Pixels
    """BGR. A cut-out has its opacity too, and lies along its width."""
    outlines: Floats
    """Animals x OUTLINE_POINTS x 2."""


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


def cutouts(photograph: Outlined) -> Iterator[Outlined]:
    """Of the animals that are whole and hardly touch another."""
    picture = photograph.picture
    masks = [filled(outline, picture.shape) for outline in photograph.outlines]
    for outline, own in zip(photograph.outlines, masks, strict=True):
        centre, (length, width), degrees = cv2.minAreaRect(outline.astype(np.float32))
        if width > length:
            length, width, degrees = width, length, degrees + 90
        rim = cv2.dilate(own, np.ones((5, 5), np.uint8)) - own
        touched = sum(cv2.countNonZero(rim & other) for other in masks)
        whole = outline.min() > 2 and (outline + 2 < picture.shape[1::-1]).all()
        if not whole or length < CUTOUT_PX / 2 or touched > 0.15 * cv2.countNonZero(rim):
            continue
        zoom = 0.94 * CUTOUT_PX / length
        size = (CUTOUT_PX, round(zoom * width) + 8)
        move: Floats = np.asarray(cv2.getRotationMatrix2D(centre, degrees, zoom))
        move[:, 2] += np.divide(size, 2) - centre
        layers = cv2.GaussianBlur(np.dstack([picture, own]), (0, 0), 0.4 / zoom)
        moved = np.asarray(cv2.transform(outline[None], move), float)
        yield Outlined(cv2.warpAffine(layers, move, size), moved)
