"""A network of depthwise blocks, small enough for one core, with four slots for fish a cell."""

from __future__ import annotations

import copy
import io
import warnings
from collections.abc import Sequence
from pathlib import Path

import onnx
import torch
from onnx import numpy_helper
from torch import Tensor, nn
from torch.nn import functional

from aqua_sensing.core.errors import FileError
from aqua_sensing.detection.model_card import ModelCard
from aqua_sensing.detection.slots import PLANES
from aqua_sensing.detection.temporal import CHANGE_ZERO, EXCESS_ZERO

STRIDE = 16
CELLS_PX = (4, 16)
"""Of the fine slots, and of the coarse ones for large fish."""
_FINE, _MIDDLE, _COARSE = 32, 48, 64
_INPUT_ZERO = (48, EXCESS_ZERO, CHANGE_ZERO)
_INPUT_SCALE = (1 / 24, 1 / 20, 1 / 20)


class _Block(nn.Module):
    def __init__(self, channels: int, side: int = 3) -> None:
        super().__init__()
        self.spread = nn.Conv2d(channels, channels, side, padding=side // 2, groups=channels)
        self.mix = nn.Conv2d(channels, channels, 1)

    def forward(self, features: Tensor) -> Tensor:
        return torch.relu_(self.mix(self.spread(features)) + features)


def _head(channels: int) -> nn.Conv2d:
    """It starts out seeing water, with each slot looking after a quarter of its cell."""
    head = nn.Conv2d(channels, PLANES * 4, 1)
    start = torch.tensor([-4.5, 0, 0, 2, 0.5, 0, 0])[:, None].repeat(1, 4)
    start[1:3] = torch.tensor([[-0.5, 0.5, -0.5, 0.5], [-0.5, -0.5, 0.5, 0.5]])
    head.bias = nn.Parameter(start.flatten())
    return head


def _halving(inputs: int, channels: int, sides: Sequence[int]) -> list[nn.Module]:
    return [
        nn.Conv2d(inputs, channels, 2, stride=2),
        nn.ReLU(),
        *(_Block(channels, side) for side in sides),
    ]


class SonarFishNetwork(nn.Module):
    """Temporal pictures (N x H x W x 3) to the planes that `detection.slots` reads.

    It has no batch normalisation, so the exported weights are the trained ones and training
    can go on from the ONNX file alone.
    """

    def __init__(self, *, large_fish: bool = True) -> None:
        """Models tuned with release 0.4.0 have no level for `large_fish` and hidden ones."""
        super().__init__()
        self.stem = nn.Conv2d(3, _FINE, 6, stride=4, padding=1)
        self.local = nn.Sequential(_Block(_FINE), _Block(_FINE))
        self.context = nn.Sequential(
            *_halving(_FINE, _MIDDLE, (3, 5, 3)), nn.Conv2d(_MIDDLE, _FINE, 1)
        )
        self.joined = nn.Sequential(*(_Block(_FINE) for _ in range(6)))
        self.head = _head(_FINE)
        self.large_fish = large_fish
        if large_fish:
            self.wide = nn.Sequential(*_halving(_MIDDLE, _COARSE, (3, 5, 3, 3)))
            self.wide_to_context = nn.Conv2d(_COARSE, _MIDDLE, 1)
            self.wide_context = _Block(_MIDDLE)
            self.large_head = _head(_COARSE)
            self.hidden_head = nn.Conv2d(_COARSE, 1, 1)
            self.hidden_head.bias = nn.Parameter(torch.tensor([-3.0]))
        self.register_buffer("zero", torch.tensor(_INPUT_ZERO).float().view(3, 1, 1), False)
        self.register_buffer("scale", torch.tensor(_INPUT_SCALE).view(3, 1, 1), False)

    def forward(self, pictures: Tensor) -> list[Tensor]:
        planes = (pictures.permute(0, 3, 1, 2).float() - self.zero) * self.scale
        features = self.local(torch.relu_(self.stem(planes)))
        context, large = self.context[:-1](features), []
        if self.large_fish:
            wide = self.wide(context)
            context = self.wide_context(context + _doubled(self.wide_to_context(wide)))
            large = [_in_float32(head, wide) for head in (self.large_head, self.hidden_head)]
        features = self.joined(features + _doubled(self.context[-1](context)))
        return [_in_float32(self.head, features), *large]


def _doubled(features: Tensor) -> Tensor:
    doubled: Tensor = functional.interpolate(features, scale_factor=2.0)
    return doubled


def _in_float32(head: nn.Module, features: Tensor) -> Tensor:
    """bfloat16 would round a box's length by as much as its error."""
    with torch.autocast(features.device.type, enabled=False):
        planes: Tensor = head(features.float())
    return planes


def save_onnx(network: SonarFishNetwork, card: ModelCard, path: Path) -> None:
    exported = io.BytesIO()
    outputs = ["planes", "large_planes", "hidden"] if network.large_fish else ["planes"]
    axes = {name: {2: f"{name}_down", 3: f"{name}_across"} for name in outputs}
    with warnings.catch_warnings():
        # The newer exporter needs a further package, and renames the weights.
        warnings.simplefilter("ignore", DeprecationWarning)
        torch.onnx.export(
            copy.deepcopy(network).eval(),
            (torch.zeros(1, 64, 64, 3, dtype=torch.uint8),),
            exported,
            input_names=["picture"],
            output_names=outputs,
            dynamic_axes={"picture": {1: "height", 2: "width"}, **axes},
            opset_version=17,
            dynamo=False,
        )
    model = onnx.load_from_string(exported.getvalue())
    onnx.helper.set_model_props(model, card.metadata())
    onnx.save(model, path)


def load_onnx(path: Path) -> SonarFishNetwork:
    initializers = onnx.load(path).graph.initializer
    stored = {each.name: torch.tensor(numpy_helper.to_array(each)) for each in initializers}
    network = SonarFishNetwork(large_fish="large_head.bias" in stored)
    try:
        network.load_state_dict({name: stored[name] for name in network.state_dict()})
    except (KeyError, RuntimeError):
        raise FileError(path, "does not hold the weights of a sonar-fish network") from None
    return network
