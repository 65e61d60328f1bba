"""Cuts whole sonar frames, labelled as in the reef paper, into the strips that a survey shows."""

from __future__ import annotations

import logging
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from aqua_sensing.core.arrays import Floats
from aqua_sensing.core.context import FrameInfo
from aqua_sensing.core.errors import AquaError, FileError
from aqua_sensing.core.frames import SonarFrame
from aqua_sensing.core.geometry import FanGeometry
from aqua_sensing.formats.pictures.fan_unwrap import FanUnwrapper
from aqua_sensing.formats.pictures.pings import ping_reader
from aqua_sensing.formats.pictures.reader import SAMPLED_PICTURES
from aqua_sensing.reef.ping.attitude import faces_of
from aqua_sensing.reef.ping.seabed import line_through
from aqua_sensing.reef.ping.view import PIXELS_PER_M, PingView, covered, facing, strip_view
from aqua_sensing.reef.types import ANGLE, BOTTOM, CLASSES, KEYPOINTS, PIT, Seabed
from aqua_sensing.settings.site import Sonar
from aqua_sensing.training.datasets.dataset import Dataset, Sample, read_picture
from aqua_sensing.training.datasets.shapes import VISIBLE, Shape, rectangle

MARGIN_PX = 0.15 * PIXELS_PER_M
POINTS = (2, 4, 3, 4)
"""How many each of `CLASSES` has."""
Mark = tuple[int, Floats, Floats]
"""A class, its keypoints, and the points that its box must hold, in metres."""


def strip_shapes(
    view: PingView, fan: FanGeometry, seabed: Seabed, marks: list[Mark]
) -> list[Shape]:
    """The seabed, and the marks that lie wholly in the strip."""
    size = np.array(view.picture.shape[::-1])
    along = np.array(covered(fan, seabed)) * facing(seabed)
    u, v = view.to_pixels(seabed.to_sonar(np.column_stack([along, (0, 0)]))).T
    inside = np.clip(u, 0, size[0])
    ends = np.column_stack([inside, np.interp(inside, u, v).clip(0, size[1])])
    shapes = [_shape(BOTTOM, ends, np.array([(0, 0), size]))]
    for kind, keypoints, enclosed in marks:
        points, held = view.to_pixels(keypoints), view.to_pixels(enclosed)
        if ((points >= 0) & (points <= size)).all():
            span = held.min(axis=0) - MARGIN_PX, held.max(axis=0) + MARGIN_PX
            shapes.append(_shape(kind, points, np.clip(span, 0, size)))
    return shapes


def _shape(kind: int, points: Floats, span: Floats) -> Shape:
    named = {name: (u, v, VISIBLE) for name, (u, v) in zip(KEYPOINTS, points, strict=False)}
    return Shape(CLASSES[kind], rectangle(*span.ravel()), points=named)


def as_strips(dataset: Dataset, sonar: Sonar, place: Path) -> Dataset:
    """Writes the strips to the new folder `place`."""
    if sonar.range_m is None:
        raise AquaError(
            f"{dataset.name} holds whole frames, and this model learns from strips along the "
            "seabed. To cut them to scale, give the sonar's range with --range-m"
        )
    place.mkdir()
    alike: dict[tuple[str, tuple[int, int]], list[Sample]] = defaultdict(list)
    for sample in dataset.samples:
        alike[sample.recording, sample.size].append(sample)
    strips: list[Sample] = []
    for samples in alike.values():
        some = (read_picture(s.picture) for s in samples[:: len(samples) // SAMPLED_PICTURES + 1])
        try:
            unwrapper = ping_reader(some, sonar)
        except AquaError as error:
            raise FileError(samples[0].picture, str(error)) from None
        if not isinstance(unwrapper, FanUnwrapper):
            raise FileError(samples[0].picture, "is polar; reef labels must be drawn on fans")
        for sample in samples:
            target = place / str(len(strips)) / f"{sample.picture.stem}.png"
            strips += filter(None, [_cut(sample, dataset.keypoints, unwrapper, target)])
    if not strips:
        raise AquaError(f"no picture of {dataset.name} has a `bottom` label with its two ends")
    if bare := len(dataset.samples) - len(strips):
        logging.getLogger(__name__).warning("%d pictures without a `bottom` are left out", bare)
    return Dataset(dataset.name, strips, list(CLASSES), "pose", list(KEYPOINTS), sensor="sonar")


def _cut(sample: Sample, names: list[str], unwrapper: FanUnwrapper, target: Path) -> Sample | None:
    fan = unwrapper.geometry
    marked = [_marked(shape, names, fan, sample.picture) for shape in sample.shapes]
    lines = (line_through(*points) for kind, points in marked if kind == BOTTOM)
    if not (seabed := next(filter(None, lines), None)):
        return None
    # A corner's box holds the whole unit, and a pit's the units that stand in it.
    whole = [np.vstack([p, p[0] + p[2] - p[1]]) if kind == ANGLE else p for kind, p in marked]
    units = [p for p, (kind, _) in zip(whole, marked, strict=True) if kind not in (BOTTOM, PIT)]
    marks = []
    for (kind, points), held in zip(marked, whole, strict=True):
        if kind == PIT:
            first, *_, last = np.sort(points @ seabed.along)
            held = np.vstack([held, *(p for p in units if first < p.mean(0) @ seabed.along < last)])
        if kind != BOTTOM:
            marks.append((kind, _in_order(kind, points, seabed), held))
    echo = unwrapper.echo(read_picture(sample.picture))
    view = strip_view(SonarFrame(FrameInfo(0.0, fan), echo), seabed)
    target.parent.mkdir()
    target.write_bytes(cv2.imencode(".png", view.picture)[1].tobytes())
    shapes, (height, width) = strip_shapes(view, fan, seabed, marks), view.picture.shape
    return replace(sample, picture=target, size=(height, width), shapes=shapes, temporal=None)


def _marked(shape: Shape, names: list[str], fan: FanGeometry, path: Path) -> tuple[int, Floats]:
    if shape.label.casefold() not in CLASSES:
        raise FileError(path, f"has the label '{shape.label}'; use {', '.join(CLASSES)}")
    kind = CLASSES.index(shape.label.casefold())
    given = {name.casefold(): at for name, at in shape.points.items()}
    points = [given[name.casefold()] for name in names if name.casefold() in given]
    if len(points) != POINTS[kind]:
        raise FileError(path, f"has a '{shape.label}' of {len(points)} points, not {POINTS[kind]}")
    assert fan.picture
    # Labels are measured from the picture's corner, the fan from its first pixel's centre.
    u, v, _ = np.array(points).T - 0.5
    return kind, np.column_stack(fan.picture.to_metres(u, v))


def _in_order(kind: int, points: Floats, seabed: Seabed) -> Floats:
    """Left and top in a slanting frame are not those of its level strip."""
    placed = (seabed.to_bed(points) @ np.array([facing(seabed), 1j])).tolist()
    if kind == PIT:
        return points[np.argsort(np.real(placed))]
    faces = faces_of(placed)
    feet = [*(faces.left or ())[:1], *(faces.right or ())[1:]]
    order = [*faces.top, *feet]
    if kind == ANGLE:
        order = [*feet, *(faces.top if faces.left else faces.top[::-1])]
    return points[[placed.index(point) for point in order]]
