"""Trains the bundled model anew: `python -m aqua_sensing.training.sonar_fish DATA OUT`."""

from __future__ import annotations

import logging
import math
from pathlib import Path
from typing import Annotated

import cv2
import torch
import typer

from aqua_sensing.detection.model_card import ModelCard
from aqua_sensing.imaging.fan import BODY_PX
from aqua_sensing.training.sonar_fish.examples import CLIPS, training_examples
from aqua_sensing.training.sonar_fish.network import STRIDE, SonarFishNetwork, save_onnx
from aqua_sensing.training.sonar_fish.tune import TrainingSchedule, train

STEPS, RATE, BATCH = 58_000, 4e-3, 32
CARD = ModelCard(
    task="obb",
    classes=["fish"],
    sensor="sonar",
    recipe="temporal",
    stride=STRIDE,
    padding=0,
    length_px=BODY_PX,
    refine_on_echoes=True,
    output="slots",
    min_score=0.5,
    network="sonar-fish",
    trained_on=(
        "simulated fish only, in simulated scenes and on real backgrounds from "
        "logangutknecht/OculusSonar-ObjectDetection (MIT), SoundMetrics/aris-file-sdk (MIT), "
        "safnuk/DIDSON.jl (Apache-2.0) and apl-ocean-engineering/liboculus (BSD-3-Clause)"
    ),
)


def main(
    data: Annotated[Path, typer.Argument(help="The folder of public recordings.")],
    out: Annotated[Path, typer.Argument(help="Gets sonar-fish.onnx and a checkpoint.")],
    clips: int = CLIPS,
    steps: int = STEPS,
    bfloat16: Annotated[bool, typer.Option(help="For a processor that has it.")] = False,
    minutes: Annotated[float, typer.Option(help="Winds down sooner if need be.")] = math.inf,
) -> None:
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    # Layers this small gain little from more threads.
    cv2.setNumThreads(1)
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    torch.manual_seed(0)
    network = SonarFishNetwork()
    schedule = TrainingSchedule(steps, RATE, BATCH, bfloat16=bfloat16, minutes=minutes)
    train(network, training_examples(data, clips), schedule, out)
    save_onnx(network, CARD, out / "sonar-fish.onnx")


if __name__ == "__main__":
    typer.run(main)
