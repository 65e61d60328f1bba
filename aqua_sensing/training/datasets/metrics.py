"""Matching detections to labels, and average precision, as the COCO benchmark defines them."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from aqua_sensing.core.arrays import Flags, Floats, Ints
from aqua_sensing.core.detections import Boxes
from aqua_sensing.core.overlap import upright_iou
from aqua_sensing.detection.suppression import gaussian_overlap

THRESHOLDS = np.linspace(0.5, 0.95, 10)
RECALLS = np.linspace(0, 1, 101)
# The share of its box that a body is taken to fill, as in COCO's tools and Ultralytics.
BODY_SHARE = 0.53


def box_overlaps(found: Boxes, labels: Boxes, *, oriented: bool) -> Floats:
    """Found x labels: IoU for upright boxes, ProbIoU for oriented ones."""
    first, second = found.xylwa[:, None].astype(float), labels.xylwa[None].astype(float)
    return (gaussian_overlap if oriented else upright_iou)(first, second)


def keypoint_similarities(found: Boxes, labels: Boxes, sigma: float | None = None) -> Floats:
    """Found x labels: OKS over the labelled points. Without `sigma` it is 1 / their number."""
    assert found.keypoints is not None and labels.keypoints is not None
    given = labels.keypoints[..., 2] > 0
    squares = ((found.keypoints[:, None, :, :2] - labels.keypoints[..., :2]) ** 2).sum(axis=-1)
    spread = 8 * BODY_SHARE * labels.xylwa[:, 2:3] * labels.xylwa[:, 3:4]
    spread = spread * (sigma or 1 / given.shape[1]) ** 2
    total = (np.exp(-squares / spread) * given).sum(axis=-1)
    similarities: Floats = total / np.maximum(given.sum(axis=-1), 1)
    return similarities


def match(similarity: Floats) -> Flags:
    """Found x thresholds: whether each detection, strongest first, claims a label of its own."""
    hits = np.zeros((len(similarity), len(THRESHOLDS)), bool)
    claimed = np.zeros((similarity.shape[1], len(THRESHOLDS)), bool)
    levels = np.arange(len(THRESHOLDS))
    for row in np.flatnonzero((similarity >= THRESHOLDS[0]).any(axis=1)):
        free = np.where(claimed, 0, similarity[row, :, None])
        best = free.argmax(axis=0)
        hits[row] = free[best, levels] >= THRESHOLDS
        claimed[best, levels] |= hits[row]
    return hits


@dataclass(frozen=True, eq=False)
class Ranking:
    """Every detection of a dataset, strongest first, and the class of every label."""

    scores: Floats
    classes: Ints
    hits: Flags
    labels: Ints

    def of_class(self, index: int) -> Ranking:
        rows, labels = self.classes == index, self.labels[self.labels == index]
        return Ranking(self.scores[rows], self.classes[rows], self.hits[rows], labels)

    def at(self, min_scores: Floats) -> tuple[Floats, Floats, Floats]:
        """Precision, recall and F1 of all classes together, at an overlap of 0.5."""
        found = np.searchsorted(-self.scores, -min_scores)
        right = np.concatenate([[0], np.cumsum(self.hits[:, 0])])[found]
        return (
            right / np.maximum(found, 1),
            right / max(len(self.labels), 1),
            2 * right / np.maximum(found + len(self.labels), 1),
        )

    def precisions(self) -> Floats:
        """Thresholds x RECALLS: the best precision at that recall or more."""
        right = np.cumsum(self.hits, axis=0).T
        precision = np.pad(right / np.arange(1, len(self.hits) + 1), ((0, 0), (0, 1)))
        best = np.maximum.accumulate(precision[:, ::-1], axis=1)[:, ::-1]
        needed = RECALLS * len(self.labels) - 1e-9
        return np.array([b[np.searchsorted(r, needed)] for b, r in zip(best, right, strict=True)])

    def figures(self, min_score: float) -> dict[str, float | None]:
        """Without a label, only precision can be given."""
        precision, recall, f1 = (float(value[0]) for value in self.at(np.array([min_score])))
        if not len(self.labels):
            return {"precision": precision} | dict.fromkeys(("recall", "f1", "map50", "map50_95"))
        curves = np.array([self.of_class(index).precisions() for index in np.unique(self.labels)])
        return {
            "precision": precision,
            "recall": recall,
            "f1": f1,
            "map50": float(curves[:, 0].mean()),
            "map50_95": float(curves.mean()),
        }
