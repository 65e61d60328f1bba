"""Scores a model on labelled pictures."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from aqua_sensing.core.arrays import Flags, Ints
from aqua_sensing.core.detections import Boxes
from aqua_sensing.core.errors import AquaError
from aqua_sensing.detection.model_card import Task
from aqua_sensing.detection.runtime import Model
from aqua_sensing.training.datasets import metrics
from aqua_sensing.training.datasets.dataset import Dataset, Sample
from aqua_sensing.training.datasets.inputs import ModelInputs
from aqua_sensing.training.datasets.shapes import upright

# Average precision needs the weak detections too, but not thousands of them in one picture.
LOWEST_SCORE = 0.001
WEAK_DETECTIONS = 300
SCORES = np.linspace(0, 1, 101)


class Evaluation:
    """Call `add` for each sample, then read the results."""

    def __init__(
        self,
        model: Model,
        dataset: Dataset,
        samples: list[Sample],
        min_score: float | None = None,
        *,
        stills: bool = False,
    ) -> None:
        card = model.card
        self.model, self.dataset, self.samples = model, dataset, samples
        self.min_score = card.min_score if min_score is None else min_score
        self.oriented = card.task == dataset.task == "obb"
        self._inputs = ModelInputs(dataset, samples, card, stills=stills)
        self.notes = list(self._inputs.notes)
        """What a reader must know to judge the figures."""
        self.classes, self._model_classes, self._label_classes = self._pair_classes()
        self._points = self._pair_keypoints()
        if not self.oriented and "obb" in (card.task, dataset.task):
            self.notes.append("oriented boxes are scored by the upright boxes around them")
        if unchecked := sum(not sample.checked for sample in samples):
            self.notes.append(
                f"{unchecked:,} of {len(samples):,} pictures carry a detector's labels that are "
                "not ticked as checked, so the figures show agreement with it, not accuracy"
            )
        if self._points and card.keypoint_sigma:
            self.notes.append(f"keypoints are scored with a sigma of {card.keypoint_sigma:g}")
        self.found: list[Boxes] = []
        self.labels: list[Boxes] = []
        self._hits: dict[str, list[Flags]] = {"box": [], "pose": []}

    def add(self, sample: Sample) -> None:
        task: Task | None = "detect" if self.dataset.task == "obb" and not self.oriented else None
        labels = _renumbered(self.dataset.boxes(sample, task), self._label_classes)
        picture = self._inputs.picture(sample)
        found = self.model.detect(
            picture,
            min(LOWEST_SCORE, self.min_score),
            zoom=self._inputs.zoom(sample),
            moved=self._inputs.moved(sample, picture),
        )
        found = found[: np.count_nonzero(found.scores > self.min_score) + WEAK_DETECTIONS]
        found = _renumbered(found if self.oriented else upright(found), self._model_classes)
        same = np.equal.outer(_classes(found), _classes(labels))
        overlaps = metrics.box_overlaps(found, labels, oriented=self.oriented)
        self._hits["box"].append(metrics.match(overlaps * same))
        if self._points and found.keypoints is not None:
            found = replace(found, keypoints=found.keypoints[:, self._points])
            similarities = metrics.keypoint_similarities(
                found, labels, self.model.card.keypoint_sigma
            )
            self._hits["pose"].append(metrics.match(similarities * same))
        self.found.append(found)
        self.labels.append(labels)

    def ranking(self, kind: str = "box") -> metrics.Ranking:
        scores = np.concatenate([boxes.scores for boxes in self.found])
        order = np.argsort(-scores, kind="stable")
        return metrics.Ranking(
            scores[order],
            np.concatenate([_classes(boxes) for boxes in self.found])[order],
            np.concatenate(self._hits[kind])[order],
            np.concatenate([_classes(boxes) for boxes in self.labels]),
        )

    def counts(self) -> Ints:
        """Pictures x 3: labels, detections above `min_score`, and the right ones among them."""
        rows = []
        for labels, found, hits in zip(self.labels, self.found, self._hits["box"], strict=True):
            strong = np.count_nonzero(found.scores > self.min_score)
            rows.append((len(labels), strong, hits[:strong, 0].sum()))
        return np.array(rows)

    def figures(self) -> dict[str, Any]:
        ranking, (labelled, found, _) = self.ranking(), self.counts().T
        f1 = ranking.at(SCORES)[2]
        per_class = {name: ranking.of_class(index) for index, name in enumerate(self.classes)}
        poses: dict[str, dict[str, Any]] = {name: {} for name in self.classes}
        for index, name in enumerate(self.classes if self._points else []):
            figures = self.ranking("pose").of_class(index).figures(self.min_score)
            poses[name] = {"pose_map50": figures["map50"]}
        return {
            **ranking.figures(self.min_score),
            "min_score": self.min_score,
            "best_f1": {"f1": f1.max(), "min_score": SCORES[f1.argmax()]},
            "overlap": "probiou" if self.oriented else "iou",
            "pose": self.ranking("pose").figures(self.min_score) if self._points else None,
            "count": {
                "labelled": labelled.sum(),
                "detected": found.sum(),
                "mean_absolute_error": np.abs(found - labelled).mean(),
                "relative_error": found.sum() / labelled.sum() - 1 if labelled.any() else None,
            },
            "classes": {
                name: {"labels": len(part.labels), **part.figures(self.min_score)} | poses[name]
                for name, part in per_class.items()
                if len(part.labels) or (part.scores > self.min_score).any()
            },
            "notes": self.notes,
        }

    def _pair_classes(self) -> tuple[list[str], Ints, Ints]:
        """The scored classes, and which one each of the model's and the labels' is, or -1."""
        ours, theirs = self.model.card.classes, self.dataset.classes
        index = {name.casefold(): number for number, name in enumerate(ours)}
        used = {shape.label.casefold() for sample in self.samples for shape in sample.shapes}
        if not used or used & index.keys():
            if unknown := sorted(used - index.keys()):
                self.notes.append(
                    f"labels of classes that the model lacks are not scored: {_few(unknown)}"
                )
            paired = [index.get(name.casefold(), -1) for name in theirs]
            return ours, np.arange(len(ours)), np.array(paired, int)
        mismatch = f"the model finds {_few(ours)}, and the labels are {_few(sorted(used))}"
        if len(ours) > 1 and len(used) > 1:
            raise AquaError(f"{mismatch}; rename the dataset's classes to match")
        self.notes.append(f"{mismatch}; they are scored as one class")
        name = ours[0] if len(ours) == 1 else min(used)
        return [name], np.zeros(len(ours), int), np.zeros(len(theirs), int)

    def _pair_keypoints(self) -> list[int]:
        """The model's keypoint for each of the labels'; empty if they cannot be compared."""
        ours = [name.casefold() for name in self.model.card.keypoints]
        theirs = [name.casefold() for name in self.dataset.keypoints]
        if sorted(ours) == sorted(theirs):
            return [ours.index(name) for name in theirs]
        if len(ours) == len(theirs):
            self.notes.append("the keypoints have other names, so they are paired by their order")
            return list(range(len(ours)))
        if ours and theirs:
            self.notes.append(
                f"the model has {len(ours)} keypoints and the labels {len(theirs)}, "
                "so only boxes are scored"
            )
        return []


def _classes(boxes: Boxes) -> Ints:
    assert boxes.classes is not None
    return boxes.classes


def _renumbered(boxes: Boxes, numbers: Ints) -> Boxes:
    classes = numbers[_classes(boxes)]
    return replace(boxes, classes=classes)[classes >= 0]


def _few(names: list[str]) -> str:
    return ", ".join(f"'{name}'" for name in names[:8]) + (" and more" if len(names) > 8 else "")
