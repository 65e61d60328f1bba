"""Reading trained networks: from checkpoints, and back out of the ONNX files that we export."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

import onnx
import torch
from torch import Tensor, nn
from ultralytics.nn.tasks import load_checkpoint

from aqua_sensing.core.errors import FileError
from aqua_sensing.core.settings import validate
from aqua_sensing.detection.model_card import CARD_KEY, TASK_OUTPUTS, ModelCard, read_card
from aqua_sensing.training.networks.build import Structure, allow_in_checkpoints

STRUCTURE_KEY = "aqua_sensing_structure"
HALF_SUFFIX = ".half"


def read_checkpoint(path: Path) -> tuple[nn.Module, dict[str, Any]]:
    allow_in_checkpoints()
    try:
        # By its full path, which Ultralytics never mistakes for a name to download.
        network, checkpoint = load_checkpoint(str(path.resolve(strict=True)))
    except Exception as error:  # A foreign pickle can fail in any way.
        cause = str(error).partition("\n")[0].rpartition(f"{path.name} ")[2]
        raise FileError(path, f"cannot be read as an Ultralytics checkpoint: {cause}") from None
    return network, checkpoint


def card_of(network: nn.Module, path: Path) -> ModelCard:
    """The card that `aqua train` gave the network, or one made from what Ultralytics keeps."""
    if stored := getattr(network, CARD_KEY, None):
        return read_card({CARD_KEY: stored}, path)
    head = network.model[-1]
    if network.task not in TASK_OUTPUTS or not hasattr(head, "reg_max"):
        raise FileError(path, f"is a {type(head).__name__} model; use a detect, obb or pose YOLO")
    size, points = network.args["imgsz"], getattr(head, "kpt_shape", [0])[0]
    point_names = (getattr(network, "kpt_names", None) or {}).get(0)
    values = {
        "task": network.task,
        "classes": list(network.names.values()),
        "keypoints": point_names or [str(index) for index in range(points)],
        "size": (size, size) if isinstance(size, int) else (max(size), max(size)),
        "stride": max(int(network.stride.max()), 32),
        "network": Path(network.yaml.get("yaml_file", "Ultralytics")).stem,
        "trained_on": network.args.get("data"),
    }
    return validate(ModelCard, values, path)


def metadata_of(model: onnx.ModelProto) -> dict[str, str]:
    return {entry.key: entry.value for entry in model.metadata_props}


def read_start(path: Path) -> tuple[Structure, dict[str, Tensor], ModelCard]:
    """All that is needed to go on training a `.pt` or `.onnx` model."""
    if path.suffix.lower() == ".pt":
        network, _ = read_checkpoint(path)
        return network.yaml, network.state_dict(), card_of(network, path)
    model = onnx.load(path, load_external_data=False)
    metadata = metadata_of(model)
    if STRUCTURE_KEY not in metadata:
        raise FileError(path, "does not keep what training needs; start from its .pt file")
    weights = {
        stored.name.removesuffix(HALF_SUFFIX): torch.tensor(onnx.numpy_helper.to_array(stored))
        for stored in model.graph.initializer
    }
    for node in model.graph.node:  # The exporter stores equal tensors once.
        if node.op_type == "Identity" and node.input[0] in weights:
            weights[node.output[0]] = weights[node.input[0]]
    return json.loads(metadata[STRUCTURE_KEY]), weights, read_card(metadata, path)
