"""Blocks that the papers add to YOLO. All export to plain ONNX operators."""

from __future__ import annotations

import torch
from torch import Tensor, nn
from torch.nn import functional
from ultralytics.nn.modules import Conv


class Carafe(nn.Module):
    """Doubles the size with a 3 x 3 kernel predicted for each new pixel (Wang et al. 2019)."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.compress = nn.Conv2d(channels, channels // 4, 1)
        self.encode = nn.Conv2d(channels // 4, 9 * 4, 3, padding=1)
        self.mix = nn.Conv2d(channels, channels, 1)

    def forward(self, x: Tensor) -> Tensor:
        kernels = functional.pixel_shuffle(self.encode(self.compress(x)), 2).softmax(dim=1)
        height, width = x.shape[2:]
        padded = functional.pad(x, (1, 1, 1, 1))
        neighbours = (
            padded[:, :, row : row + height, column : column + width]
            for row in range(3)
            for column in range(3)
        )
        return self.mix(
            sum(
                functional.interpolate(neighbour, scale_factor=2.0) * kernels[:, tap : tap + 1]
                for tap, neighbour in enumerate(neighbours)
            )
        )


class PartialConv(nn.Module):
    """Convolves a quarter of the channels, then mixes them all (Chen et al. 2023)."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.part = channels // 4
        self.spatial = nn.Conv2d(self.part, self.part, 3, padding=1, bias=False)
        self.mix = Conv(channels, channels, 1)

    def forward(self, x: Tensor) -> Tensor:
        return self.mix(torch.cat([self.spatial(x[:, : self.part]), x[:, self.part :]], dim=1))


class CspStage(nn.Module):
    """GFPN's fusion: half bypasses a chain of residual blocks, whose every step is kept."""

    def __init__(self, given: int, channels: int, repeats: int) -> None:
        super().__init__()
        half = channels // 2
        self.bypass, self.enter = Conv(given, half, 1), Conv(given, half, 1)
        self.chain = nn.ModuleList(
            nn.Sequential(Conv(half, half, 3), Conv(half, half, 1)) for _ in range(repeats)
        )
        self.mix = Conv((repeats + 1) * half, channels, 1)

    def forward(self, x: Tensor) -> Tensor:
        kept, step = [self.bypass(x)], self.enter(x)
        for block in self.chain:
            step = step + block(step)
            kept.append(step)
        return self.mix(torch.cat(kept, dim=1))


class RfcaConv(nn.Module):
    """Halves the size, weighting each 3 x 3 field by coordinate attention (Zhang et al. 2023)."""

    def __init__(self, given: int, channels: int) -> None:
        super().__init__()
        hidden = max(8, given // 32)
        self.fields = Conv(given, 9 * given, 3, 2, g=given, act=nn.ReLU())
        self.squeeze = Conv(given, hidden, 1, act=nn.Hardswish())
        self.rows, self.columns = nn.Conv2d(hidden, given, 1), nn.Conv2d(hidden, given, 1)
        self.gather = Conv(given, channels, 3, 3, p=0)

    def forward(self, x: Tensor) -> Tensor:
        fields = functional.pixel_shuffle(self.fields(x), 3)
        height = fields.shape[2]
        profiles = [fields.mean(3, keepdim=True), fields.mean(2, keepdim=True).transpose(2, 3)]
        squeezed = self.squeeze(torch.cat(profiles, dim=2))
        rows = self.rows(squeezed[:, :, :height]).sigmoid()
        columns = self.columns(squeezed[:, :, height:]).sigmoid().transpose(2, 3)
        return self.gather(fields * rows * columns)


class SegNextAttention(nn.Module):
    """Multi-scale convolutional attention from strips of 7, 11 and 21 (Guo et al. 2022)."""

    def __init__(self, channels: int) -> None:
        super().__init__()

        def depthwise(height: int, width: int) -> nn.Module:
            padding = (height // 2, width // 2)
            return nn.Conv2d(channels, channels, (height, width), padding=padding, groups=channels)

        self.enter = nn.Sequential(nn.Conv2d(channels, channels, 1), nn.GELU())
        self.local = depthwise(5, 5)
        self.strips = nn.ModuleList(
            nn.Sequential(depthwise(1, reach), depthwise(reach, 1)) for reach in (7, 11, 21)
        )
        self.mix, self.leave = nn.Conv2d(channels, channels, 1), nn.Conv2d(channels, channels, 1)

    def forward(self, x: Tensor) -> Tensor:
        features = self.enter(x)
        local = self.local(features)
        attention = self.mix(local + sum(strip(local) for strip in self.strips))
        return x + self.leave(attention * features)
