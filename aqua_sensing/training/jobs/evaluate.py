"""Score a model on labelled pictures."""

from __future__ import annotations

from pathlib import Path

from aqua_sensing.core.errors import FileError
from aqua_sensing.core.progress import Progress, reported
from aqua_sensing.detection.runtime import Model
from aqua_sensing.report.results import JobResults
from aqua_sensing.report.summary import Summary
from aqua_sensing.training.datasets.dataset import SPLITS, Dataset
from aqua_sensing.training.datasets.evaluation import Evaluation
from aqua_sensing.training.datasets.reading import read_dataset
from aqua_sensing.training.report.evaluation_page import evaluation_page


def evaluate(
    model: str | Path,
    source: str | Path,
    out: str | Path,
    *,
    split: str | None = None,
    min_score: float | None = None,
    stills: bool = False,
    report: bool = True,
    overwrite: bool = False,
    progress: Progress | None = None,
) -> Summary:
    """Score on `split`, or `all`. By default: on test, else on val, else on all pictures.

    With `stills`, a model that sees motion gets each picture by itself.
    """
    dataset = read_dataset(Path(source))
    split = split or dataset.held_out or "all"
    if split != "all" and not dataset.split(split):
        present = ", ".join(name for name in SPLITS if dataset.split(name))
        raise FileError(source, f"has no split '{split}'; choose from {present} and all")
    network = Model(model).require(f"the dataset {source}", sensor=dataset.sensor)
    min_score = network.card.min_score if min_score is None else min_score
    settings = {"split": split, "min_score": min_score, "stills": stills}
    results = JobResults(
        "evaluate", out, settings, inputs=[source], model=network.describe(), overwrite=overwrite
    )
    with results.folder as folder:
        evaluation = score(network, dataset, split, min_score, progress, stills=stills)
        figures = evaluation.figures()
        summary = results.write_summary(len(evaluation.samples), split=split, **figures)
        table = folder.table("pictures.csv", ("picture", "labelled", "detected", "right"))
        for sample, counts in zip(evaluation.samples, evaluation.counts().tolist(), strict=True):
            table.add_row(str(sample.picture), *counts)
        if report:
            evaluation_page(summary, evaluation).write(folder)
    return summary


def score(
    model: Model,
    dataset: Dataset,
    split: str,
    min_score: float | None = None,
    progress: Progress | None = None,
    *,
    stills: bool = False,
) -> Evaluation:
    samples = dataset.samples if split == "all" else dataset.split(split)
    evaluation = Evaluation(model, dataset, samples, min_score, stills=stills)
    evaluation.notes += leakage(dataset, split)
    for sample in reported(samples, len(samples), progress):
        evaluation.add(sample)
    return evaluation


def leakage(dataset: Dataset, split: str | None) -> list[str]:
    if split not in ("val", "test") or not (shared := dataset.shared_recordings(split)):
        return []
    return [
        f"by their file names, the {split} and train pictures share {len(shared)} recordings, such "
        f"as '{shared[0]}', so the score is too high for any model trained on them; "
        "`aqua dataset` splits them by recording"
    ]
