"""Scores the recipe of `camera-fish` on real habitats, by leaving four at a time out of training.

Choose changes to the recipe by this mean. The four late habitats are never scored here, so that
they remain a test of the choice.
"""

from __future__ import annotations

import argparse
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch

from aqua_sensing.core.errors import AquaError
from aqua_sensing.detection.runtime import Model
from aqua_sensing.training.camera_fish.data import SHARES, public_sets
from aqua_sensing.training.camera_fish.loop import BATCH, RATE, read_clips, train
from aqua_sensing.training.camera_fish.model import save, start_from
from aqua_sensing.training.camera_fish.scenes import Footage, Scenes
from aqua_sensing.training.datasets.dataset import Dataset
from aqua_sensing.training.jobs.evaluate import score

# Each has one of the three habitats with the most fish.
FOLDS = (
    ("7117", "7398", "9866", "9898"),
    ("7268", "7490", "7623", "9894"),
    ("7434", "7463", "9870", "9908"),
)


def left_out(fold: tuple[str, ...], given: argparse.Namespace) -> Iterator[list[float]]:
    """Each habitat's mAP50, with motion and without."""
    sets, random = public_sets(given.data, late=fold), np.random.default_rng(given.seed)
    footage = {Footage(read_clips(sets[name]), random): share for name, share in SHARES.items()}
    scenes = Scenes(footage, np.random.default_rng(given.seed))
    torch.manual_seed(given.seed)
    *_, trained = train(start_from(given.imagenet), [scenes] * given.steps, BATCH, RATE)
    with tempfile.TemporaryDirectory() as folder:
        save(trained, path := Path(folder, "fold.onnx"))
        model = Model(path)
        for habitat in fold:
            own = [one for one in sets["late-habitats"] if one.recording.startswith(habitat)]
            frames = Dataset(habitat, own, ["fish"], "detect")
            yield [
                score(model, frames, "all", stills=stills).figures()["map50"]
                for stills in (False, True)
            ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds deepfish-yolo and fish4knowledge-yolo")
    parser.add_argument("imagenet", type=Path, help="model.safetensors of timm's MobileNetV4")
    parser.add_argument("--steps", type=int, default=1500, help="of each of the three trainings")
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    if given.imagenet.suffix != ".safetensors":
        parser.error(f"{given.imagenet} is not timm's file; a camera-fish has seen these habitats")
    if not given.imagenet.is_file():
        parser.error(f"{given.imagenet} does not exist")
    if given.steps < 1:
        parser.error("--steps must be 1 or more")
    print("Habitat  mAP50  Stills")
    rows = []
    for fold in FOLDS:
        for habitat, row in zip(fold, left_out(fold, given), strict=True):
            print("{:7}  {:.3f}  {:.3f}".format(habitat, *row), flush=True)
            rows.append(row)
    print("Mean     {:.3f}  {:.3f}".format(*np.mean(rows, axis=0)))


if __name__ == "__main__":
    try:
        main()
    except AquaError as error:
        raise SystemExit(error) from None
