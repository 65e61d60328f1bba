"""Writes a network as ONNX, for any picture size, with its card."""

from __future__ import annotations

import io
import json
import sys
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from torch import nn

from aqua_sensing.core.errors import AquaError
from aqua_sensing.core.settings import validate
from aqua_sensing.detection.model_card import ModelCard, read_card
from aqua_sensing.training.weights import (
    HALF_SUFFIX,
    STRUCTURE_KEY,
    card_of,
    metadata_of,
    read_checkpoint,
)

OPSET = 17


def export(source: Path, target: Path, **changes: Any) -> ModelCard:
    """From a `.pt` file, or from an `.onnx` file whose card is to have `changes`."""
    if source.suffix.lower() == ".pt":
        network, _ = read_checkpoint(source)
        return write_onnx(to_onnx(network), card_of(network, source), target, **changes)
    model = onnx.load(source)
    return write_onnx(model, read_card(metadata_of(model), source), target, **changes)


def write_onnx(model: onnx.ModelProto, card: ModelCard, target: Path, **changes: Any) -> ModelCard:
    given = {key: value for key, value in changes.items() if value is not None}
    card = validate(ModelCard, card.model_dump() | given, "command line")
    onnx.helper.set_model_props(model, metadata_of(model) | card.metadata())
    target.write_bytes(model.SerializeToString())
    return card


def to_onnx(network: nn.Module) -> onnx.ModelProto:
    """Layers stay unfused and keep their names, so the file can be fine-tuned.

    ONNX Runtime fuses them as it loads.
    """
    network = network.float().eval()
    head = network.model[-1]
    head.export, head.dynamic, head.format = True, True, "onnx"
    if getattr(head, "end2end", False):
        head.end2end = False  # That branch keeps only 300 detections.
    example = torch.zeros(1, network.yaml.get("channels", 3), 320, 320)
    content = io.BytesIO()
    with warnings.catch_warnings(), torch.no_grad():
        warnings.simplefilter("ignore")
        torch.onnx.export(
            network,
            (example,),
            content,
            dynamo=False,
            opset_version=OPSET,
            do_constant_folding=False,
            input_names=["images"],
            output_names=["output0"],
            dynamic_axes={"images": {2: "height", 3: "width"}, "output0": {2: "anchors"}},
        )
    model = onnx.load_from_string(content.getvalue())
    _store_as_half(model.graph)
    onnx.helper.set_model_props(model, {STRUCTURE_KEY: json.dumps(network.yaml, default=str)})
    return model


def _store_as_half(graph: onnx.GraphProto) -> None:
    """Checkpoints hold 16-bit weights, so this halves the file and loses nothing."""
    for stored in graph.initializer:
        values, name = onnx.numpy_helper.to_array(stored), stored.name
        if values.dtype == np.float32 and values.ndim == 4:
            half = values.astype(np.float16)
            if (half == values).all():
                stored.CopyFrom(onnx.numpy_helper.from_array(half, name + HALF_SUFFIX))
                cast = onnx.helper.make_node(
                    "Cast", [stored.name], [name], to=onnx.TensorProto.FLOAT
                )
                graph.node.insert(0, cast)


if __name__ == "__main__":  # How the runtime converts a .pt file.
    try:
        export(Path(sys.argv[1]), Path(sys.argv[2]))
    except AquaError as error:
        sys.exit(str(error))
