"""Trains `shrimp-simulated`: `python -m aqua_sensing.training.shrimp.simulated OUT`."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import Annotated

import torch
import typer

from aqua_sensing.detection.model_card import ModelCard
from aqua_sensing.training.networks.build import build, structure_of
from aqua_sensing.training.networks.names import SLENDER
from aqua_sensing.training.presets import PRESETS
from aqua_sensing.training.shrimp.loop import train
from aqua_sensing.training.shrimp.trays import FRAME, trays

TRAY_SEED = 1
CARD = ModelCard(
    task="obb",
    classes=["shrimp"],
    sensor="camera",
    levelled=True,
    size=(FRAME[1], FRAME[1]),
    min_score=PRESETS["tray"].min_score,
    max_overlap=PRESETS["tray"].max_overlap,
    network=SLENDER,
    trained_on="simulated infrared trays; no real shrimp",
)


def main(
    out: Annotated[Path, typer.Argument(help="Gets the model, and a checkpoint to go on from.")],
    steps: Annotated[int, typer.Option(min=1)] = 9000,
) -> None:
    torch.manual_seed(0)
    network = build(structure_of(SLENDER), CARD.task, len(CARD.classes))
    train(network, CARD, partial(trays, TRAY_SEED), steps, out / "shrimp-simulated.onnx")


if __name__ == "__main__":
    typer.run(main)
