"""A network of depthwise blocks, small enough for one core, with four slots for fish a cell."""

from __future__ import annotations

import copy
import io
import math
import warnings
from collections import Counter
from pathlib import Path

import onnx
import torch
from onnx import numpy_helper
from torch import Tensor, nn
from torch.nn import functional

from aqua_sensing.core.errors import FileError
from aqua_sensing.detection.model_card import ModelCard, read_card
from aqua_sensing.detection.slots import PLANES, UNIT_PX
from aqua_sensing.detection.temporal import CHANGE_ZERO, EXCESS_ZERO

STRIDE = 8
CELL_PX = 4
_FINE, _COARSE = 32, 48
# Each slot starts out looking after one quarter of its cell: x and y, in units.
_QUARTERS = ((-0.5, 0.5, -0.5, 0.5), (-0.5, -0.5, 0.5, 0.5))
# A heatmap spreads each fish over several quarters, whose chances add up to far more than 1.
_HEATMAP_EXCESS_LOGIT = 1.5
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
    """Temporal pictures (N x H x W x 3) to the planes that `detection.slots` reads.

    It has no batch normalisation, so the exported weights are the trained ones and training
    can go on from the ONNX file alone.
    """

    def __init__(self, context_blocks: int = 3, joined_blocks: int = 6) -> None:
        super().__init__()
        self.stem = nn.Conv2d(3, _FINE, 6, stride=4, padding=1)
        self.local = nn.Sequential(_Block(_FINE), _Block(_FINE))
        self.context = nn.Sequential(
            nn.Conv2d(_FINE, _COARSE, 2, stride=2),
            nn.ReLU(),
            *(_Block(_COARSE, 5 if at % 2 else 3) for at in range(context_blocks)),
            nn.Conv2d(_COARSE, _FINE, 1),
        )
        self.joined = nn.Sequential(*(_Block(_FINE) for _ in range(joined_blocks)))
        self.head = nn.Conv2d(_FINE, PLANES * 4, 1)
        self.register_buffer("zero", torch.tensor(_INPUT_ZERO).float().view(3, 1, 1), False)
        self.register_buffer("scale", torch.tensor(_INPUT_SCALE).view(3, 1, 1), False)
        start = torch.tensor([-3.0, 0, 0, 2, 0.5, 0, 0])  # Mostly water; a typical fish.
        self.head.bias = nn.Parameter(start.repeat_interleave(4))
        self.turn_quarters_into_slots()

    def forward(self, pictures: Tensor) -> Tensor:
        planes = (pictures.permute(0, 3, 1, 2).float() - self.zero) * self.scale
        features = self.local(torch.relu_(self.stem(planes)))
        features = features + functional.interpolate(self.context(features), scale_factor=2.0)
        output: Tensor = self.head(self.joined(features))
        return output

    def turn_quarters_into_slots(self) -> None:
        """A heatmap's head measures from the centre of each quarter of a cell."""
        bias = self.head.bias.data.view(PLANES, 4)
        bias[0] -= _HEATMAP_EXCESS_LOGIT
        bias[1:3] += torch.tensor(_QUARTERS)

    def spread_lengths(self, about_px: float, factor: float) -> None:
        """Multiply each length's logarithmic distance from `about_px`."""
        lengths, centre = slice(3 * 4, 4 * 4), math.log(about_px / UNIT_PX)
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
    """Also the shallower heatmap models that users have fine-tuned, which then learn slots."""
    model = onnx.load(path)
    stored = {
        each.name: torch.tensor(numpy_helper.to_array(each)) for each in model.graph.initializer
    }
    blocks = Counter(name.partition(".")[0] for name in stored if name.endswith("spread.weight"))
    network = SonarFishNetwork(blocks["context"], blocks["joined"])
    try:
        network.load_state_dict({name: stored[name] for name in network.state_dict()})
    except (KeyError, RuntimeError):
        raise FileError(path, "does not hold the weights of a sonar-fish network") from None
    if read_card({each.key: each.value for each in model.metadata_props}, path).output == "heatmap":
        network.turn_quarters_into_slots()
    return network
