"""Writes a dataset that LabelMe, Ultralytics and `reading` all open."""

from __future__ import annotations

import re
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

import yaml

from aqua_sensing.core.names import unused
from aqua_sensing.training.datasets.dataset import SPLITS, Dataset
from aqua_sensing.training.datasets.labelme import labelme_text
from aqua_sensing.training.datasets.yolo import yolo_text


def write_dataset(dataset: Dataset, place: Callable[[str], Path]) -> None:
    """`place` turns a name inside the dataset into a path whose folder exists.

    Checked labels become YOLO files. The others become LabelMe files, ready for correction.
    """
    used: set[str] = set()
    for sample in dataset.samples:
        folder = re.sub(r"[^\w-]", "_", sample.recording) or "unnamed"
        if folder.lower() in ("images", "temporal"):  # These name the dataset's own folders.
            folder += "_"
        stem = unused(f"{sample.split}/{folder}/{sample.picture.stem}", used)
        picture = place(f"images/{stem}{sample.picture.suffix}")
        shutil.copyfile(sample.picture, picture)
        if sample.temporal:
            shutil.copyfile(sample.temporal, place(f"temporal/{stem}.png"))
        if sample.checked:
            text = yolo_text(dataset.boxes(sample), sample.size, oriented=dataset.task == "obb")
            place(f"labels/{stem}.txt").write_text(text)
        else:
            text = labelme_text(sample.shapes, picture.name, sample.size)
            place(f"images/{stem}.json").write_text(text)
    splits = [split for split in SPLITS if dataset.split(split)]
    place("data.yaml").write_bytes(data_yaml_text(dataset, splits))


def data_yaml_text(dataset: Dataset, splits: list[str]) -> bytes:
    about: dict[str, Any] = {
        "format_version": 1,
        "sensor": dataset.sensor,
        **{split: f"images/{split}" for split in splits},
        "names": dict(enumerate(dataset.classes)),
    }
    if dataset.keypoints:
        about["kpt_shape"] = [len(dataset.keypoints), 3]
        about["kpt_names"] = {i: list(dataset.keypoints) for i in range(len(dataset.classes))}
        about["flip_idx"] = dataset.mirrored_keypoints
    given = {key: value for key, value in about.items() if value}
    return yaml.safe_dump(given, sort_keys=False, allow_unicode=True, encoding="utf-8")
