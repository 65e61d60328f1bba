"""The network of `camera-fish`: where its training starts, and how it is saved."""

from __future__ import annotations

from copy import deepcopy
from pathlib import Path

from torch import nn

from aqua_sensing.detection.model_card import ModelCard
from aqua_sensing.training.camera_fish.scenes import FRAME
from aqua_sensing.training.export import to_onnx, write_onnx
from aqua_sensing.training.networks.build import build, structure_of
from aqua_sensing.training.networks.names import PRUNED
from aqua_sensing.training.networks.pretrained import backbone
from aqua_sensing.training.weights import read_start

CARD = ModelCard(
    task="detect",
    classes=["fish"],
    sensor="camera",
    clarified=True,
    motion=True,
    size=(FRAME[0], FRAME[0]),
    padding=0,
    min_score=0.4,
    max_overlap=0.5,
    network=PRUNED,
    trained_on=(
        "real sea-water frames from DeepFish (Saleh et al. 2020; boxes of the Roboflow set "
        "deepfish-fmyzf) and Fish4Knowledge (Roboflow set g18l5754/fish4knowledge-dataset), both "
        "CC BY 4.0, with real and drawn fish pasted in, on timm's ImageNet MobileNetV4 (Apache-2.0)"
    ),
)


def start_from(path: Path) -> nn.Module:
    """A pruned MobileNetV4 that sees motion, from an earlier one or from timm's weights."""
    if path.suffix == ".safetensors":
        structure = structure_of(PRUNED)
        weights = dict(backbone(PRUNED, path).state_dict(prefix="model.0."))
    else:
        structure, weights, _ = read_start(path)
    network = build(structure | {"channels": 4}, "detect", 1)
    network.load_state_dict(weights, strict=False)
    return network


def save(network: nn.Module, path: Path) -> None:
    saved = deepcopy(network).cpu()
    for weights in saved.parameters():
        weights.data = weights.data.half().float()  # The file then takes half the room.
    write_onnx(to_onnx(saved), CARD, path)
