"""What the readers of every label format share."""

from __future__ import annotations

import json
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from aqua_sensing.core.errors import FileError

MAX_LABEL_BYTES = 100_000_000
Content = TypeVar("Content", bound=BaseModel)


def read_lines(path: Path) -> list[str]:
    try:
        return _read_bytes(path).decode("utf-8-sig").splitlines()
    except UnicodeDecodeError:
        raise FileError(path, "is not UTF-8 text; save it as UTF-8") from None


def read_json(layout: type[Content], path: Path, format_name: str) -> Content:
    try:
        return layout.model_validate(json.loads(_read_bytes(path)))
    except ValidationError as error:
        fault = error.errors()[0]
        key = ".".join(map(str, fault["loc"]))
        raise FileError(path, f"is not a {format_name} file: {key}: {fault['msg']}") from None
    except (ValueError, RecursionError) as error:
        raise FileError(path, f"is not valid JSON: {error}") from None


def check_size(
    path: Path, drawn_on: tuple[int | None, int | None], size: tuple[int, int], picture: str
) -> None:
    """Labels in pixels no longer fit a picture that has been resized. Sizes are height, width."""
    if all(drawn_on) and drawn_on != size:
        raise FileError(
            path,
            f"was drawn on a picture of {drawn_on[1]} x {drawn_on[0]} pixels, "
            f"but {picture} now has {size[1]} x {size[0]}",
        )


def _read_bytes(path: Path) -> bytes:
    if path.stat().st_size > MAX_LABEL_BYTES:
        raise FileError(path, "is larger than the 100 MB limit for a label file")
    return path.read_bytes()
