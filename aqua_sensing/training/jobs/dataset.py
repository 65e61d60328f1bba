"""Make a dataset from recordings and from labelled folders, split by recording."""

from __future__ import annotations

import logging
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from aqua_sensing.core.copies import copy_note, find_copies
from aqua_sensing.core.errors import AquaError, FileError
from aqua_sensing.core.names import unused
from aqua_sensing.core.progress import Progress
from aqua_sensing.detection.runtime import Model
from aqua_sensing.detection.settings import ECHO
from aqua_sensing.inputs.sonar import with_sonar
from aqua_sensing.report.folder import ResultsFolder
from aqua_sensing.report.summary import Summary, write_summary
from aqua_sensing.settings import Settings
from aqua_sensing.settings.site import load_site
from aqua_sensing.training.datasets.axis import along_axis
from aqua_sensing.training.datasets.dataset import SPLITS, Dataset, Sample, assemble
from aqua_sensing.training.datasets.reading import is_dataset, read_dataset
from aqua_sensing.training.datasets.splitting import regroup, split_by_recording
from aqua_sensing.training.datasets.strips import as_strips
from aqua_sensing.training.datasets.writing import write_dataset
from aqua_sensing.training.jobs.prelabel import Labeller
from aqua_sensing.training.report.dataset_page import dataset_page


def make_dataset(
    sources: Sequence[str | Path],
    out: str | Path,
    *,
    frames: int = 50,
    model: str | None = None,
    camera: bool = False,
    settings: Settings | None = None,
    group_by: str | None = None,
    hold_out: Sequence[str] = (),
    axis: tuple[str, str] | None = None,
    progress: Progress | None = None,
    **opening: Any,
) -> Summary:
    """Pick up to `frames` from each recording. `opening` goes to `open_sonar`.

    There is no overwriting, since an earlier dataset may hold days of corrections.
    """
    out, settings = Path(out), settings or Settings()
    if out.is_dir() and any(out.iterdir()):
        raise FileError(out, "is not empty; a dataset needs a new folder")
    with ResultsFolder(out, kind="dataset") as folder, tempfile.TemporaryDirectory() as scratch:
        paths = list(dict.fromkeys(map(Path, sources)))
        # A copy could land in another split than its original, and flatter the score.
        for copy, original in find_copies(p for p in paths if not is_dataset(p)).items():
            logging.getLogger(__name__).warning("%s", copy_note(copy, original))
            paths.remove(copy)
        parts = {path: _labelled(path) for path in paths if is_dataset(path)}
        names = {sample.recording.casefold() for part in parts.values() for sample in part.samples}
        detector = None
        whole = [path for path, part in parts.items() if not part.shows_strips]
        if whole and model not in (None, ECHO) and Model(str(model)).card.recipe == "seabed":
            given = {key: opening.get(key) for key in ("range_m", "near_m", "fov_deg")}
            sonar = with_sonar(load_site(opening.get("site")), **given).sonar
            for number, path in enumerate(whole):
                parts[path] = as_strips(parts[path], sonar, Path(scratch, f"strips.{number}"))
        if recordings := [path for path in paths if path not in parts]:
            labeller = Labeller(model, camera, settings, opening)
            detector = labeller.description
            for path in recordings:
                place = Path(scratch, unused(path.resolve().stem, names))
                parts[path] = labeller.pick(path, frames, place, progress)
        dataset = _joined(list(parts.values()), out.resolve().name)
        dataset = along_axis(dataset, *axis) if axis else dataset
        samples = regroup(dataset.samples, group_by) if group_by else dataset.samples
        dataset = replace(dataset, samples=split_by_recording(samples, list(hold_out)))
        write_dataset(dataset, folder.path)
        summary = write_summary(
            folder,
            "dataset",
            frames=len(dataset.samples),
            inputs=paths,
            model=detector,
            settings={"frames": frames, "group_by": group_by, "hold_out": list(hold_out)},
            task=dataset.task,
            classes=dataset.classes,
            unchecked=sum(not sample.checked for sample in dataset.samples),
            splits={name: _describe(dataset.split(name)) for name in SPLITS if dataset.split(name)},
        )
        dataset_page(summary, dataset).write(folder)
    return summary


def _labelled(path: Path) -> Dataset:
    dataset = read_dataset(path)
    named = [replace(s, recording=s.recording or dataset.name) for s in dataset.samples]
    return replace(dataset, samples=named)


def _joined(parts: list[Dataset], name: str) -> Dataset:
    sensors = {part.sensor for part in parts} - {None}
    if len(sensors) > 1:
        raise AquaError("sonar and camera pictures cannot share a dataset")
    return assemble(
        name,
        [sample for part in parts for sample in part.samples],
        [name for part in parts for name in part.classes],
        [name for part in parts for name in part.keypoints],
        parts[0].mirrored_keypoints,
        next(iter(sensors), None),
    )


def _describe(samples: list[Sample]) -> dict[str, Any]:
    return {
        "frames": len(samples),
        "labels": sum(len(sample.shapes) for sample in samples),
        "recordings": sorted({sample.recording for sample in samples}),
    }
