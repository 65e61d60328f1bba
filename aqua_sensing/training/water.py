"""Shows a batch of training pictures as if through other water, light and cameras."""

from __future__ import annotations

import torch
from torch import Tensor
from torch.nn import functional

PADDING = 114 / 255


def through_other_water(pictures: Tensor) -> Tensor:
    """N x 3 x H x W from 0 to 1. It runs where the network does, so no loader waits for it."""
    count, device = len(pictures), pictures.device

    def between(low: float, high: float, channels: int = 1, side: int = 1) -> Tensor:
        return low + (high - low) * torch.rand(count, channels, side, side, device=device)

    def sometimes(chance: float) -> Tensor:
        return (between(0, 1) < chance).float()

    def patchy(low: float, high: float) -> Tensor:
        return functional.interpolate(between(low, high, side=3), x.shape[2:], mode="bilinear")

    padding = ((pictures - PADDING).abs() < 1e-3).all(1, keepdim=True)
    # Water of another hue, from clear blue to pond brown, and cameras without colour.
    x = pictures.lerp(pictures.flip(1), sometimes(0.3) * between(0, 1))
    x = x.lerp(x.roll(1, 1), sometimes(0.2) * between(0, 1))
    x = x.mean(1, keepdim=True).lerp(x, between(0.4, 1.5) * sometimes(0.92))
    x = x * between(0.8, 1.2, channels=3)
    # Turbidity: forward scatter blurs, and backscatter lays the water's own colour over all.
    x = x.lerp(functional.avg_pool2d(x, 3, 1, 1), sometimes(0.25) * between(0, 1))
    veil = x.mean((2, 3), keepdim=True) * between(0.8, 1.4) + between(-0.06, 0.06, channels=3)
    x = x.lerp(veil, sometimes(0.4) * patchy(0.1, 0.7))
    # Clearer water, uneven light, exposure and sensor noise.
    x = x.mean((2, 3), keepdim=True).lerp(x, 1 + sometimes(0.3) * between(0, 0.7))
    x = (x * patchy(0.85, 1.15) * between(0.6, 1.2)).clamp(0, 1) ** between(-0.3, 0.3).exp()
    x = x + torch.randn_like(x[:, :1]) * sometimes(0.3) * between(0, 0.02)
    # Videos come with black bars as often as without.
    return torch.where(padding, PADDING * sometimes(0.5), x.clamp(0, 1))
