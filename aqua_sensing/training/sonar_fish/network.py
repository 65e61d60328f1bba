"""A centre-heatmap network of depthwise blocks, small enough for one core."""

from __future__ import annotations

import copy
import io
import math
import warnings
from pathlib import Path

import onnx
import torch
from onnx import numpy_helper
from torch import Tensor, nn
from torch.nn import functional

from aqua_sensing.core.errors import FileError
from aqua_sensing.detection.heatmap import PLANES
from aqua_sensing.detection.model_card import ModelCard
from aqua_sensing.detection.temporal import CHANGE_ZERO, EXCESS_ZERO

STRIDE = 8
CELL_PX = 2
_FINE, _COARSE = 32, 48
_INPUT_ZERO = (48, EXCESS_ZERO, CHANGE_ZERO)
_INPUT_SCALE = (1 / 24, 1 / 20, 1 / 20)


class _Block(nn.Module):
    def __init__(self, channels: int, side: int = 3) -> None:
        super().__init__()
        self.spread = nn.Conv2d(channels, channels, side, padding=side // 2, groups=channels)
        self.mix = nn.Conv2d(channels, channels, 1)

    def forward(self, features: Tensor) -> Tensor:
        return torch.relu_(self.mix(self.spread(features)) + features)


class SonarFishNetwork(nn.Module):
    """Temporal pictures (N x H x W x 3) to the planes that `detection.heatmap` reads.

    It has no batch normalisation, so the exported weights are the trained ones and training
    can go on from the ONNX file alone.
    """

    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Conv2d(3, _FINE, 6, stride=4, padding=1)
        self.local = nn.Sequential(_Block(_FINE), _Block(_FINE))
        self.context = nn.Sequential(
            nn.Conv2d(_FINE, _COARSE, 2, stride=2),
            nn.ReLU(),
            _Block(_COARSE),
            _Block(_COARSE, 5),
            nn.Conv2d(_COARSE, _FINE, 1),
        )
        self.joined = nn.Sequential(_Block(_FINE), _Block(_FINE))
        self.head = nn.Conv2d(_FINE, PLANES * 4, 1)
        self.register_buffer("zero", torch.tensor(_INPUT_ZERO).float().view(3, 1, 1), False)
        self.register_buffer("scale", torch.tensor(_INPUT_SCALE).view(3, 1, 1), False)
        with torch.no_grad():
            start = torch.tensor([-3.0, 0, 0, 2, 0.5, 0, 0])  # Mostly water; a typical fish.
            self.head.bias = nn.Parameter(start.repeat_interleave(4))

    def forward(self, pictures: Tensor) -> Tensor:
        planes = (pictures.permute(0, 3, 1, 2).float() - self.zero) * self.scale
        features = self.local(torch.relu_(self.stem(planes)))
        features = features + functional.interpolate(self.context(features), scale_factor=2.0)
        output: Tensor = self.head(self.joined(features))
        return output

    def spread_lengths(self, about_px: float, factor: float) -> None:
        """Multiply each length's logarithmic distance from `about_px`."""
        lengths, centre = slice(3 * 4, 4 * 4), math.log(about_px / CELL_PX)
        self.head.weight.data[lengths] *= factor
        self.head.bias.data[lengths] = centre + (self.head.bias.data[lengths] - centre) * factor


def save_onnx(network: SonarFishNetwork, card: ModelCard, path: Path) -> None:
    exported = io.BytesIO()
    with warnings.catch_warnings():
        # The newer exporter needs a further package, and renames the weights.
        warnings.simplefilter("ignore", DeprecationWarning)
        torch.onnx.export(
            copy.deepcopy(network).eval(),
            (torch.zeros(1, 64, 64, 3, dtype=torch.uint8),),
            exported,
            input_names=["picture"],
            output_names=["planes"],
            dynamic_axes={"picture": {1: "height", 2: "width"}, "planes": {2: "down", 3: "across"}},
            opset_version=17,
            dynamo=False,
        )
    model = onnx.load_from_string(exported.getvalue())
    onnx.helper.set_model_props(model, card.metadata())
    onnx.save(model, path)


def load_onnx(path: Path) -> SonarFishNetwork:
    network = SonarFishNetwork()
    stored = {each.name: each for each in onnx.load(path).graph.initializer}
    try:
        network.load_state_dict(
            {
                name: torch.tensor(numpy_helper.to_array(stored[name]))
                for name in network.state_dict()
            }
        )
    except (KeyError, RuntimeError):
        raise FileError(path, "does not hold the weights of a sonar-fish network") from None
    return network
