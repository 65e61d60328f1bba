"""Hands a dataset to the fine-tuning of `sonar-fish` and of the models made from it."""

from __future__ import annotations

import logging
import shutil
from dataclasses import replace
from pathlib import Path

import cv2

from aqua_sensing.core.arrays import Pixels
from aqua_sensing.core.detections import Boxes
from aqua_sensing.core.errors import AquaError
from aqua_sensing.detection.runtime import Model
from aqua_sensing.training.datasets.axis import along_body
from aqua_sensing.training.datasets.dataset import Dataset, Sample
from aqua_sensing.training.datasets.inputs import ModelInputs
from aqua_sensing.training.plan import TrainingPlan
from aqua_sensing.training.sonar_fish.tune import fine_tune

log = logging.getLogger(__name__)
DEFAULT_EPOCHS = 30


def fit_sonar_fish(
    start: Model, dataset: Dataset, plan: TrainingPlan, run: Path, target: Path
) -> None:
    """Keep checkpoints in `run`, going on from any that is there, and write `target`."""
    for option in ("preset", "size", "width", "level", "minutes", "batch", "arguments"):
        if getattr(plan, option) != getattr(TrainingPlan(), option):
            raise AquaError(f"{start.name} has its own recipe: it takes --epochs, but no {option}")
    samples = dataset.split("train")
    labels = sorted({shape.label.casefold() for sample in samples for shape in sample.shapes})
    if len(labels) > 1:
        raise AquaError(
            f"{start.name} finds one class, but the labels have {', '.join(labels)}; "
            "for several, train a network such as yolo11n-obb"
        )
    inputs = ModelInputs(dataset, samples, start.card)
    for note in inputs.notes:
        log.warning("%s", note)

    def example(sample: Sample) -> tuple[Pixels, Boxes]:
        picture = inputs.picture(sample)
        shapes = [along_body(shape, picture[..., 0]) for shape in sample.shapes]
        boxes = dataset.boxes(replace(sample, shapes=shapes), "obb")
        if zoom := inputs.zoom(sample):
            picture = cv2.resize(picture, None, fx=zoom, fy=zoom)
            boxes = replace(boxes, xylwa=(boxes.xylwa * (*[zoom] * 4, 1)).astype("float32"))
        return picture, boxes

    card = start.card.model_copy(update={"trained_on": plan.data_statement(dataset, start.card)})
    examples, epochs = list(map(example, samples)), plan.epochs or DEFAULT_EPOCHS
    shutil.copyfile(fine_tune(start.path, examples, epochs, card, run, plan.seed), target)
