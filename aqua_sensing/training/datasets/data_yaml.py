"""A dataset's `data.yaml`. Its `download` key, which Ultralytics would run, is ignored."""

from __future__ import annotations

import logging
from pathlib import Path, PurePosixPath
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from aqua_sensing.core.errors import FileError
from aqua_sensing.core.settings import Group, read_yaml, validate
from aqua_sensing.detection.model_card import Sensor
from aqua_sensing.settings.site import Lowercase


def _listed(given: Any) -> Any:
    return given if isinstance(given, list) else [given]


def _names(given: Any) -> Any:
    if isinstance(given, dict):
        by_number = {str(number): name for number, name in given.items()}
        if by_number.keys() != set(map(str, range(len(given)))):
            raise ValueError("classes must be numbered 0, 1, 2... without gaps")
        given = [by_number[str(number)] for number in range(len(given))]
    names = ["" if name is None else str(name).strip() for name in _listed(given)]
    if "" in names:
        raise ValueError(f"class {names.index('')} has no name")
    return names


Entries = Annotated[list[str], BeforeValidator(_listed)]


class DataYaml(Group):
    format_version: Literal[1] = 1
    names: Annotated[list[str], BeforeValidator(_names)] = Field(default_factory=list)
    path: str = "."
    train: Entries = Field(default_factory=list)
    val: Entries = Field(default_factory=list)
    test: Entries = Field(default_factory=list)
    kpt_shape: tuple[Annotated[int, Field(ge=1, le=1000)], Literal[2, 3]] | None = None
    kpt_names: dict[int, list[str]] = Field(default_factory=dict)
    flip_idx: list[int] = Field(default_factory=list)
    sensor: Annotated[Sensor, Lowercase] | None = None

    @property
    def keypoints(self) -> list[str]:
        count = self.kpt_shape[0] if self.kpt_shape else 0
        named = self.kpt_names.get(0, [])
        return named if len(set(named)) == count else [str(index) for index in range(count)]

    def locate(self, split: str, root: Path) -> list[Path]:
        """The split's folders or list files, also where the dataset has moved since export."""
        found = []
        for entry in getattr(self, split):
            given = PurePosixPath(entry.strip().replace("\\", "/"))
            tails = (given.parts[start:] for start in range(1, len(given.parts)))
            candidates = [
                root / given,
                root / self.path.replace("\\", "/") / given,
                # A bare `images` would be every split at once.
                *(root.joinpath(*tail) for tail in tails if tail != ("images",)),
            ]
            if place := next(filter(Path.exists, candidates), None):
                found.append(place)
            else:
                logging.getLogger(__name__).warning(
                    "%s: the %s pictures '%s' are not there", root, split, entry
                )
        return found


def find_data_yaml(folder: Path) -> Path | None:
    names = ("data.yaml", "data.yml", "dataset.yaml", "dataset.yml")
    return next((path for path in sorted(folder.iterdir()) if path.name.lower() in names), None)


def read_data_yaml(path: Path) -> DataYaml:
    values = {str(key).strip().lower(): value for key, value in read_yaml(path).items()}
    values.setdefault("val", values.get("valid") or values.get("validation"))
    about = validate(DataYaml, {key: values.get(key) for key in DataYaml.model_fields}, path)
    if about.flip_idx and sorted(about.flip_idx) != list(range(len(about.keypoints))):
        raise FileError(path, "flip_idx must list each keypoint's number once")
    return about
