"""A folder of still pictures in the order of their numbers, or a single one."""

from __future__ import annotations

import io
import os
import re
import warnings
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from aqua_sensing.core.arrays import Pixels
from aqua_sensing.formats.pictures.dates import Start, date_in
from aqua_sensing.formats.pictures.reader import (
    PICTURE_LIMIT,
    Picture,
    PictureRecording,
    check_picture_size,
    spread_over,
)
from aqua_sensing.formats.polar import DamagedFrame
from aqua_sensing.formats.reader import Extent, Losses

SUFFIXES = {".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".pgm", ".ppm", ".webp"}
_DECODERS = ("PNG", "JPEG", "BMP", "TIFF", "PPM", "WEBP")
_NUMBERS = re.compile(r"(\d+)")
_SIGNATURE = re.compile(
    rb"\x89PNG|\xff\xd8\xff|BM....\0\0\0\0|II\*\0|MM\0\*|P[56]\s+[#\d]|RIFF....WEBP", re.DOTALL
)


def natural_order(path: Path) -> list[str | int]:
    """A sort key that puts frame_2 before frame_10."""
    return _numbered(path.stem)


def _numbered(stem: str) -> list[str | int]:
    parts: list[Any] = _NUMBERS.split(stem.casefold())
    parts[1::2] = map(int, parts[1::2])
    return parts


def image_files(folder: Path) -> Iterator[Path]:
    return map(folder.joinpath, _image_names(folder))


def _image_names(folder: Path) -> Iterator[str]:
    """Plain text, since paths are slow by the ten thousand."""
    with os.scandir(folder) as entries:
        for name in (entry.name for entry in entries):
            # macOS leaves a hidden "._" twin beside every file it copies to a stick.
            if name[name.rfind(".") :].lower() in SUFFIXES and name[0] != ".":
                yield name


def decode_image(source: Path | bytes) -> Pixels:
    """8-bit BGR, or grey as uint8, uint16 or float32."""
    from PIL import Image, ImageOps

    Image.preinit()  # Otherwise a JPEG loads every one of Pillow's decoders.
    name = "it" if isinstance(source, bytes) else source.name
    stored = io.BytesIO(source) if isinstance(source, bytes) else source
    try:
        # Pillow's own warning about size comes before the limit here can.
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            with Image.open(stored, formats=_DECODERS) as image:
                check_picture_size(*image.size)
                if image.format == "TIFF" and _has_equal_pages(image):
                    raise DamagedFrame(f"{name} has several pages; save each as its own picture")
                ImageOps.exif_transpose(image, in_place=True)
                if image.mode == "L":
                    return np.asarray(image)
                if image.mode.startswith("I;16"):
                    return np.asarray(image).astype(np.uint16)
                if image.mode in ("I", "F"):
                    return np.nan_to_num(np.asarray(image, np.float32), posinf=0, neginf=0)
                bgr = image.convert("RGB").tobytes("raw", "BGR")
                return np.frombuffer(bgr, np.uint8).reshape(image.height, image.width, 3)
    except Image.DecompressionBombError:
        raise DamagedFrame(f"{name} is larger than the limit of {PICTURE_LIMIT}") from None
    except (OSError, ValueError, SyntaxError):
        raise DamagedFrame(f"{name} is not a whole picture") from None


def _has_equal_pages(image: Any) -> bool:
    """A smaller second page is only a thumbnail."""
    sizes = [image.seek(page) or image.size for page in (1, 0) if image.is_animated]
    return len(set(sizes)) == 1


class Images(PictureRecording):
    format = "images"

    @classmethod
    def recognises(cls, path: Path, head: bytes) -> bool:
        return any(image_files(path)) if path.is_dir() else bool(_SIGNATURE.match(head))

    @cached_property
    def _names(self) -> list[str]:
        if not self.path.is_dir():
            return [self.path.name]
        names = sorted((_numbered(n.rpartition(".")[0]), n) for n in _image_names(self.path))
        return [name for _, name in names]

    def _files(self) -> Iterator[Path]:
        folder = self.path if self.path.is_dir() else self.path.parent
        return map(folder.joinpath, self._names)

    def start(self) -> Start | None:
        return date_in(self._names[0]) or super().start()

    @cached_property
    def _stamps_s(self) -> list[float]:
        if self._for_camera and not (self.sonar and self.sonar.fps):
            dates = [date_in(name) for name in self._names]
            stamps_s = [date.time_s for date in dates if date and date.timed]
            if len(stamps_s) == len(dates) and (np.diff(stamps_s) > 0).all():
                return stamps_s
        fps = self._assumed_fps()
        return [index / fps for index in range(len(self._names))]

    def _pictures(self, losses: Losses) -> Iterator[Picture]:
        for time_s, path in zip(self._stamps_s, self._files(), strict=True):
            with losses.skipping():
                yield time_s, decode_image(path)

    def _samples(self) -> Iterable[Pixels]:
        yield next(self._good_pictures(Losses()))[1]
        wanted = spread_over(len(self._names)) - {0}
        for index, path in enumerate(self._files()):
            if index in wanted:
                with Losses().skipping():
                    yield decode_image(path)

    def _extent(self, losses: Losses) -> Extent:
        return Extent(len(self._names), self._stamps_s[-1] - self._stamps_s[0])
