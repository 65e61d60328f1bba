"""The names of GoPro files, which cut one recording into chapters."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from aqua_sensing.core.copies import find_copies
from aqua_sensing.formats.pictures.dates import date_in

# GH020198 and GX020198 are chapter 2 of recording 198. Older cameras name the chapters GOPR0198,
# GP010198 and so on. The small preview of each has the ending .LRV, and on newer cameras begins GL.
_NAME = re.compile(r"(?:GOPR|G[HXLP](?P<chapter>\d\d))(?P<recording>\d{4})", re.I)
_CARD_FOLDER = re.compile(r"DCIM|\d{3}GOPRO", re.I)


class Chapter(NamedTuple):
    recording: int
    number: int


def chapter_of(path: Path) -> Chapter | None:
    named = _NAME.fullmatch(path.stem)
    return Chapter(int(named["recording"]), int(named["chapter"] or 0)) if named else None


def follows(earlier: Path, later: Path) -> bool:
    """Whether `later` is the next chapter of the same recording."""
    first = chapter_of(earlier)
    return bool(first and chapter_of(later) == (first.recording, first.number + 1))


def by_recording(paths: list[Path]) -> list[list[Path]]:
    """The chapters of each recording together and in order, and any other file by itself."""
    groups: dict[object, list[Path]] = defaultdict(list)
    for path in paths:
        chapter = chapter_of(path)
        groups[(path.parent, chapter.recording) if chapter else path].append(path)
    return [sorted(group, key=lambda path: chapter_of(path) or ()) for group in groups.values()]


def copies_among(paths: Iterable[Path]) -> dict[Path, Path]:
    """Keeps the file whose name tells its chapter or date. Two chapters are never copies."""
    found = find_copies(paths, lambda path: chapter_of(path) or date_in(path.name))
    return {
        copy: original
        for copy, original in found.items()
        if len({chapter_of(copy), chapter_of(original)} - {None}) < 2
    }


def is_card_folder(folder: Path) -> bool:
    """Every camera has these, so they cannot name one."""
    return bool(_CARD_FOLDER.fullmatch(folder.name))


def without_previews(paths: list[Path]) -> list[Path]:
    """Leaves out each preview whose full video is there too."""
    videos = {(path.parent, chapter_of(path)) for path in paths if path.suffix.lower() != ".lrv"}
    return [
        path
        for path in paths
        if path.suffix.lower() != ".lrv" or (path.parent, chapter_of(path)) not in videos
    ]
