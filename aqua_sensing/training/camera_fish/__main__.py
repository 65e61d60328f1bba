"""Trains the bundled model on: `python -m aqua_sensing.training.camera_fish DATA START OUT`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import torch
import typer

from aqua_sensing.datasets.camera_fish import public_sets
from aqua_sensing.training.camera_fish.loop import pruned_start, read_clips, train
from aqua_sensing.training.camera_fish.scenes import Scenes
from aqua_sensing.training.export import to_onnx, write_onnx

SHARES = {"deepfish": 0.8, "fish4knowledge": 0.2}
TRAINED_ON = (
    "real sea-water frames from DeepFish (Saleh et al. 2020; boxes of the Roboflow set "
    "deepfish-fmyzf) and Fish4Knowledge (Roboflow set g18l5754/fish4knowledge-dataset), both "
    "CC BY 4.0, with real and drawn fish pasted in, on timm's ImageNet MobileNetV4 (Apache-2.0)"
)


def main(
    data: Annotated[Path, typer.Argument(help="Holds deepfish-yolo and fish4knowledge-yolo.")],
    start: Annotated[Path, typer.Argument(help="A trained mobilenetv4, pruned or not.")],
    out: Annotated[Path, typer.Argument(help="The .onnx file to write.")],
    *,
    steps: Annotated[int, typer.Option(min=1)] = 1640,
    batch: Annotated[int, typer.Option(min=2)] = 8,
    rate: Annotated[float, typer.Option(min=0, help="AdamW's highest learning rate.")] = 8e-4,
) -> None:
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    (network, card), sets = pruned_start(start), public_sets(data)
    out.parent.mkdir(parents=True, exist_ok=True)
    scenes = Scenes([(read_clips(sets[name]), share) for name, share in SHARES.items()], device)
    with typer.progressbar(range(steps), label="Training") as shown:
        batches = ((step / steps, *scenes.batch(batch)) for step in shown)
        network = train(network.to(device), batches, rate).cpu()
    for weights in network.parameters():
        weights.data = weights.data.half().float()  # The file then takes half the room.
    write_onnx(to_onnx(network), card, out, trained_on=TRAINED_ON)


if __name__ == "__main__":
    typer.run(main)
