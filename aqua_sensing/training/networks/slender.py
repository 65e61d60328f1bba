"""A small network for long, thin animals, built of what a CPU runs fastest.

Plain 3 x 3 convolutions with ReLU feed one head at stride 8. The head gives a box's direction
as the cosine and sine of twice its angle, which has no jump for a length to blur across.
"""

from __future__ import annotations

import math
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from ultralytics.nn.modules import Conv
from ultralytics.utils.metrics import probiou
from ultralytics.utils.ops import make_divisible

STRIDE = 8
CHANNELS = (8, 16, 32, 64, 96)
# What an output of 0 or 1 means, in pixels: the shift to the centre, the length and the width.
SHIFT_PX, LENGTH_PX, WIDTH_PX = 16.0, 56.0, 12.0
# A box is learnt by the cells this near its centre, in its lengths and widths.
REACH = (0.25, 0.5)
LEAST_REACH_PX = 6.0
BOX_VALUES = 6


def _conv(given: int, channels: int, kernel: int = 3, stride: int = 1) -> nn.Module:
    return Conv(given, channels, kernel, stride, act=nn.ReLU())


class Residual(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.pair = nn.Sequential(_conv(channels, channels), Conv(channels, channels, 3, act=False))

    def forward(self, x: Tensor) -> Tensor:
        return functional.relu(x + self.pair(x))


class SlenderBody(nn.Module):
    def __init__(self, width: float) -> None:
        super().__init__()
        stem, early, fine, middle, coarse = (make_divisible(c * width, 8) for c in CHANNELS)
        self.channels = [fine]
        self.to_fine = nn.Sequential(
            _conv(3, stem, stride=2),
            _conv(stem, early, stride=2),
            _conv(early, early),
            _conv(early, fine, stride=2),
            Residual(fine),
        )
        self.to_middle = nn.Sequential(_conv(fine, middle, stride=2), Residual(middle))
        self.coarse = nn.Sequential(
            _conv(middle, coarse, stride=2),
            Residual(coarse),
            Residual(coarse),
            _conv(coarse, middle, 1),
        )
        self.middle = nn.Sequential(Residual(middle), _conv(middle, fine, 1))
        self.fine = nn.Sequential(Residual(fine), _conv(fine, fine))

    def forward(self, x: Tensor) -> Tensor:
        fine = self.to_fine(x)
        middle = self.to_middle(fine)
        middle = middle + functional.interpolate(self.coarse(middle), scale_factor=2.0)
        return self.fine(fine + functional.interpolate(self.middle(middle), scale_factor=2.0))


def _cells(raw: Tensor) -> Tensor:
    """2 x cells: x and y of each cell's centre."""
    rows, columns = (torch.arange(n, device=raw.device).to(raw.dtype) for n in raw.shape[2:])
    return (
        torch.stack(torch.meshgrid(rows, columns, indexing="ij")[::-1]).flatten(1) + 0.5
    ) * STRIDE


def _boxes(raw: Tensor) -> Tensor:
    """Pictures x 5 x cells: centre, length, width and angle."""
    flat = raw.flatten(2)
    centres = _cells(raw) + SHIFT_PX * flat[:, :2]
    sides = flat[:, 2:4].clamp(-4, 4).exp() * raw.new_tensor([[LENGTH_PX], [WIDTH_PX]])
    return torch.cat([centres, sides, torch.atan2(flat[:, 5:6], flat[:, 4:5] + 1e-9) / 2], dim=1)


class SlenderHead(nn.Module):
    export = False

    def __init__(self, classes: int, channels: list[int]) -> None:
        super().__init__()
        self.nc = classes
        self.box = nn.Conv2d(channels[0], BOX_VALUES, 1)
        self.score = nn.Conv2d(channels[0], classes, 1)
        self.score.bias.data[:] = math.log(0.01)

    def forward(self, x: Tensor) -> Any:
        raw = torch.cat([self.box(x), self.score(x)], dim=1)
        if self.training:
            return raw
        boxes, scores = _boxes(raw), raw[:, BOX_VALUES:].flatten(2).sigmoid()
        output = torch.cat([boxes[:, :4], scores, boxes[:, 4:]], dim=1)
        return output if self.export else (output, raw)


def slender_loss(output: Any, batch: dict[str, Tensor]) -> tuple[Tensor, dict[str, Tensor]]:
    """A cell's score learns how well its box fits (Li et al. 2020, the quality focal loss)."""
    raw = (output[1] if isinstance(output, tuple) else output).float()
    sides = raw.new_tensor(raw.shape[:1:-1]) * STRIDE
    labels = _long_side_first(batch["bboxes"].reshape(-1, 5).float(), sides)
    pictures = batch["batch_idx"].long()
    label, cell, weight = _assign(labels, pictures, _cells(raw), len(raw))
    wanted, picture = labels[label], pictures[label]
    found, values = _boxes(raw)[picture, :, cell], raw.flatten(2)[picture, :, cell]

    overlap = probiou(found, wanted).reshape(-1)
    doubled = torch.stack([torch.cos(2 * wanted[:, 4]), torch.sin(2 * wanted[:, 4])], dim=1)
    # A box that is nearly square, such as a head at the picture's edge, has little direction.
    turn = (values[:, 4:6] - doubled).abs().sum(dim=1) * (1 - wanted[:, 3] / wanted[:, 2])
    length, width = (found[:, 2:4] / wanted[:, 2:4]).log().abs().T
    shift = (found[:, :2] - wanted[:, :2]).abs().sum(dim=1) / wanted[:, 2].clamp(min=2 * STRIDE)
    box = ((1 - overlap + 3 * length + width + 2 * shift) * weight).sum()

    logits = raw[:, BOX_VALUES:].flatten(2)
    quality = torch.zeros_like(logits)
    quality[picture, batch["cls"].long().ravel()[label], cell] = overlap.detach().clamp(min=0)
    entropy = functional.binary_cross_entropy_with_logits(logits, quality, reduction="none")
    score = (entropy * (logits.sigmoid() - quality).square()).sum() / max(len(label), 1)
    terms = torch.stack([box, 6 * score, (turn * weight).sum()])
    names = ("box_loss", "cls_loss", "angle_loss")
    return terms * len(raw), dict(zip(names, terms.detach(), strict=True))


def _long_side_first(labels: Tensor, sides: Tensor) -> Tensor:
    size = (labels[:, 2:4] * sides).clamp(min=2)
    angles = labels[:, 4:] + math.pi / 2 * (size[:, 1:] > size[:, :1])
    return torch.cat([labels[:, :2] * sides, size.sort(descending=True).values, angles], dim=1)


def _assign(
    labels: Tensor, pictures: Tensor, cells: Tensor, batch_size: int
) -> tuple[Tensor, Tensor, Tensor]:
    """Each cell within reach learns the nearest label. Small labels weigh nearly as much."""
    x, y = cells[0] - labels[:, :1], cells[1] - labels[:, 1:2]
    cos, sin = labels[:, 4:].cos(), labels[:, 4:].sin()
    reach = (labels[:, 2:4] * labels.new_tensor(REACH)).clamp(min=LEAST_REACH_PX)
    distance = ((x * cos + y * sin) / reach[:, :1]) ** 2 + ((y * cos - x * sin) / reach[:, 1:]) ** 2
    nearest = distance.new_ones(batch_size, cells.shape[1])
    nearest.scatter_reduce_(0, pictures[:, None].expand_as(distance), distance, "amin")
    chosen = distance <= nearest[pictures]
    label, cell = chosen.nonzero().T
    weight = (1.2 - distance[label, cell]) * chosen.sum(dim=1)[label].rsqrt()
    return label, cell, weight / weight.sum().clamp(min=1e-6)
