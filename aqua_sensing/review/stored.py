"""A results folder as it was stored, and the files that a review keeps beside it."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from aqua_sensing.core.errors import AquaError, FileError
from aqua_sensing.report.folder import SUMMARY
from aqua_sensing.report.reviewed import CORRECTED, WRITTEN_FOR
from aqua_sensing.report.summary import read_summary
from aqua_sensing.review.corrections import Corrections, load_corrections
from aqua_sensing.review.edits import effective

CHECKED = "checked"
_SETTINGS_SUFFIXES = (".yaml", ".yml", ".json")


class NoRecording(AquaError):
    """The frames cannot be shown. The rest of a review may still work."""


class StoredResults:
    def __init__(self, folder: Path) -> None:
        self.folder, path = folder, folder / SUMMARY
        if not path.is_file():
            raise FileError(folder, f"has no {SUMMARY}; name the folder that a job wrote")
        self.digest, self.summary = _digest(path.read_bytes()), read_summary(path)
        try:
            self.job: str = self.summary["job"]
            self.inputs = [str(name) for name in self.summary["inputs"]]
        except (KeyError, TypeError):
            raise FileError(path, "is not a summary of ours") from None
        if folder.name == CORRECTED and (folder.parent / SUMMARY).is_file():
            raise FileError(folder, f"holds a review's outcome; open {folder.parent} instead")
        # A new analysis of the same recording keeps its corrections, except that of a reef,
        # whose units are known only by their numbers.
        names = [Path(name).name for name in self.inputs if not is_settings_file(name)]
        facts = [self.job, names, self.summary.get("start_time_s"), self.summary.get("reefs")]
        self._identity = _digest(json.dumps(facts).encode())
        self.written_for = folder / WRITTEN_FOR

    def corrections(self) -> Corrections:
        return load_corrections(self.folder, self._identity)

    def stamp(self, corrections: Corrections) -> str:
        """Changes whenever the corrected results would. Empty if there are no corrections."""
        edits = "".join(edit.model_dump_json() for edit in effective(corrections.edits))
        return edits and _digest((self.digest + edits).encode())

    def is_written(self, stamp: str) -> bool:
        if not (self.folder / CORRECTED / SUMMARY).is_file():
            return not stamp
        return bool(stamp) and self.written_for.is_file() and self.written_for.read_text() == stamp

    def locate(self, name: str, moved: Mapping[str, str]) -> Path | None:
        """A summary names its inputs from the folder where the job ran, which it does not know."""
        here = self.folder.resolve()
        near = (here / name, *(up / name for up in here.parents), here / Path(name).name)
        places = (Path(moved.get(name, name)), *near, here.parent / Path(name).name)
        return next((place for place in places if place.exists()), None)

    def places_of(
        self, names: Sequence[str], given: Iterable[Path], moved: Mapping[str, str]
    ) -> dict[str, str]:
        """`moved`, with each given path assigned to the inputs that it is or holds."""
        moved = dict(moved)
        for path in given:
            if not path.exists():
                raise FileError(path, "no such file or folder")
            path = path.resolve()
            found = {
                name: place
                for name in names
                for place in (path / Path(name).name, path)
                if place.name == Path(name).name and place.exists()
            }
            alike = [name for name in names if is_settings_file(name) == is_settings_file(path)]
            lost = [name for name in alike if not self.locate(name, moved)] or alike
            if not (found or lost):
                raise FileError(path, "is no input of these results")
            moved |= {name: str(place) for name, place in (found or {lost[0]: path}).items()}
        return moved


def corrected_folder(results: Path) -> Path | None:
    """The corrected results, if there are any and they follow the latest correction."""
    with suppress(AquaError, OSError):
        stored = StoredResults(results)
        if (stamp := stored.stamp(stored.corrections())) and stored.is_written(stamp):
            return results / CORRECTED
    return None


def is_settings_file(name: str | Path) -> bool:
    """A site file or a calibration, unlike a recording or a table."""
    return Path(name).suffix.lower() in _SETTINGS_SUFFIXES


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]
