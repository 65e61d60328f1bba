"""AR-YOLOv5's head and loss: YOLOv5's anchors, with the angle as one of 180 classes."""

from __future__ import annotations

import math
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from ultralytics.utils.metrics import bbox_iou

ANGLES = 180
WINDOW_RADIUS = 6
STRIDES = (8, 16, 32)
# Long and short side in cells, the same at every level. YOLOv5's own suit upright boxes.
ANCHORS = ((2.0, 1.5), (4.0, 1.0), (7.0, 2.5))
MAX_ANCHOR_RATIO = 4.0
# YOLOv5's weights for its three terms and for each level's confidence.
BOX_GAIN, CONFIDENCE_GAIN, CLASS_GAIN, LEVEL_GAINS = 0.05, 1.0, 0.5, (4.0, 1.0, 0.4)
ANGLE_GAIN = 0.5
USUAL_SIZE = 640


def smooth_labels(angles_rad: Tensor, window: str, radius: int = WINDOW_RADIUS) -> Tensor:
    """N x 180 circular smooth labels (Yang and Yan 2020). Class 0 is -90 degrees."""
    classes = torch.arange(ANGLES, device=angles_rad.device)
    offset = classes - (torch.rad2deg(angles_rad).round()[:, None] + 90)
    distance = ((offset + 90) % ANGLES - 90).abs()
    shapes = {
        "gaussian": torch.exp(-((2 * distance / radius) ** 2) / 2),
        "triangle": 1 - distance / radius,
        "rectangle": torch.ones_like(distance),
        "pulse": (distance == 0).float(),
    }
    return shapes[window] * (distance < radius)


def _place(raw: Tensor, anchors: Tensor) -> Tensor:
    """The centre from the cell's corner, and both sides, in cells."""
    doubled = 2 * raw[..., :4].sigmoid()
    return torch.cat([doubled[..., :2] - 0.5, doubled[..., 2:] ** 2 * anchors], dim=-1)


class AngleHead(nn.Module):
    """For each anchor: 4 box values, confidence, the classes and the angles."""

    export = False

    def __init__(self, classes: int, channels: list[int]) -> None:
        super().__init__()
        self.nc, self.each = classes, 5 + classes + ANGLES
        self.levels = nn.ModuleList(nn.Conv2d(c, len(ANCHORS) * self.each, 1) for c in channels)
        for level, stride in zip(self.levels, STRIDES, strict=True):
            # Start from how rare objects are, and how few angle classes are on.
            bias = level.bias.data.view(len(ANCHORS), -1)
            bias[:, 4] = math.log(8 / (USUAL_SIZE / stride) ** 2)
            bias[:, -ANGLES:] = math.log(WINDOW_RADIUS / ANGLES)

    def forward(self, features: list[Tensor]) -> Any:
        raw = [
            level(x).reshape(-1, len(ANCHORS), self.each, *x.shape[2:]).permute(0, 1, 3, 4, 2)
            for level, x in zip(self.levels, features, strict=True)
        ]
        if self.training:
            return raw
        decoded = [self._decode(*pair) for pair in zip(raw, STRIDES, strict=True)]
        output = torch.cat(decoded, dim=1).transpose(1, 2)
        return output if self.export else (output, raw)

    def _decode(self, raw: Tensor, stride: int) -> Tensor:
        """Rows as an Ultralytics oriented-box head gives them: box, class scores, angle."""
        rows, columns = (torch.arange(n, device=raw.device).to(raw.dtype) for n in raw.shape[2:4])
        cells = torch.stack(torch.meshgrid(rows, columns, indexing="ij")[::-1], dim=-1)
        place = _place(raw, raw.new_tensor(ANCHORS)[:, None, None])
        scores = raw[..., 4:5].sigmoid()
        if self.nc > 1:
            scores = scores * raw[..., 5:-ANGLES].sigmoid()
        degrees = raw[..., -ANGLES:].argmax(dim=4, keepdim=True).to(raw.dtype) - 90
        box = [(place[..., :2] + cells) * stride, place[..., 2:] * stride]
        return torch.cat([*box, scores, degrees * (math.pi / 180)], dim=-1).flatten(1, 3)


class AngleLoss:
    """CIoU of the unrotated boxes, plus cross-entropy of confidence, class and angle."""

    def __init__(self, window: str) -> None:
        self.window = window

    def __call__(self, output: Any, batch: dict[str, Tensor]) -> tuple[Tensor, dict[str, Tensor]]:
        levels = output[1] if isinstance(output, tuple) else output
        # The confidence term is a mean over cells, so in a small picture it would drown the rest.
        area = batch["img"][0, 0].numel() / USUAL_SIZE**2
        pairs = zip(levels, LEVEL_GAINS, strict=True)
        terms = sum(self._level(raw.float(), batch, gain * area) for raw, gain in pairs)
        names = ("box_loss", "confidence_loss", "cls_loss", "angle_loss")
        return terms * len(levels[0]), dict(zip(names, torch.detach(terms), strict=True))

    def _level(self, raw: Tensor, batch: dict[str, Tensor], gain: float) -> Tensor:
        entropy = functional.binary_cross_entropy_with_logits
        grid = raw.new_tensor(raw.shape[3:1:-1])
        anchors, labels = raw.new_tensor(ANCHORS), batch["bboxes"].reshape(-1, 5)
        # Training pictures are square, so both sides share the scale of x and y.
        centres, sides = labels[:, :2] * grid, labels[:, 2:4] * grid
        label, anchor, cell = _assign(centres, sides, anchors, grid)
        at = (batch["batch_idx"].long()[label], anchor, cell[:, 1], cell[:, 0])
        confidence = torch.zeros_like(raw[..., 4])
        box = kind = angle = raw.new_zeros(())
        if len(label):
            chosen = raw[at]
            wanted = torch.cat([centres[label] - cell, sides[label]], dim=1)
            overlap = bbox_iou(_place(chosen, anchors[anchor]), wanted, CIoU=True)[:, 0]
            confidence[at] = overlap.detach().clamp(min=0)
            box = (1 - overlap).mean()
            angle = entropy(chosen[:, -ANGLES:], smooth_labels(labels[label, 4], self.window))
            if (count := raw.shape[-1] - 5 - ANGLES) > 1:
                classes = functional.one_hot(batch["cls"].long().ravel()[label], count)
                kind = entropy(chosen[:, 5:-ANGLES], classes.float())
        found = gain * entropy(raw[..., 4], confidence)
        gains = raw.new_tensor([BOX_GAIN, CONFIDENCE_GAIN, CLASS_GAIN, ANGLE_GAIN])
        return torch.stack([box, found, kind, angle]) * gains


def _assign(
    centres: Tensor, sides: Tensor, anchors: Tensor, grid: Tensor
) -> tuple[Tensor, Tensor, Tensor]:
    """Pair each label with the anchors of like size in its cell and the two nearest cells."""
    ratio = sides[:, None] / anchors
    label, anchor = (torch.maximum(ratio, 1 / ratio).amax(dim=2) < MAX_ANCHOR_RATIO).nonzero().T
    own = centres[label].floor()
    towards = torch.where(centres[label] - own < 0.5, -1.0, 1.0)
    cells = torch.cat([own + towards * own.new_tensor(axes) for axes in ((0, 0), (1, 0), (0, 1))])
    inside = ((cells >= 0) & (cells < grid)).all(dim=1)
    return label.repeat(3)[inside], anchor.repeat(3)[inside], cells[inside].long()
