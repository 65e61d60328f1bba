"""The `lean` switch: a YOLOv8 that spends its few operations on placing keypoints."""

from __future__ import annotations

from collections.abc import Sequence

from torch import Tensor, nn
from ultralytics.nn.modules import Conv, Detect

# In box sides. Errors up to about this size are punished in proportion, larger ones less.
KEYPOINT_SCALE = 0.1
FIRST_BOX_CELLS = 1.5


def tower(channels: int) -> nn.Module:
    """One stack of layers that the head's two or three branches at one level share."""
    return nn.Sequential(Conv(channels, channels, 3), Conv(channels, channels, 1))


def slim(network: nn.Module, head: Detect, channels: Sequence[int]) -> None:
    """Leave only the last layer of each branch, and use ReLU, which fuses with a convolution."""
    for name, branches in head.named_children():
        if name.startswith("cv"):
            for level, width in enumerate(channels):
                last = nn.Conv2d(width, branches[level][-1].out_channels, 1)
                branches[level] = nn.Sequential(last)
    head.bias_init()
    for branch in head.cv2:
        branch[-1].bias.data[:] = FIRST_BOX_CELLS
    for layer in network.modules():
        if isinstance(layer, Conv) and isinstance(layer.act, nn.SiLU):
            layer.act = nn.ReLU()


class KeypointDistance(nn.Module):
    """Replaces 1 - OKS, which has no slope left near the answer, and none far from it."""

    def forward(self, found: Tensor, labels: Tensor, given: Tensor, area: Tensor) -> Tensor:
        squares = (found[..., :2].float() - labels[..., :2]).square().sum(-1)
        errors = (squares / (area + 1e-6) + 1e-6).sqrt() / KEYPOINT_SCALE
        return (errors.log1p() * given).sum() / given.sum().clamp(min=1) / 2
