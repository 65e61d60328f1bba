"""Trains camera-fish: `python -m aqua_sensing.training.camera_fish DATA START OUT`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from aqua_sensing.training.camera_fish.data import SHARES, public_sets
from aqua_sensing.training.camera_fish.loop import BATCH, RATE, read_clips, train
from aqua_sensing.training.camera_fish.model import save, start_from
from aqua_sensing.training.camera_fish.scenes import Footage, Scenes

# Four habitats join only for the last steps, so that the weights until then can be tested on them.
LATE_SHARES, LATE_STEPS = {"deepfish": 0.6, "fish4knowledge": 0.15, "late-habitats": 0.25}, 0.4


def main(
    data: Annotated[Path, typer.Argument(help="Holds deepfish-yolo and fish4knowledge-yolo.")],
    start: Annotated[Path, typer.Argument(help="An earlier camera-fish, or timm's weights.")],
    out: Annotated[Path, typer.Argument(help="Gets camera-fish.onnx and held-out.onnx.")],
    *,
    steps: Annotated[int, typer.Option(min=2)] = 10000,
    batch: Annotated[int, typer.Option(min=2, help="In whole frames.")] = BATCH,
    rate: Annotated[float, typer.Option(min=0, help="AdamW's highest learning rate.")] = RATE,
) -> None:
    network = start_from(start)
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
                save(trained, out / names[step])


if __name__ == "__main__":
    typer.run(main)
