"""YOLO's task-aligned loss (Feng et al. 2021) for one class, on the padded labels of `Scenes`."""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional
from ultralytics.utils.tal import make_anchors

from aqua_sensing.training.networks.angle_head import STRIDES

CELLS_OF_A_FISH, LEAST_REACH_PX, BOX_GAIN = 10, 6.0, 4.0


def aligned_loss(output: dict[str, Any], labels: Tensor) -> Tensor:
    """`output` is that of YOLO's head in training."""
    # Coordinates come first throughout.
    logits, sides = output["scores"][:, 0].float(), output["boxes"].float().transpose(0, 1)
    cells, strides = _cells(output["feats"])
    found = torch.cat([cells - sides[:2] * strides, cells + sides[2:] * strides])
    labels = labels.permute(2, 0, 1).contiguous()
    with torch.no_grad():
        label, quality = _assign(found, logits, labels[..., None], cells[:, None])
    wanted = labels.gather(2, label.expand(4, -1, -1))
    # The corners' distance still has a slope where boxes miss each other.
    apart = ((found - wanted).abs().mean(0) / (_area(wanted) + 16).sqrt()).log1p()
    box = ((1 - _overlaps(found, wanted) + apart / 2) * quality).sum()
    score = functional.binary_cross_entropy_with_logits(logits, quality, reduction="sum")
    return (score + BOX_GAIN * box) / quality.sum().clamp(min=1)


def _assign(found: Tensor, logits: Tensor, labels: Tensor, cells: Tensor) -> tuple[Tensor, Tensor]:
    """Each cell's label, and the score that it should give: 0 unless it is among the best."""
    centres, halves = (labels[:2] + labels[2:]) / 2, (labels[2:] - labels[:2]) / 2
    near = ((cells - centres).abs() < halves.clamp(min=LEAST_REACH_PX) * (halves > 0)).all(0)
    overlaps = _overlaps(found[:, :, None], labels).clamp(min=0.01) * near
    fit = logits.sigmoid().sqrt()[:, None] * overlaps**6
    overlaps *= fit >= fit.topk(CELLS_OF_A_FISH).values[..., -1:]
    most, label = overlaps.max(1)
    overlaps *= overlaps >= most[:, None]
    fit *= overlaps > 0
    gain = overlaps.amax(2, keepdim=True) / (fit.amax(2, keepdim=True) + 1e-30)
    return label, (fit * gain).amax(1)


def _cells(levels: list[Tensor]) -> tuple[Tensor, Tensor]:
    cells, strides = make_anchors([level[:1, :1].float() for level in levels], STRIDES)
    return (cells * strides).T[:, None].contiguous(), strides[:, 0]


def _area(boxes: Tensor) -> Tensor:
    width, height = (boxes[2:] - boxes[:2]).clamp(min=0)
    return width * height


def _overlaps(found: Tensor, labels: Tensor) -> Tensor:
    width, height = (found[2:].minimum(labels[2:]) - found[:2].maximum(labels[:2])).clamp(min=0)
    shared = width * height
    return shared / (_area(found) + _area(labels) - shared + 1e-6)
