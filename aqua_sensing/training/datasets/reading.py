"""Reads a folder of pictures with YOLO or LabelMe labels, in the layouts that tools export."""

from __future__ import annotations

import logging
import os
import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from aqua_sensing.core.errors import FileError
from aqua_sensing.formats.pictures.images import SUFFIXES
from aqua_sensing.training.datasets.data_yaml import (
    DataYaml,
    find_data_yaml,
    read_data_yaml,
    read_lines,
)
from aqua_sensing.training.datasets.dataset import SPLITS, Dataset, Sample, assemble
from aqua_sensing.training.datasets.labelme import read_labelme
from aqua_sensing.training.datasets.yolo import read_yolo

log = logging.getLogger(__name__)

_SPLIT_FOLDERS = {name: name for name in SPLITS} | {"valid": "val", "validation": "val"}
_ROBOFLOW_SUFFIX = re.compile(r"_[a-z]{3,4}\.rf\.[0-9a-z]+$", re.IGNORECASE)
_EXIF_ORIENTATION, _EXIF_SIDEWAYS = 0x0112, (5, 6, 7, 8)


def is_dataset(path: Path) -> bool:
    """Whether `path` holds labels, unlike a recording that is a folder of pictures."""
    if not path.is_dir():
        return path.suffix.lower() in (".yaml", ".yml")
    return bool(find_data_yaml(path)) or any(map(_label_file, _pictures(path)))


def read_dataset(source: Path) -> Dataset:
    """`source` is the dataset's folder or its YAML file."""
    if not source.exists() or not (source.is_dir() or is_dataset(source)):
        raise FileError(source, "is not a dataset: give its folder or its data.yaml")
    source = source.absolute()
    root, yaml = (source, find_data_yaml(source)) if source.is_dir() else (source.parent, source)
    about = read_data_yaml(yaml) if yaml else DataYaml(names=_class_list(root))
    listed = [
        (picture, split)
        for split in SPLITS
        for place in about.locate(split, root)
        for picture in (_pictures(place) if place.is_dir() else _listed(place))
    ] or [(picture, _split_by_folder(picture, root)) for picture in _pictures(root)]
    samples = _with_recordings(_labelled(listed, about, source), root)
    return assemble(
        root.resolve().name, samples, about.names, about.keypoints, about.flip_idx, about.sensor
    )


def _labelled(listed: list[tuple[Path, str]], about: DataYaml, source: Path) -> list[Sample]:
    files = [_label_file(picture) for picture, _ in listed]
    if not any(files):
        missing = "YOLO (.txt) or LabelMe (.json) labels for its pictures" if files else "pictures"
        raise FileError(source, f"holds no {missing}")
    # YOLO leaves out the file of an empty picture; LabelMe has none until a picture is labelled.
    bare_is_empty = not any(file and file.suffix.lower() == ".json" for file in files)
    samples, flat = [], 0
    for (picture, split), file in zip(listed, files, strict=True):
        if file is None and not bare_is_empty:
            continue
        size = _picture_size(picture)
        if file and file.suffix.lower() == ".json":
            shapes, checked = read_labelme(file, size)
        else:
            shapes, checked = read_yolo(file, size, about) if file else [], True
        solid = [shape for shape in shapes if np.ptp(shape.outline, axis=0).all()]
        flat += len(shapes) - len(solid)
        temporal = _sibling(picture, "temporal", ".png")
        samples.append(Sample(picture, size, solid, "", split, temporal, checked))
    if bare := files.count(None):
        verdict = "are taken to be empty" if bare_is_empty else "are left out"
        log.warning("%s: %d pictures have no label file and %s", source, bare, verdict)
    if flat:
        log.warning("%s: %d labels have no area and are left out", source, flat)
    return samples


def _pictures(folder: Path) -> list[Path]:
    found = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if name[0] != "." and name != "temporal"]
        found += [Path(parent, name) for name in names if name[0] != "."]
    return sorted(path for path in found if path.suffix.lower() in SUFFIXES)


def _listed(file: Path) -> list[Path]:
    lines = (line.strip().replace("\\", "/") for line in read_lines(file))
    return [file.parent / line for line in lines if line]


def _class_list(root: Path) -> list[str]:
    """The names that LabelImg keeps among its labels."""
    file = next(root.rglob("classes.txt"), None)
    return [line for line in read_lines(file) if line.strip()] if file else []


def _sibling(picture: Path, folder: str, suffix: str) -> Path | None:
    """The picture's namesake in the tree that lies beside `images`, if there is one."""
    images = next((parent for parent in picture.parents if parent.name.lower() == "images"), None)
    if images is None:
        return None
    inside = picture.relative_to(images).with_suffix(suffix)
    trees = (images.with_name(name) for name in (folder, folder.title()))
    return next((tree / inside for tree in trees if (tree / inside).is_file()), None)


def _label_file(picture: Path) -> Path | None:
    places = (
        place
        for json, text in ((".json", ".txt"), (".JSON", ".TXT"))
        for place in (
            picture.with_suffix(json),
            _sibling(picture, "labels", json),
            _sibling(picture, "labels", text),
            picture.with_suffix(text),
        )
    )
    return next((place for place in places if place and place.is_file()), None)


def _picture_size(path: Path) -> tuple[int, int]:
    from PIL import Image, UnidentifiedImageError

    try:
        with Image.open(path) as picture:
            photo = picture.format in ("JPEG", "MPO")
            sideways = photo and picture.getexif().get(_EXIF_ORIENTATION) in _EXIF_SIDEWAYS
            width, height = picture.size
    except (UnidentifiedImageError, Image.DecompressionBombError):
        raise FileError(path, "is not a picture that can be read") from None
    return (width, height) if sideways else (height, width)


def _folders(picture: Path, root: Path) -> tuple[str, ...]:
    return Path(os.path.relpath(picture.parent, root)).parts


def _split_by_folder(picture: Path, root: Path) -> str:
    named = (_SPLIT_FOLDERS.get(name.lower()) for name in _folders(picture, root))
    return next(filter(None, named), "train")


def _with_recordings(samples: list[Sample], root: Path) -> list[Sample]:
    """A recording is a folder if there are several, else a file name less its frame number."""
    layout = {"images", "..", *_SPLIT_FOLDERS}
    names = [
        "-".join(name for name in _folders(sample.picture, root) if name.lower() not in layout)
        for sample in samples
    ]
    if len(set(names)) == 1:
        stems = (_ROBOFLOW_SUFFIX.sub("", sample.picture.stem) for sample in samples)
        names = [re.sub(r"(?i)(([-_ ]|^)(frame|f))?[-_ (]*\d+\)?$", "", stem) for stem in stems]
    return [replace(s, recording=name) for s, name in zip(samples, names, strict=True)]
