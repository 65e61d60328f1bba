"""Writes a dataset: `python -m aqua_sensing.training.reef_pictures OUT`."""

from __future__ import annotations

from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Annotated

import cv2
import typer

from aqua_sensing.core.cores import usable_threads
from aqua_sensing.reef.types import CLASSES, KEYPOINTS
from aqua_sensing.training.datasets.dataset import Dataset
from aqua_sensing.training.datasets.writing import data_yaml_text
from aqua_sensing.training.datasets.yolo import yolo_text
from aqua_sensing.training.reef_pictures.examples import survey_examples, varied_examples

FIRST_TRAINING_SEED, FIRST_TEST_SEED = 1_000_000, 100
"""Training uses large seeds, so that a user's small seed gives a reef the model has not seen."""


def write_scene(out: Path, split: str, seed: int) -> None:
    examples = varied_examples(seed) if split == "train" else survey_examples(seed)
    for number, (picture, boxes) in enumerate(examples):
        name = f"{split}/scene{seed}_{number}"
        cv2.imwrite(str(out / f"images/{name}.png"), picture)
        text = yolo_text(boxes, picture.shape[:2], oriented=False)
        (out / f"labels/{name}.txt").write_text(text)


def main(
    out: Annotated[Path, typer.Argument(help="A new folder for the dataset.")],
    train: Annotated[int, typer.Option(min=0, help="Varied scenes, of five strips each.")] = 5500,
    test: Annotated[int, typer.Option(min=0, help="Surveys of `aqua simulate reef`.")] = 60,
) -> None:
    if out.exists():
        raise typer.BadParameter(f"{out} exists already")
    counts = {split: count for split, count in (("train", train), ("test", test)) if count}
    with ProcessPoolExecutor(
        usable_threads(), initializer=cv2.setNumThreads, initargs=(1,)
    ) as pool:
        for split, count in counts.items():
            for tree in ("images", "labels"):
                (out / tree / split).mkdir(parents=True)
            first = FIRST_TRAINING_SEED if split == "train" else FIRST_TEST_SEED
            seeds = range(first, first + count)
            list(pool.map(partial(write_scene, out, split), seeds, chunksize=8))
    dataset = Dataset(out.name, [], list(CLASSES), "pose", list(KEYPOINTS), sensor="sonar")
    (out / "data.yaml").write_bytes(data_yaml_text(dataset, list(counts)))


if __name__ == "__main__":
    typer.run(main)
