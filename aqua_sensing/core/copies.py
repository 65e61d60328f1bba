"""Finds recordings that are copies of others, by their content and whatever their names."""

from __future__ import annotations

import hashlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

BLOCK_BYTES = 1 << 16
# What a bag's folder or a file manager keeps beside the data, and may rewrite in a copy.
_NOT_DATA = ("metadata.yaml", "thumbs.db", "desktop.ini")


def find_copies(
    paths: Iterable[Path], preferred: Callable[[Path], object] = lambda _: False
) -> dict[Path, Path]:
    """Each path that repeats another's content, with the original to use in its place.

    A path is a file, or a folder of files such as a bag. A copy that was cut short counts too.
    Of whole copies the original is a `preferred` one, then the shortest name, then the first given.
    """
    alike: dict[bytes, list[Path]] = defaultdict(list)
    for path in dict.fromkeys(paths):
        if start := next(_blocks(path), b""):
            alike[hashlib.sha256(start).digest()].append(path)
    copies = {}
    for group in alike.values():
        originals: list[Path] = []
        for path in sorted(
            group, key=lambda path: (-_size(path), not preferred(path), len(path.name))
        ):
            if original := next((one for one in originals if _starts_with(one, path)), None):
                copies[path] = original
            else:
                originals.append(path)
    return copies


def copy_note(copy: Path, original: Path) -> str:
    """The sentence for a report that left a copy out."""
    names = (copy, original) if copy.name == original.name else (copy.name, original.name)
    return f"{names[0]} is a copy of {names[1]}, and was left out."


def _starts_with(whole: Path, part: Path) -> bool:
    return all(map(bytes.startswith, _blocks(whole), _blocks(part)))


def _size(path: Path) -> int:
    return sum(file.stat().st_size for file in _files(path))


def _blocks(path: Path) -> Iterator[bytes]:
    for file in _files(path):
        with file.open("rb") as content:
            while block := content.read(BLOCK_BYTES):
                yield block


def _files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path] if path.is_file() else []
    files = (file for file in path.iterdir() if file.is_file() and file.name[0] != ".")
    return sorted(file for file in files if file.name.lower() not in _NOT_DATA)
