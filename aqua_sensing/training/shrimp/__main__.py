"""Trains `shrimp`: `python -m aqua_sensing.training.shrimp DATA OUT`."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from aqua_sensing.detection.model_card import find_model
from aqua_sensing.training.networks.build import build
from aqua_sensing.training.shrimp.loop import train
from aqua_sensing.training.shrimp.photographs import outlined, seabeds, shrimp_photographs
from aqua_sensing.training.shrimp.scenes import Scenes
from aqua_sensing.training.weights import read_start

TRAINED_ON = (
    "real photographs of shrimp out of water (Roboflow set vicky-buhzy/segmentation-u0qgb), also "
    "cut out onto simulated trays and onto seabeds from DeepFish (Saleh et al. 2020), both "
    "CC BY 4.0, and simulated infrared trays; no real infrared pictures"
)


def main(
    data: Annotated[Path, typer.Argument(help="Holds shrimp-photos-yolo and deepfish-yolo.")],
    out: Annotated[Path, typer.Argument(help="Gets shrimp.onnx, and a checkpoint to go on from.")],
    steps: Annotated[int, typer.Option(min=1)] = 7500,
) -> None:
    structure, weights, card = read_start(find_model("shrimp-simulated"))
    network = build(structure, card.task, len(card.classes))
    network.load_state_dict(weights, strict=False)
    photographs = [outlined(sample) for sample in shrimp_photographs(data).split("train")]
    card = card.model_copy(update={"trained_on": TRAINED_ON})
    train(network, card, partial(Scenes, photographs, seabeds(data)), steps, out / "shrimp.onnx")


if __name__ == "__main__":
    typer.run(main)
