"""Finds what a job can work on in a folder and its subfolders."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path

from aqua_sensing.core.errors import AquaError, FileError
from aqua_sensing.formats import images
from aqua_sensing.formats.bag import Bag
from aqua_sensing.formats.images import image_files, natural_order
from aqua_sensing.formats.recording import is_recording
from aqua_sensing.reports.folder import written_files
from aqua_sensing.survey.source import is_survey

# A file so named is meant as a recording, so it is reported if it turns out not to be one.
_SUFFIXES = {".oculus", ".aris", ".ddf", ".dat", ".bag", ".mcap", ".db3", ".avi", ".mp4", ".mov"}


def recordings(folder: Path) -> Iterator[Path]:
    """Recording files, bags, and folders that hold images and no other recording."""
    if _is_bag(folder):
        yield folder
        return
    files, subfolders = _entries(folder)
    found = [path for path in files if _is_recording(path)]
    if not found and len(set(image_files(folder)) & set(files)) > 1:
        yield folder
    yield from found
    for subfolder in subfolders:
        yield from recordings(subfolder)


def surveys(folder: Path) -> Iterator[Path]:
    """Survey folders, and the bags of live surveys."""
    files, subfolders = _entries(folder)
    has_table = any(path.name.lower() in ("tiers.csv", "counts.csv") for path in files)
    if has_table or (_is_bag(folder) and is_survey(folder)):
        yield folder
    for subfolder in subfolders:
        yield from surveys(subfolder)


def detection_files(folder: Path) -> Iterator[Path]:
    files, subfolders = _entries(folder)
    yield from (path for path in files if path.suffix.lower() in (".txt", ".csv"))
    for subfolder in subfolders:
        yield from detection_files(subfolder)


def recordings_in_order(paths: Sequence[Path]) -> list[Path]:
    """A folder stands for its recordings. A shell's `tier_10, tier_2` is put right."""
    names = [path.name for path in paths]
    if len({path.parent for path in paths}) == 1 and _as_a_shell_sorts(names):
        paths = sorted(paths, key=natural_order)
    found = []
    for path in paths:
        inside = list(recordings(path)) if path.is_dir() else [path]
        if not inside:
            raise FileError(path, "holds no recording")
        found += inside
    if len({path.resolve() for path in found}) < len(found):
        raise AquaError("a recording is named twice")
    return found


def _as_a_shell_sorts(names: list[str]) -> bool:
    """By bytes, or as most locales do, which ignore case and punctuation."""
    letters = ["".join(filter(str.isalnum, name.casefold())) for name in names]
    return names == sorted(names) or letters == sorted(letters)


def _entries(folder: Path) -> tuple[list[Path], list[Path]]:
    """Files and subfolders, without hidden ones, links to folders, and our own results."""
    results = {folder / name for name in written_files(folder)}
    paths = [path for path in folder.iterdir() if path not in results and path.name[0] != "."]
    paths.sort(key=lambda path: (natural_order(path), path.name))
    subfolders = [path for path in paths if path.is_dir() and not path.is_symlink()]
    return [path for path in paths if path.is_file()], subfolders


def _is_bag(folder: Path) -> bool:
    """Loose bag files side by side are separate recordings."""
    parts = [path for path in folder.iterdir() if path.suffix.lower() in (".mcap", ".db3")]
    described = (folder / "metadata.yaml").exists()
    split = all(path.stem.rpartition("_")[0] == folder.name for path in parts)
    return (described or split) and Bag.recognises(folder, b"")


def _is_recording(path: Path) -> bool:
    suffix = path.suffix.lower()
    return suffix in _SUFFIXES or (suffix not in images.SUFFIXES and is_recording(path))
