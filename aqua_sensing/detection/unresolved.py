"""Where fish lie so close that their echoes merge, and how many more are likely to be there."""

from __future__ import annotations

import cv2
import numpy as np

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
    if weights.sum() < LEAST_FISH:
        return Crowding()
    x, y, length, width, _ = candidates.xylwa.T
    corner = np.array([x.min(), y.min()])
    cell_m = float(np.exp(np.average(np.log(length), weights=weights)))
    cell_m = max(cell_m, float(max(np.ptp(x), np.ptp(y))) / MAX_CELLS)
    rows, columns = (int(np.ptp(each) / cell_m) + 1 for each in (x, y))

    def cells(boxes: Boxes) -> np.ndarray:
        row, column = ((boxes.xylwa[:, :2] - corner) / cell_m).astype(np.intp).T
        return np.ravel_multi_index((row, column), (rows, columns), mode="clip")

    # One large fish would otherwise be a mass by itself.
    outlines = np.minimum(length * width * (np.pi / 4 / cell_m**2), 1) * weights
    covered = np.bincount(cells(candidates), outlines, rows * columns).reshape(rows, columns)
    coverage = cv2.blur(covered, WINDOW, borderType=cv2.BORDER_CONSTANT)
    merged = (coverage > UNRESOLVED_COVERAGE).ravel()
    expected = float(weights[merged[cells(candidates)]].sum())
    if expected < LEAST_FISH:
        return Crowding()
    boxed = int(merged[cells(found)].sum())
    return Crowding(
        unresolved_m2=float(merged.sum()) * cell_m**2,
        unresolved_fish=boxed,
        hidden_fish=max(expected - boxed, 0.0),
    )
