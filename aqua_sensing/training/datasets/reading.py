"""Reads pictures with YOLO, LabelMe or COCO labels, in the layouts that tools export."""

from __future__ import annotations

import logging
import os
import re
from collections.abc import Container, Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np

from aqua_sensing.core.errors import FileError
from aqua_sensing.formats.pictures.images import SUFFIXES
from aqua_sensing.training.datasets.coco import CocoLabels, is_coco
from aqua_sensing.training.datasets.data_yaml import (
    DataYaml,
    find_data_yaml,
    read_data_yaml,
)
from aqua_sensing.training.datasets.dataset import SPLITS, Dataset, Sample, assemble
from aqua_sensing.training.datasets.label_files import read_lines
from aqua_sensing.training.datasets.labelme import read_labelme
from aqua_sensing.training.datasets.yolo import read_yolo

log = logging.getLogger(__name__)

# As in `valid`, COCO's `train2017` and Darknet's `obj_train_data`.
_SPLIT_FOLDER = re.compile(r"(?i)(?:obj_)?(train|val|test)(?:id|idation)?(?:20\d\d|_data)?")
_ROBOFLOW_SUFFIX = re.compile(r"_[a-z]{3,4}\.rf\.[0-9a-z]+$", re.IGNORECASE)
_EXIF_ORIENTATION, _EXIF_SIDEWAYS = 0x0112, (5, 6, 7, 8)


def is_dataset(path: Path) -> bool:
    """Whether `path` holds labels, unlike a recording that is a folder of pictures."""
    if not path.is_dir():
        suffix = path.suffix.lower()
        return suffix in (".yaml", ".yml") or (
            suffix == ".json" and path.is_file() and is_coco(path)
        )
    labelled = find_data_yaml(path) or any(map(_label_file, _files(path, SUFFIXES)))
    return bool(labelled or _coco_files(path) or _xml_file(path))


def read_dataset(source: Path) -> Dataset:
    """`source` is the dataset's folder, its YAML file or a COCO file."""
    if not source.exists() or not (source.is_dir() or is_dataset(source)):
        raise FileError(source, "is not a dataset: give its folder or its data.yaml")
    source = source.absolute()
    root, yaml = (source, find_data_yaml(source)) if source.is_dir() else (source.parent, source)
    if yaml and yaml.suffix.lower() == ".json":
        return _coco_dataset([source], root.parent if root.name == "annotations" else root)
    about = read_data_yaml(yaml) if yaml else DataYaml(names=_class_list(root))
    listed = _declared(about, root) or [
        (picture, _split(_folders(picture, root))) for picture in _files(root, SUFFIXES)
    ]
    if any(files := [_label_file(picture) for picture, _ in listed]):
        samples = _labelled(listed, files, about, source)
        return _assembled(root, samples, about.names, about.keypoints, about)
    if listed and (coco := _coco_files(root)):
        return _coco_dataset(coco, root)
    if xml := _xml_file(root):
        raise FileError(xml, "holds XML labels, which are not read; export them as COCO or YOLO")
    missing = "YOLO, LabelMe or COCO labels for its pictures" if listed else "pictures"
    raise FileError(source, f"holds no {missing}")


def _declared(about: DataYaml, root: Path) -> list[tuple[Path, str]]:
    """Each picture once, in the first split that names it: what is trained on is not held out."""
    found: dict[str, tuple[Path, str]] = {}
    for split in SPLITS:
        earlier = {
            found.setdefault(os.path.normpath(picture), (picture, split))[1]
            for place in about.locate(split, root)
            for picture in (_files(place, SUFFIXES) if place.is_dir() else _listed(place))
        }
        for other in sorted(earlier - {split}):
            log.warning("%s: pictures in both %s and %s count as %s", root, other, split, other)
    return list(found.values())


def _labelled(
    listed: list[tuple[Path, str]], files: list[Path | None], about: DataYaml, source: Path
) -> list[Sample]:
    # YOLO leaves out the file of an empty picture; LabelMe has none until a picture is labelled.
    bare_is_empty = not any(file and file.suffix.lower() == ".json" for file in files)
    samples = []
    for (picture, split), file in zip(listed, files, strict=True):
        if file is None and not bare_is_empty:
            continue
        size = _picture_size(picture)
        if file and file.suffix.lower() == ".json":
            shapes, checked = read_labelme(file, size)
        else:
            shapes, checked = read_yolo(file, size, about) if file else [], True
        temporal = _sibling(picture, "temporal", ".png")
        samples.append(Sample(picture, size, shapes, "", split, temporal, checked))
    if bare := files.count(None):
        verdict = "are taken to be empty" if bare_is_empty else "are left out"
        log.warning("%s: %d pictures have no label file and %s", source, bare, verdict)
    return samples


def _coco_dataset(files: list[Path], root: Path) -> Dataset:
    pictures, samples = _files(root, SUFFIXES), {}
    # COCO's own sets label each picture twice, and the file with the keypoints is used.
    parts = sorted(map(CocoLabels, files), key=lambda part: bool(part.keypoints))
    for part in parts:
        for picture, image in part.pictures(pictures):
            size = _picture_size(picture)
            split = _split([*part.path.stem.split("_"), *_folders(picture, root)])
            samples[picture] = Sample(picture, size, part.shapes(image, size), "", split)
    if not samples:
        raise FileError(files[0], "lists no picture")
    classes = [name for part in parts for name in part.classes]
    keypoints = [name for part in parts for name in part.keypoints]
    return _assembled(
        root, [samples[key] for key in sorted(samples)], classes, keypoints, DataYaml()
    )


def _assembled(
    root: Path, samples: list[Sample], classes: list[str], keypoints: list[str], about: DataYaml
) -> Dataset:
    solid = [
        replace(sample, shapes=[s for s in sample.shapes if np.ptp(s.outline, axis=0).all()])
        for sample in _with_recordings(samples, root)
    ]
    if flat := sum(len(each.shapes) for each in samples) - sum(len(each.shapes) for each in solid):
        log.warning("%s: %d labels have no area and are left out", root, flat)
    return assemble(root.resolve().name, solid, classes, keypoints, about.flip_idx, about.sensor)


def _coco_files(folder: Path) -> list[Path]:
    return list(filter(is_coco, _files(folder, (".json",))))


def _xml_file(folder: Path) -> Path | None:
    """The first file of CVAT's own format or of Pascal VOC."""
    for path in _files(folder, (".xml",)):
        with path.open("rb") as file:
            if b"<annotation" in file.read(1000):
                return path
    return None


def _files(folder: Path, suffixes: Container[str]) -> list[Path]:
    found = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if name[0] != "." and name != "temporal"]
        found += [Path(parent, name) for name in names if name[0] != "."]
    return sorted(path for path in found if path.suffix.lower() in suffixes)


def _listed(file: Path) -> list[Path]:
    """CVAT writes `data/` before each path, and other tools the folder of another computer."""
    pictures = []
    for number, line in enumerate(read_lines(file), 1):
        if parts := Path(line.strip().replace("\\", "/")).parts:
            tails = (file.parent.joinpath(*parts[start:]) for start in range(len(parts)))
            if not (picture := next(filter(Path.is_file, tails), None)):
                raise FileError(file, f"the picture '{line.strip()}' is not there", number)
            pictures.append(picture)
    return pictures


def _class_list(root: Path) -> list[str]:
    """The names that LabelImg, or Darknet and CVAT, keep beside the labels."""
    file = next(root.rglob("classes.txt"), None) or next(root.rglob("*.names"), None)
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


def _split(names: Iterable[str]) -> str:
    return next(
        (found[1].lower() for name in names if (found := _SPLIT_FOLDER.fullmatch(name))), "train"
    )


def _with_recordings(samples: list[Sample], root: Path) -> list[Sample]:
    """A recording is a folder if there are several, else a file name less its frame number."""

    def is_own(name: str) -> bool:
        return name.lower() not in ("images", "..") and not _SPLIT_FOLDER.fullmatch(name)

    names = ["-".join(filter(is_own, _folders(sample.picture, root))) for sample in samples]
    if len(set(names)) == 1:
        stems = (_ROBOFLOW_SUFFIX.sub("", sample.picture.stem) for sample in samples)
        names = [re.sub(r"(?i)(([-_ ]|^)(frame|f))?[-_ (]*\d+\)?$", "", stem) for stem in stems]
    return [replace(s, recording=name) for s, name in zip(samples, names, strict=True)]
