"""The output of slot networks, read as boxes in the network's input pixels.

Each cell of an output has a few slots, and each fish takes one slot, so fish that lie on each
other take several. A slot has seven planes: the logit of the probability that it holds a fish;
x and y from the cell's centre and the logarithms of length and width, all in half cells; and the
cosine and sine of twice the angle. A second, coarser output holds the large fish. A third
holds the logarithm of how many fish in each coarse cell are hidden in others' echoes.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.spatial import cKDTree
from scipy.special import expit, logit

from aqua_sensing.core.arrays import Floats, Ints
from aqua_sensing.core.detections import Boxes

PLANES = 7
# Less probable slots are left out of the candidates, and of the boxes.
LEAST_CANDIDATE, LEAST_IN_BOX = 0.02, 0.045
# Networks are too sure which slot holds a fish that lies between two; softer logits mend that.
TEMPERATURE = 1.4
# Training shows large fish far more often than they occur.
LARGE_EXCESS_LOGIT = 0.6
# Slots this near, in body lengths, as parallel and as alike in log length may share one fish.
SAME_ALONG, SAME_ACROSS, SAME_TURN_RAD, SAME_LENGTH = 0.45, 0.2, 0.7, 0.9
# Probabilities that add up to more are those of two fish.
ONE_FISH = 1.5


def candidates(outputs: Sequence[Floats], width_px: int) -> Boxes:
    """A box for each slot that may hold a fish. Its score is the probability that it does."""
    rows = []
    for output, excess in zip(outputs, (0.0, LARGE_EXCESS_LOGIT), strict=False):
        cell_px, planes = width_px / output.shape[2], output.reshape(PLANES, -1)
        at = np.flatnonzero(planes[0] > logit(LEAST_CANDIDATE) + excess)
        _, row, column = np.unravel_index(at, (len(output) // PLANES, *output.shape[1:]))
        odds, x, y, length, width, cos, sin = planes[:, at]
        halves = np.array([x + 2 * column + 1, y + 2 * row + 1, np.exp(length), np.exp(width)])
        rows.append(
            np.vstack([halves * cell_px / 2, np.arctan2(sin, cos) / 2, expit(odds - excess)])
        )
    found = np.hstack(rows).T.astype(np.float32)
    return Boxes(found[:, :5], found[:, 5])


def with_hidden_fish(slots: Boxes, outputs: Sequence[Floats], width_px: int) -> Boxes:
    """Each cell's hidden fish are shared among its slots, so the scores add up to all fish."""
    if len(outputs) < 3:
        return slots
    hidden = np.exp(outputs[2][0])
    column, row = (slots.xylwa[:, :2] * (hidden.shape[1] / width_px)).astype(np.intp).T
    cell = np.ravel_multi_index((row, column), hidden.shape, mode="clip")
    shown = np.bincount(cell, slots.scores, hidden.size)
    return replace(slots, scores=slots.scores * (1 + hidden.ravel()[cell] / shown[cell]))


def merge(slots: Boxes, min_score: float) -> Boxes:
    """One box for each set of slots that share a fish, strongest first."""
    slots = slots[slots.scores > LEAST_IN_BOX]
    xylwa = slots.xylwa.astype(float)
    probability = expit(logit(slots.scores.astype(float)) / TEMPERATURE)
    fish = _owners(xylwa, probability)
    total = np.bincount(fish, probability)
    kept = np.flatnonzero(total > min_score)
    kept = kept[np.argsort(-total[kept], kind="stable")]

    def mean(values: Floats) -> Floats:
        return np.bincount(fish, probability * values)[kept] / total[kept]

    x, y, length, width, angle = xylwa.T
    sides = np.exp(mean(np.log(length))), np.exp(mean(np.log(width)))
    angle = np.arctan2(mean(np.sin(2 * angle)), mean(np.cos(2 * angle))) / 2
    boxes = np.column_stack([mean(x), mean(y), *sides, angle]).astype(np.float32)
    scores = np.minimum(total[kept], 1).astype(np.float32)
    return Boxes(boxes, scores, np.zeros(len(kept), np.int64))


def _owners(xylwa: Floats, probability: Floats) -> Ints:
    """Joins the most alike slots first, for as long as together they make one fish."""
    owner, total = list(range(len(probability))), probability.tolist()
    for one, other in _alike(xylwa).tolist():
        while owner[one] != one:
            one = owner[one]
        while owner[other] != other:
            other = owner[other]
        if one != other and total[one] + total[other] < ONE_FISH:
            owner[other] = one
            total[one] += total[other]
    heads = np.array(owner, np.int64)
    while (heads[heads] != heads).any():
        heads = heads[heads]
    return heads


def _alike(xylwa: Floats) -> Ints:
    if len(xylwa) < 2:
        return np.empty((0, 2), np.int64)
    # A few large fish must not widen the search among a school of small ones.
    usual = min(xylwa[:, 2].max(), 1.3 * float(np.median(xylwa[:, 2])))
    pairs: Ints = cKDTree(xylwa[:, :2]).query_pairs(SAME_ALONG * usual, output_type="ndarray")
    if len(large := np.flatnonzero(xylwa[:, 2] > usual)) > 1:
        reach = SAME_ALONG * xylwa[:, 2].max()
        more = cKDTree(xylwa[large, :2]).query_pairs(reach, output_type="ndarray")
        pairs = np.vstack([pairs, large[more]])
    one, other = xylwa[pairs.T]
    dx, dy, _, _, turn = (other - one).T
    turn = (turn + np.pi / 2) % np.pi - np.pi / 2
    # The two halves of a bent body lie along their mean direction.
    offset = (dx + 1j * dy) * np.exp(-1j * (one[:, 4] + turn / 2)) * 2 / (one + other)[:, 2]
    unlike = (offset.real / SAME_ALONG) ** 2 + (offset.imag / SAME_ACROSS) ** 2
    unlike += (turn / SAME_TURN_RAD) ** 2 + (np.log(one[:, 2] / other[:, 2]) / SAME_LENGTH) ** 2
    near = np.flatnonzero(unlike < 1)
    return pairs[near[np.argsort(unlike[near], kind="stable")]]
