"""Trains camera-fish: `python -m aqua_sensing.training.camera_fish DATA START OUT`."""

from __future__ import annotations

from copy import deepcopy
from pathlib import Path
from typing import Annotated

import numpy as np
import torch
import typer
from torch import nn

from aqua_sensing.detection.model_card import ModelCard
from aqua_sensing.training.camera_fish.data import public_sets
from aqua_sensing.training.camera_fish.loop import read_clips, start_from, train
from aqua_sensing.training.camera_fish.scenes import FRAME, Footage, Scenes
from aqua_sensing.training.export import to_onnx, write_onnx
from aqua_sensing.training.networks.names import PRUNED

SHARES = {"deepfish": 0.8, "fish4knowledge": 0.2}
# Four habitats join only for the last steps, so that the weights until then can be tested on them.
LATE_SHARES, LATE_STEPS = {"deepfish": 0.6, "fish4knowledge": 0.15, "late-habitats": 0.25}, 0.4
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


def main(
    data: Annotated[Path, typer.Argument(help="Holds deepfish-yolo and fish4knowledge-yolo.")],
    start: Annotated[Path, typer.Argument(help="An earlier camera-fish, or timm's weights.")],
    out: Annotated[Path, typer.Argument(help="Gets camera-fish.onnx and held-out.onnx.")],
    *,
    steps: Annotated[int, typer.Option(min=2)] = 7500,
    batch: Annotated[int, typer.Option(min=2, help="In whole frames.")] = 7,
    rate: Annotated[float, typer.Option(min=0, help="AdamW's highest learning rate.")] = 1e-3,
) -> None:
    network = start_from(start).to("cuda" if torch.cuda.is_available() else "cpu")
    sets, random = public_sets(data), np.random.default_rng(0)
    out.mkdir(parents=True, exist_ok=True)
    footage = {name: Footage(read_clips(sets[name]), random) for name in LATE_SHARES}
    early, late = (
        Scenes({footage[name]: share for name, share in shares.items()}, random)
        for shares in (SHARES, LATE_SHARES)
    )
    joining = round(steps * (1 - LATE_STEPS))
    names = {joining: "held-out.onnx", steps: "camera-fish.onnx"}
    run = train(network, [early] * joining + [late] * (steps - joining), batch, rate)
    with typer.progressbar(run, steps, label="Training") as shown:
        for step, trained in enumerate(shown, 1):
            if step in names:
                _save(deepcopy(trained).cpu(), out / names[step])


def _save(network: nn.Module, path: Path) -> None:
    for weights in network.parameters():
        weights.data = weights.data.half().float()  # The file then takes half the room.
    write_onnx(to_onnx(network), CARD, path)


if __name__ == "__main__":
    typer.run(main)
