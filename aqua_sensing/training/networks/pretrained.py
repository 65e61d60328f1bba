"""A light detector on a backbone from timm, which can start from ImageNet weights.

It uses ReLU and separable convolutions throughout, which ONNX Runtime fuses on any processor.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional
from ultralytics.nn.modules import Conv, Detect

from aqua_sensing.core.errors import FileError
from aqua_sensing.training.networks.bodies import Backbone
from aqua_sensing.training.networks.names import BACKBONES, PRUNED

# About three times a new layer's weights, so the backbone learns at a third of their pace.
STEADY_WEIGHT = 0.2
STEM_LAYERS = 4
"""Those of MobileNetV4 down to stride 4."""


class Standardise(nn.Module):
    """To the colour statistics that ImageNet weights expect."""

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("mean", torch.tensor([0.485, 0.456, 0.406]).view(1, 3, 1, 1))
        self.register_buffer("gain", 1 / torch.tensor([0.229, 0.224, 0.225]).view(1, 3, 1, 1))

    def forward(self, x: Tensor) -> Tensor:
        return (x - self.mean) * self.gain


def backbone(name: str, weights: Path | None = None) -> Backbone:
    """One of `BACKBONES`: timm's network without its classifier. Nothing is downloaded."""
    import timm
    from safetensors import SafetensorError
    from safetensors.torch import load_file

    whole = timm.create_model(BACKBONES[name], pretrained=False)
    # The last stage only widens for the classifier.
    kept = {"conv_stem": whole.conv_stem, "bn1": whole.bn1, "blocks": whole.blocks[:-1]}
    if weights:
        try:
            stored, parts = load_file(weights), nn.ModuleDict(kept)
            parts.load_state_dict({key: stored[key] for key in parts.state_dict()})
        except (OSError, SafetensorError, KeyError, RuntimeError):
            cause = f"is not the model.safetensors of timm's {BACKBONES[name]}"
            raise FileError(weights, cause) from None
        with torch.no_grad():
            _steady(parts)
    layers = [Standardise(), whole.conv_stem, whole.bn1, *kept["blocks"]]
    levels: dict[int, list[nn.Module]] = {8: [], 16: [], 32: []}
    channels, x = {}, torch.zeros(1, 3, 64, 64)
    with torch.no_grad():
        for layer in layers:
            x = layer.eval()(x)
            stride = max(64 // x.shape[2], 8)
            levels[stride].append(layer.train())
            channels[stride] = x.shape[1]
    made = Backbone([nn.Sequential(*level) for level in levels.values()], list(channels.values()))
    if name == PRUNED:
        prune(made)
    return made


def prune(mobilenetv4: Backbone) -> None:
    """Drop the stem's inactive quarter, and half of the last five blocks' channels."""
    first, _, last = mobilenetv4.stages
    _keep_strongest(first[1:3], first[3][0].conv, 3 / 4)
    for block in last[0][1:]:
        _keep_strongest(nn.Sequential(block.pw_exp, block.dw_mid), block.pw_proj.conv, 1 / 2)


class WithMotion(Backbone):
    """Adds a fourth channel, the map of what moves, to MobileNetV4's features at stride 4.

    Where that is 0, it gives just what the network gives without it.
    """

    def __init__(self, plain: Backbone) -> None:
        super().__init__(list(plain.stages), plain.channels)
        self.motion = nn.Conv2d(
            1, self.stages[0][STEM_LAYERS][0].conv.in_channels, 4, 4, bias=False
        )
        nn.init.zeros_(self.motion.weight)

    def forward(self, x: Tensor) -> list[Tensor]:
        first, middle, last = self.stages
        stem = first[:STEM_LAYERS](x[:, :3]) + self.motion(x[:, 3:])
        fine = first[STEM_LAYERS:](stem)
        return [fine, coarser := middle(fine), last(coarser)]


def _steady(parts: nn.Module) -> None:
    """Enlarge each convolution and let its normalisation undo that, which changes no output.

    Adam's steps ignore a weight's size. Some of timm's are so small that a few steps erase them.
    """
    layers = (one for one in parts.modules() if isinstance(one, nn.Conv2d | nn.BatchNorm2d))
    for convolution, norm in pairwise(layers):
        if isinstance(norm, nn.BatchNorm2d):
            gain = STEADY_WEIGHT / convolution.weight.square().mean().sqrt()
            spread = gain * (norm.running_var + norm.eps).sqrt()
            convolution.weight *= gain
            norm.running_mean *= gain
            norm.running_var *= gain**2
            norm.weight *= (norm.running_var + norm.eps).sqrt() / spread


def _keep_strongest(makers: nn.Module, user: nn.Conv2d, share: float) -> None:
    """Of the channels that `makers` give, those that matter most to `user`."""
    layers = [one for one in makers.modules() if isinstance(one, nn.Conv2d | nn.BatchNorm2d)]
    spread = layers[-1].weight.abs()
    passed = torch.special.ndtr(layers[-1].bias / (spread + 1e-9))  # By the ReLU.
    strength = spread.square() * passed * user.weight.square().sum((0, 2, 3))
    kept = strength.topk(round(share * len(strength))).indices
    user.weight, user.in_channels = nn.Parameter(user.weight.data[:, kept]), len(kept)
    for layer in layers:
        for values in (*layer.parameters(), *layer.buffers()):
            values.data = values.data[kept] if values.ndim else values.data
        if isinstance(layer, nn.BatchNorm2d):
            layer.num_features = len(kept)
        elif layer.groups > 1:
            layer.groups = layer.in_channels = layer.out_channels = len(kept)
        else:
            layer.out_channels = len(kept)


def separable(channels: int, kernel: int) -> nn.Module:
    spatial = Conv(channels, channels, kernel, g=channels, act=False)
    return nn.Sequential(spatial, Conv(channels, channels, 1, act=nn.ReLU()))


class TopDown(nn.Module):
    """A feature pyramid: each level is added to the finer one (Lin et al. 2017)."""

    def __init__(self, given: Sequence[int], channels: int) -> None:
        super().__init__()
        self.channels = [channels] * len(given)
        self.enter = nn.ModuleList(Conv(count, channels, 1, act=nn.ReLU()) for count in given)
        self.mix = nn.ModuleList(separable(channels, 5) for _ in given)

    def forward(self, features: list[Tensor]) -> list[Tensor]:
        levels: list[Tensor] = []
        for level in reversed(range(len(features))):
            x = self.enter[level](features[level])
            if levels:
                x = x + functional.interpolate(levels[0], scale_factor=2.0)
            levels.insert(0, self.mix[level](x))
        return levels


def light_head(classes: int, given: Sequence[int]) -> Detect:
    """YOLO's head, which at its usual width would take as long as the backbone.

    It gives a box's sides directly, without the slow softmax over their possible values.
    """
    head = Detect(classes, reg_max=1, ch=given)

    def branch(channels: int, outputs: int) -> nn.Module:
        last = nn.Conv2d(channels, outputs, 1)
        return nn.Sequential(separable(channels, 3), separable(channels, 3), last)

    head.cv2 = nn.ModuleList(branch(channels, 4) for channels in given)
    head.cv3 = nn.ModuleList(branch(channels, classes) for channels in given)
    return head


def timm_layers() -> list[type]:
    """What the backbones are made of, for the restricted loader of checkpoints."""
    from timm.layers import BatchNormAct2d, ConvNormAct
    from timm.models import _efficientnet_blocks as timm_blocks

    blocks = (getattr(timm_blocks, name) for name in timm_blocks.__all__)
    return [BatchNormAct2d, ConvNormAct, *blocks]
