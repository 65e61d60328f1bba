"""Trains camera-fish further: `python -m aqua_sensing.training.camera_fish DATA START OUT`."""

from __future__ import annotations

from copy import deepcopy
from pathlib import Path
from typing import Annotated, Literal

import torch
import typer
from torch import nn

from aqua_sensing.detection.model_card import ModelCard
from aqua_sensing.training.camera_fish.data import public_sets
from aqua_sensing.training.camera_fish.loop import read_clips, start_from, train
from aqua_sensing.training.camera_fish.scenes import FRAME, Scenes
from aqua_sensing.training.export import to_onnx, write_onnx
from aqua_sensing.training.networks.names import PRUNED

SAVED_EVERY = 500
SHARES = {"deepfish": 0.8, "fish4knowledge": 0.2}
TRAINED_ON = (
    "real sea-water frames from DeepFish (Saleh et al. 2020; boxes of the Roboflow set "
    "deepfish-fmyzf) and Fish4Knowledge (Roboflow set g18l5754/fish4knowledge-dataset), both "
    "CC BY 4.0, with real and drawn fish pasted in, on timm's ImageNet MobileNetV4 (Apache-2.0)"
)
CARD = ModelCard(
    task="detect",
    classes=["fish"],
    sensor="camera",
    motion=True,
    size=(FRAME[0], FRAME[0]),
    min_score=0.4,
    max_overlap=0.5,
    network=PRUNED,
)


def main(
    data: Annotated[Path, typer.Argument(help="Holds deepfish-yolo and fish4knowledge-yolo.")],
    start: Annotated[Path, typer.Argument(help="A trained mobilenetv4, or timm's weights.")],
    out: Annotated[Path, typer.Argument(help="The .onnx file to write.")],
    *,
    steps: Annotated[int, typer.Option(min=1)] = 4000,
    batch: Annotated[int, typer.Option(min=2, help="In whole frames.")] = 7,
    rate: Annotated[float, typer.Option(min=0, help="AdamW's highest learning rate.")] = 1.5e-3,
    only: Annotated[Literal["deepfish", "fish4knowledge"] | None, typer.Option()] = None,
) -> None:
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    network, sets = start_from(start), public_sets(data)
    out.parent.mkdir(parents=True, exist_ok=True)
    shares: dict[str, float] = {only: 1.0} if only else SHARES
    card = CARD.model_copy(update={"trained_on": TRAINED_ON + (f"; {only} only" if only else "")})
    scenes = Scenes([(read_clips(sets[name]), share) for name, share in shares.items()], device)
    run = train(network.to(device), scenes, steps, batch, rate)
    with typer.progressbar(run, steps, label="Training") as shown:
        for step, trained in enumerate(shown, 1):
            if step % SAVED_EVERY == 0 or step == steps:
                _save(deepcopy(trained).cpu(), card, out)


def _save(network: nn.Module, card: ModelCard, out: Path) -> None:
    for weights in network.parameters():
        weights.data = weights.data.half().float()  # The file then takes half the room.
    write_onnx(to_onnx(network), card, out)


if __name__ == "__main__":
    typer.run(main)
