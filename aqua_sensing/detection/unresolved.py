"""Where fish lie so close that their echoes merge, and how many more are likely to be there."""

from __future__ import annotations

import math

import cv2
import numpy as np

from aqua_sensing.core.arrays import Floats, Ints
from aqua_sensing.core.detections import Boxes, Crowding

# Coverage is the summed outlines of the fish over the area that they are in, so it can exceed 1.
UNRESOLVED_COVERAGE = 0.45
# It is taken over three cells by three, of a body length each.
WINDOW = (3, 3)
LEAST_FISH = 15
MAX_CELLS = 200


def unresolved_masses(candidates: Boxes, found: Boxes) -> Crowding:
    """`candidates` have scores that add up to the expected count. `found` got a box each."""
    weights = candidates.scores
    if (total := weights.sum()) < LEAST_FISH:
        return Crowding()
    values = np.ascontiguousarray(candidates.xylwa.T)
    corner = values[:2].min(axis=1, keepdims=True)
    spans_m = (values[:2] - corner).max(axis=1).tolist()
    cell_m = max(math.exp(np.log(values[2]) @ weights / total), max(spans_m) / MAX_CELLS)
    rows, columns = (int(span_m / cell_m) + 1 for span_m in spans_m)

    def cells(centres: Floats) -> Ints:
        row, column = ((centres - corner) / cell_m).astype(np.intp)
        return np.ravel_multi_index((row, column), (rows, columns), mode="clip")

    # One large fish would otherwise be a mass by itself.
    outlines = np.minimum(values[2] * values[3] * (np.pi / 4 / cell_m**2), 1) * weights
    own_cells = cells(values[:2])
    covered = np.bincount(own_cells, outlines, rows * columns).reshape(rows, columns)
    coverage = cv2.blur(covered, WINDOW, borderType=cv2.BORDER_CONSTANT)
    merged = (coverage > UNRESOLVED_COVERAGE).ravel()
    expected = float(weights[merged[own_cells]].sum())
    if expected < LEAST_FISH:
        return Crowding()
    boxed = int(merged[cells(found.xylwa.T[:2])].sum())
    return Crowding(
        unresolved_m2=float(merged.sum()) * cell_m**2,
        unresolved_fish=boxed,
        hidden_fish=max(expected - boxed, 0.0),
    )
