"""A batch's boxes, as pictures x slots x 4 corners. An unused slot has no area."""

from __future__ import annotations

import torch
from torch import Tensor

# A fish keeps its label if this much of its box stays in view.
LEAST_SHOWN = 0.2


def packed(boxes: Tensor) -> Tensor:
    """Without the slots that no picture needs."""
    areas = area(boxes)
    most = int((areas > 0).sum(1).max().clamp(min=1))
    return boxes.take_along_dim(areas.topk(most).indices[..., None], 1)


def view(shown: Tensor) -> Tensor:
    """N x 1 x 4: the corners of what each picture shows."""
    across, down = shown.amax((1, 2)), shown.amax((1, 3))
    first = torch.stack([across.argmax(1), down.argmax(1)], dim=1)
    sides = torch.stack([across.sum(1), down.sum(1)], dim=1)
    return torch.cat([first, first + sides], dim=1)[:, None]


def area(boxes: Tensor) -> Tensor:
    return (boxes[..., 2:] - boxes[..., :2]).prod(-1)


def clamped(boxes: Tensor, frame: Tensor) -> Tensor:
    return boxes.clamp(frame[..., :2].tile(2), frame[..., 2:].tile(2))


def cut_off(boxes: Tensor, frame: Tensor) -> Tensor:
    inside = clamped(boxes, frame)
    return inside * (area(inside) > LEAST_SHOWN * area(boxes))[..., None]
