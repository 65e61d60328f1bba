"""Backbones and necks. Features pass between them as lists, at strides 8, 16 and 32."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional
from ultralytics.nn.modules import SPPF, Conv

Resize = Callable[[int, int], nn.Module]
"""Makes a block from its input and output channels."""
Upsample = Callable[[int], nn.Module]


def strided(given: int, channels: int) -> nn.Module:
    return Conv(given, channels, 3, 2)


def nearest(channels: int) -> nn.Module:
    return nn.Upsample(scale_factor=2.0)


class Backbone(nn.Module):
    def __init__(self, stages: Sequence[nn.Module], channels: Sequence[int]) -> None:
        super().__init__()
        self.stages, self.channels = nn.ModuleList(stages), list(channels)

    def forward(self, x: Tensor) -> list[Tensor]:
        features = []
        for stage in self.stages:
            x = stage(x)
            features.append(x)
        return features


def darknet(
    stem: nn.Module,
    widths: Sequence[int],
    repeats: Sequence[int],
    block: Callable[[int, int, int, bool], nn.Module],
    down: Resize = strided,
) -> Backbone:
    """CSPDarknet with SPPF. `widths` are those of the stem and of the four levels below it."""
    levels = [
        nn.Sequential(down(given, channels), block(channels, channels, count, True))
        for given, channels, count in zip(widths, widths[1:], repeats, strict=False)
    ]
    pooling = SPPF(widths[-1], widths[-1])
    pooling.cv1.act = nn.SiLU()  # As in YOLOv5 and YOLOv8; later generations leave it out.
    stages = [nn.Sequential(stem, *levels[:2]), levels[2], nn.Sequential(levels[3], pooling)]
    return Backbone(stages, widths[2:])


def mobilenet(width: float) -> Backbone:
    """MobileNetV3-Small without its classifier, untrained."""
    from torchvision.models import mobilenet_v3_small

    blocks = list(mobilenet_v3_small(weights=None, width_mult=width).features)
    stages = [blocks[:4], blocks[4:9], blocks[9:12]]
    return Backbone([nn.Sequential(*s) for s in stages], [s[-1].out_channels for s in stages])


class EachLevel(nn.ModuleList):
    def forward(self, features: list[Tensor]) -> list[Tensor]:
        return [block(x) for block, x in zip(self, features, strict=True)]


class PathAggregation(nn.Module):
    """YOLO's neck: down to stride 8 and back up, fusing at each level.

    `steps` stops it early, after 1 to 4 fusions; it then gives stride 16 alone. `laterals`
    narrows each level before upsampling, as YOLOv5 does.
    """

    def __init__(
        self,
        given: Sequence[int],
        widths: Sequence[int],
        fuse: Resize,
        *,
        up: Upsample = nearest,
        down: Resize = strided,
        laterals: bool = False,
        steps: int = 4,
        last_fusion: bool = True,
    ) -> None:
        super().__init__()
        fine, middle, coarse = widths
        top, side = (middle, fine) if laterals else (given[2], middle)
        self.steps, self.channels = steps, [middle]
        self.top = Conv(given[2], top, 1) if laterals else nn.Identity()
        self.up_top, self.fuse_side = up(top), fuse(top + given[1], middle)
        if steps >= 3:
            self.side = Conv(middle, side, 1) if laterals else nn.Identity()
            self.up_side, self.fuse_fine = up(side), fuse(side + given[0], fine)
            self.down_fine, self.fuse_middle = down(fine, fine), fuse(fine + side, middle)
        if steps == 4:
            self.down_middle = down(middle, middle)
            self.fuse_coarse = fuse(middle + top, coarse) if last_fusion else nn.Identity()
            self.channels = [fine, middle, coarse if last_fusion else middle + top]

    def forward(self, features: list[Tensor]) -> list[Tensor]:
        top = self.top(features[2])
        side = self.fuse_side(torch.cat([self.up_top(top), features[1]], dim=1))
        if self.steps < 3:
            return [side]
        side = self.side(side)
        fine = self.fuse_fine(torch.cat([self.up_side(side), features[0]], dim=1))
        middle = self.fuse_middle(torch.cat([self.down_fine(fine), side], dim=1))
        if self.steps == 3:
            return [middle]
        return [fine, middle, self.fuse_coarse(torch.cat([self.down_middle(middle), top], dim=1))]


class Gfpn(nn.Module):
    """The generalised pyramid: each node also fuses its diagonal neighbours (Jiang et al. 2022)."""

    def __init__(
        self, given: Sequence[int], widths: Sequence[int], fuse: Resize, *, up: Upsample
    ) -> None:
        super().__init__()
        fine, middle, coarse = self.channels = list(widths)
        self.up_top, self.up_side = up(coarse), up(middle)
        self.fuse_top = fuse(given[1] + given[2], coarse)
        self.fuse_side = fuse(given[0] + given[1] + coarse, middle)
        self.fuse_fine = fuse(given[0] + middle, fine)
        self.fuse_middle = fuse(fine + middle, middle)
        self.fuse_coarse = fuse(2 * middle + coarse, coarse)

    def forward(self, features: list[Tensor]) -> list[Tensor]:
        def down(x: Tensor) -> Tensor:
            return functional.max_pool2d(x, 2)

        top = self.fuse_top(torch.cat([down(features[1]), features[2]], dim=1))
        side = self.fuse_side(torch.cat([down(features[0]), features[1], self.up_top(top)], dim=1))
        fine = self.fuse_fine(torch.cat([features[0], self.up_side(side)], dim=1))
        middle = self.fuse_middle(torch.cat([down(fine), side], dim=1))
        return [fine, middle, self.fuse_coarse(torch.cat([down(side), down(middle), top], dim=1))]
