"""Scores detections against a simulated frame's truth."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from aqua_sensing.core.arrays import Floats, Ints
from aqua_sensing.core.detections import Boxes
from aqua_sensing.simulation.pond.view import FishTruth
from aqua_sensing.training.sonar_fish.labels import OPEN_DB
from aqua_sensing.training.sonar_fish.scenes import visible

MAX_OFFSET_BODIES = 1 / 3
MAX_TURN_RAD = np.radians(30)
_NO_MATCH = 1e3


@dataclass
class Score:
    """A box on a fish that is too faint to be `visible`, or centred outside, counts as nothing."""

    found: int = 0
    false: int = 0
    missed: int = 0
    length_ratios: list[float] = field(default_factory=list)
    apart: list[bool] = field(default_factory=list)
    """Whether each fish was found that has no other centre within half its length."""

    def add(self, boxes: Boxes, truth: FishTruth) -> None:
        wanted = visible(truth)
        fish, faint = truth.xylwa[wanted], truth.xylwa[~wanted & (truth.level_db >= OPEN_DB)]
        box, match = _pairs(boxes.xylwa, fish)
        left_over = np.delete(boxes.xylwa, box, axis=0)
        self.found += len(box)
        self.missed += len(fish) - len(box)
        self.false += len(left_over) - len(_pairs(left_over, faint)[0])
        self.length_ratios += (boxes.xylwa[box, 2] / fish[match, 2]).tolist()
        neighbours = cdist(fish[:, :2], fish[:, :2]) < fish[:, 2:3] / 2
        self.apart += np.isin(np.flatnonzero(neighbours.sum(axis=1) == 1), match).tolist()

    @property
    def precision(self) -> float:
        return self.found / max(self.found + self.false, 1)

    @property
    def recall(self) -> float:
        return self.found / max(self.found + self.missed, 1)

    @property
    def f1(self) -> float:
        return 2 * self.found / max(2 * self.found + self.false + self.missed, 1)


def _pairs(boxes: Floats, fish: Floats) -> tuple[Ints, Ints]:
    """One-to-one matches that agree in centre and in the direction of the long axis."""
    difference = boxes[:, None] - fish
    offset = np.hypot(difference[..., 0], difference[..., 1]) / fish[:, 2]
    turn = np.abs((difference[..., 4] + np.pi / 2) % np.pi - np.pi / 2)
    cost = np.where((offset <= MAX_OFFSET_BODIES) & (turn <= MAX_TURN_RAD), offset, _NO_MATCH)
    rows, columns = linear_sum_assignment(cost)
    matched = cost[rows, columns] < _NO_MATCH
    return rows[matched], columns[matched]
