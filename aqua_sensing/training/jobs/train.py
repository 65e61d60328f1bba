"""Train or fine-tune a detector, export it, and score it on the held-out recordings."""

from __future__ import annotations

import logging
import shutil
from pathlib import Path

from aqua_sensing.core.errors import AquaError, FileError
from aqua_sensing.core.progress import Progress
from aqua_sensing.core.settings import load
from aqua_sensing.detection.model_card import find_model
from aqua_sensing.detection.onnx_session import require_train_extra
from aqua_sensing.detection.runtime import Model
from aqua_sensing.report.folder import ResultsFolder
from aqua_sensing.report.summary import Summary, write_summary
from aqua_sensing.training.datasets.dataset import Dataset
from aqua_sensing.training.datasets.reading import read_dataset
from aqua_sensing.training.jobs.evaluate import leakage, score
from aqua_sensing.training.networks.names import KNOWN, parse_network
from aqua_sensing.training.plan import TrainingPlan
from aqua_sensing.training.report.evaluation_page import training_page

log = logging.getLogger(__name__)
MODEL = "model.onnx"
RUN = "unfinished-training"
PLAN = "plan.yaml"


def train(
    source: str | Path,
    out: str | Path,
    *,
    plan: TrainingPlan | None = None,
    resume: bool = False,
    overwrite: bool = False,
    progress: Progress | None = None,
) -> Summary:
    """Write `model.onnx` and its report to `out`. An interrupted run can be resumed."""
    require_train_extra("training")
    dataset, run = read_dataset(Path(source)), Path(out) / RUN
    if not any(sample.shapes for sample in dataset.split("train")):
        raise FileError(source, "has no labelled object among its training pictures")
    for note in (leaks := leakage(dataset, dataset.held_out)):
        log.warning("%s", note)
    with ResultsFolder(out, overwrite=overwrite) as folder:
        if plan and plan.model:
            folder.protect([plan.model])
        plan = _resumed(run, plan) if resume else _begun(run, plan, overwrite)
        try:
            _fit(dataset, plan, run, folder.path(MODEL), progress)
        finally:
            if not any(run.rglob("*.pt")):
                shutil.rmtree(run)  # There is nothing to resume.
        for kept, name in (("weights/best.pt", "model.pt"), ("results.csv", "epochs.csv")):
            if (run / kept).exists():
                shutil.copyfile(run / kept, folder.path(name))
        model = Model(folder.path(MODEL))
        evaluation = score(model, dataset, dataset.held_out) if dataset.held_out else None
        for note in evaluation.notes if evaluation else ():
            if note not in leaks:
                log.warning("%s", note)
        summary = write_summary(
            folder,
            "train",
            frames=len(dataset.split("train")),
            inputs=[source],
            model=model.describe() | {"name": Path(out) / MODEL, "card": model.card},
            settings=plan,
            held_out=evaluation
            and {"split": dataset.held_out, "frames": len(evaluation.samples)}
            | evaluation.figures(),
        )
        training_page(summary, dataset, evaluation, folder.path("epochs.csv")).write(folder)
    shutil.rmtree(run, ignore_errors=True)
    return summary


def _begun(run: Path, plan: TrainingPlan | None, overwrite: bool) -> TrainingPlan:
    if (run / PLAN).exists():
        if not overwrite:
            raise FileError(run.parent, "holds an unfinished run: add --resume or --overwrite")
        shutil.rmtree(run)
    plan = plan or TrainingPlan()
    run.mkdir()
    (run / PLAN).write_text(plan.as_yaml(), encoding="utf-8")
    return plan


def _resumed(run: Path, given: TrainingPlan | None) -> TrainingPlan:
    if not (run / PLAN).exists():
        raise FileError(run.parent, "holds no unfinished run to resume")
    plan = load(TrainingPlan, run / PLAN)
    if given not in (None, TrainingPlan(), plan):
        log.warning("a resumed run keeps the options that it began with")
    return plan


def _fit(
    dataset: Dataset, plan: TrainingPlan, run: Path, target: Path, progress: Progress | None
) -> None:
    if plan.model and not parse_network(plan.model):
        try:
            path = find_model(plan.model)
        except AquaError as error:
            raise AquaError(f"{error}. Or name a new network: {KNOWN}") from None
        if path.suffix.lower() != ".pt" and (start := Model(plan.model)).card.output != "yolo":
            from aqua_sensing.training.fine_tuning import fit_sonar_fish

            fit_sonar_fish(start, dataset, plan, run, target)
            return
    from aqua_sensing.training.fit import fit

    fit(dataset, plan, run, target, progress)
