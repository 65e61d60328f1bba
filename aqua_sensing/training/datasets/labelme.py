"""LabelMe's JSON files, which lie beside their pictures."""

from __future__ import annotations

import json
from collections import defaultdict
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from pydantic import BaseModel, Field, FiniteFloat

from aqua_sensing.core.errors import FileError
from aqua_sensing.training.datasets.label_files import check_size, read_json
from aqua_sensing.training.datasets.shapes import VISIBLE, Shape, rectangle

CHECKED = "checked"
"""The picture flag, a tick box in LabelMe, by which a person confirms a detector's labels."""
# LabelMe's own names for regions that hold no object.
_NO_OBJECT = ("__ignore__", "_background_")
_OUTLINES = ("polygon", "oriented_rectangle", "rotation")


class _Drawn(BaseModel, coerce_numbers_to_str=True, str_strip_whitespace=True):
    label: str = Field(min_length=1)
    points: list[tuple[FiniteFloat, FiniteFloat]] = Field(min_length=1)
    shape_type: str | None = None
    group_id: str | None = None


class _LabelMeFile(BaseModel):
    shapes: list[_Drawn]
    flags: dict[str, bool] | None = None
    height: int | None = Field(None, alias="imageHeight")
    width: int | None = Field(None, alias="imageWidth")


def read_labelme(path: Path, size: tuple[int, int]) -> tuple[list[Shape], bool]:
    """The shapes, and whether they count as checked."""
    file = read_json(_LabelMeFile, path, "LabelMe")
    check_size(path, (file.height, file.width), size, "the picture")
    objects = [drawn for drawn in file.shapes if drawn.label not in _NO_OBJECT]
    # Shapes with one label and group id are the parts of one object, as of a fish behind a post.
    parts: dict[tuple[str | None, str | int], list[Shape]] = defaultdict(list)
    for number, drawn in enumerate(objects):
        if drawn.shape_type != "point":
            name = number if drawn.group_id is None else drawn.label.casefold()
            parts[drawn.group_id, name].append(_shape(drawn, path))
    shapes = {key: _joined(each) for key, each in parts.items()}
    groups: dict[str | None, list[Shape]] = defaultdict(list)
    for (group_id, _), shape in shapes.items():
        groups[group_id].append(shape)
    for point in objects:
        if point.shape_type == "point":
            _attach(point, groups[point.group_id], path)
    return list(shapes.values()), (file.flags or {}).get(CHECKED, True)


def _joined(parts: list[Shape]) -> Shape:
    if len(parts) == 1:
        return parts[0]
    hull = cv2.convexHull(np.vstack([part.outline for part in parts]))[:, 0]
    return Shape(parts[0].label, hull.astype(np.float32), any(part.oriented for part in parts))


def _shape(drawn: _Drawn, path: Path) -> Shape:
    kind, points = drawn.shape_type or "polygon", np.array(drawn.points, np.float32)
    if kind in ("rectangle", "mask") and len(points) >= 2:
        return Shape(drawn.label, rectangle(*points.min(axis=0), *points.max(axis=0)))
    if kind == "circle" and len(points) == 2:
        radius = np.linalg.norm(points[1] - points[0])
        return Shape(drawn.label, rectangle(*(points[0] - radius), *(points[0] + radius)))
    if kind in _OUTLINES and len(points) >= 3:
        return Shape(drawn.label, points, oriented=True)
    raise FileError(
        path,
        f"'{drawn.label}' is a {kind} of {len(points)} points; "
        "draw objects as rectangles or polygons, and keypoints as points",
    )


def _attach(point: _Drawn, group: list[Shape], path: Path) -> None:
    """Give a keypoint to the one box of its group, or else to the smallest box around it."""
    at = np.array(point.points[0])
    if point.group_id is None or len(group) > 1:
        group = [s for s in group if ((s.outline.min(0) <= at) & (at <= s.outline.max(0))).all()]
    owner = min(group, key=lambda shape: np.ptp(shape.outline, axis=0).prod(), default=None)
    if owner is None or point.label in owner.points:
        raise FileError(
            path,
            f"cannot tell which box the point '{point.label}' at ({at[0]:.0f}, {at[1]:.0f}) "
            "belongs to; give each box and its points the same group id",
        )
    owner.points[point.label] = (at[0], at[1], VISIBLE)


def labelme_text(shapes: list[Shape], picture_name: str, size: tuple[int, int]) -> str:
    """A file of labels that are still to be checked."""
    drawn = []
    for number, shape in enumerate(shapes):
        group = number if shape.points else None
        if shape.oriented:
            drawn.append(_drawn(shape.label, "polygon", shape.outline, group))
        else:
            span = shape.outline.min(axis=0), shape.outline.max(axis=0)
            drawn.append(_drawn(shape.label, "rectangle", span, group))
        drawn += [_drawn(name, "point", [at[:2]], group) for name, at in shape.points.items()]
    file = {
        "version": "5.3.1",
        "flags": {CHECKED: False},
        "shapes": drawn,
        "imagePath": picture_name,
        "imageData": None,
        "imageHeight": size[0],
        "imageWidth": size[1],
    }
    return json.dumps(file, indent=1)


def _drawn(label: str, kind: str, points: Any, group: int | None) -> dict[str, Any]:
    rounded = np.array(points, float).round(2).tolist()
    return {"label": label, "points": rounded, "group_id": group, "shape_type": kind, "flags": {}}
