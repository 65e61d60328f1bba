"""Lays out the test data: `python -m aqua_sensing.training.camera_fish.data DATA OUT`."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from aqua_sensing.core.arrays import Pixels
from aqua_sensing.training.datasets.dataset import Dataset, Sample, read_picture
from aqua_sensing.training.datasets.reading import read_dataset
from aqua_sensing.training.datasets.shapes import Shape
from aqua_sensing.training.datasets.writing import write_dataset

SHARES = {"deepfish": 0.8, "fish4knowledge": 0.2}
LATE_HABITATS = ("7426", "7585", "9852", "9907")
UNSEEN_CLIPS = (
    *("7398_F2", "7398_F5", "7434_F2", "7463_F2", "7463_F6", "7463_NF3", "7490_F3", "7623_F1"),
    *("9866_acanthopagrus_and_caranx", "9894_gerres_2", "9894_no_fish_2", "9908_Epinephelus"),
)
# Neighbouring frames are near copies, and two long clips hold half of all the boxes.
MOST_OF_A_CLIP, MOST_OF_AN_EMPTY_CLIP = 150, 30
# Fish4Knowledge names no clips, but is numbered in the order of filming.
RUN_FRAMES, UNSEEN_RUNS = 100, ("run01", "run08", "run13")
# DeepFish's square pictures have black bars above and below these rows.
FILLED_ROWS = slice(79, 281)


def public_sets(data: Path, late: tuple[str, ...] = LATE_HABITATS) -> dict[str, list[Sample]]:
    """Each set's training pictures, the habitats that join them late, and two parts for testing."""
    deepfish = _in_order(data / "deepfish-yolo")
    other = [
        replace(sample, recording=f"run{_number(sample) // RUN_FRAMES:02}")
        for sample in _in_order(data / "fish4knowledge-yolo")
    ]
    habitats = [sample for sample in deepfish if sample.recording.startswith(late)]
    clips = [sample for sample in deepfish if sample.recording in UNSEEN_CLIPS]
    unseen = {*habitats, *clips}
    return {
        "deepfish": list(_thinned([sample for sample in deepfish if sample not in unseen])),
        "fish4knowledge": [sample for sample in other if sample.recording not in UNSEEN_RUNS],
        "unseen-clips": clips,
        "late-habitats": habitats,
        "unseen-fish4knowledge": [sample for sample in other if sample.recording in UNSEEN_RUNS],
    }


def _in_order(folder: Path) -> list[Sample]:
    samples = sorted(read_dataset(folder).samples, key=lambda one: (one.recording, _number(one)))
    return [
        replace(sample, shapes=[replace(shape, label="fish") for shape in sample.shapes])
        for sample in samples
    ]


def _number(sample: Sample) -> int:
    return int(re.findall(r"(\d+)_[a-z]+\.rf\.", sample.picture.name)[0])


def _thinned(samples: list[Sample]) -> Iterator[Sample]:
    for _, frames in groupby(samples, lambda sample: sample.recording):
        clip = list(frames)
        most = MOST_OF_A_CLIP if any(sample.shapes for sample in clip) else MOST_OF_AN_EMPTY_CLIP
        yield from (
            clip[at] for at in np.linspace(0, len(clip) - 1, min(most, len(clip)), dtype=int)
        )


def without_bars(sample: Sample) -> tuple[Pixels, list[Shape]]:
    picture = read_picture(sample.picture)
    if picture[: FILLED_ROWS.start // 2].any():
        return picture, sample.shapes
    up = (0, FILLED_ROWS.start)
    return picture[FILLED_ROWS], [replace(one, outline=one.outline - up) for one in sample.shapes]


def main(
    data: Annotated[Path, typer.Argument(help="Holds deepfish-yolo and fish4knowledge-yolo.")],
    out: Annotated[Path, typer.Argument(help="Gets a dataset for each test.")],
) -> None:
    def place(name: str) -> Path:
        (out / part / name).parent.mkdir(parents=True, exist_ok=True)
        return out / part / name

    for part, samples in public_sets(data).items():
        if part.startswith(("unseen", "late")):
            own = [replace(sample, split="test") for sample in samples]
            write_dataset(Dataset(part, own, ["fish"], "detect", sensor="camera"), place)


if __name__ == "__main__":
    typer.run(main)
