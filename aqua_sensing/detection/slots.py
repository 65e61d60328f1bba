"""The output of slot networks, read as boxes in the network's input pixels.

Each cell of an output has a few slots, and each fish takes one slot, so fish that lie on each
other take several. A slot has seven planes: the logit of the probability that it holds a fish;
x and y from the cell's centre and the logarithms of length and width, all in half cells; and the
cosine and sine of twice the angle. A second, coarser output holds the large fish. A third
holds the logarithm of how many fish in each coarse cell are hidden in others' echoes.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from scipy.spatial import cKDTree
from scipy.special import expit, logit

from aqua_sensing.core.arrays import Floats, Ints, median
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
_LEAST_LOGIT = float(logit(LEAST_CANDIDATE))


def candidates(outputs: Sequence[Floats], width_px: int) -> Boxes:
    """A box for each slot that may hold a fish. Its score is the probability that it does."""
    parts = []
    for output, excess in zip(outputs, (0.0, LARGE_EXCESS_LOGIT), strict=False):
        _, rows, columns = output.shape
        planes = output.reshape(PLANES, -1)
        at = (planes[0] > _LEAST_LOGIT + excess).nonzero()[0]
        part = planes.take(at, axis=1)
        row, column = np.divmod(at, columns)
        part[0] -= excess
        part[1] += 2 * column + 1
        part[2] += 2 * (row % rows) + 1
        part[3:5] = np.exp(part[3:5])
        part[1:5] *= width_px / columns / 2
        parts.append(part)
    found = np.concatenate(parts, axis=1)
    found[5] = np.arctan2(found[6], found[5]) / 2
    return Boxes(found[1:6].T, expit(found[0]))


def with_hidden_fish(slots: Boxes, outputs: Sequence[Floats], width_px: int) -> Boxes:
    """Each cell's hidden fish are shared among its slots, so the scores add up to all fish."""
    if len(outputs) < 3:
        return slots
    hidden = np.exp(outputs[2][0])
    column, row = (slots.xylwa[:, :2] * (hidden.shape[1] / width_px)).astype(np.intp).T
    cell = np.ravel_multi_index((row, column), hidden.shape, mode="clip")
    shown = np.bincount(cell, slots.scores, hidden.size)
    return Boxes(slots.xylwa, slots.scores * (1 + hidden.ravel()[cell] / shown[cell]))


def merge(slots: Boxes, min_score: float) -> Boxes:
    """One box for each set of slots that share a fish, strongest first."""
    likely = (slots.scores > LEAST_IN_BOX).nonzero()[0]
    values = slots.xylwa.T.take(likely, axis=1).astype(float)
    probability = expit(logit(slots.scores[likely].astype(float)) / TEMPERATURE)
    fish = _owners(_alike(values), probability)
    total = np.bincount(fish, probability)
    kept = (total > min_score).nonzero()[0]
    kept = kept[(-total[kept]).argsort(kind="stable")]

    # Sides are averaged as logarithms, and angles as doubled directions.
    doubled = 2 * values[4]
    terms = np.array([*values[:2], *np.log(values[2:4]), np.sin(doubled), np.cos(doubled)])
    means = np.array([np.bincount(fish, each)[kept] for each in terms * probability]) / total[kept]
    means[2:4], means[4] = np.exp(means[2:4]), np.arctan2(means[4], means[5]) / 2
    scores = np.minimum(total[kept], 1).astype(np.float32)
    return Boxes(means[:5].T.astype(np.float32), scores, np.zeros(len(kept), np.int64))


def _owners(pairs: Ints, probability: Floats) -> Ints:
    """Joins the most alike slots first, for as long as together they make one fish."""
    owner, total = list(range(len(probability))), probability.tolist()
    for one, other in zip(*pairs.tolist(), strict=True):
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


def _alike(values: Floats) -> Ints:
    """2 x K: the pairs that may share a fish, the most alike first. `values` is 5 x N."""
    centres, lengths = values[:2].T, values[2]
    if len(lengths) < 2:
        return np.empty((2, 0), np.int64)
    # A few large fish must not widen the search among a school of small ones.
    longest = lengths.max()
    usual = min(longest, 1.3 * median(lengths))
    pairs = _near(centres, SAME_ALONG * usual)
    if len(large := (lengths > usual).nonzero()[0]) > 1:
        more = large[_near(centres[large], SAME_ALONG * longest)]
        pairs = np.concatenate([pairs, more], axis=1)
    one, other = values.take(pairs[0], axis=1), values.take(pairs[1], axis=1)
    dx, dy, _, _, turn = other - one
    turn -= np.pi * np.rint(turn / np.pi)
    # The two halves of a bent body lie along their mean direction.
    heading, length = (one[4] + turn / 2).astype(np.float32), (one[2] + other[2]) / 2
    cos, sin = np.cos(heading) / length, np.sin(heading) / length
    unlike = ((dx * cos + dy * sin) / SAME_ALONG) ** 2 + ((dy * cos - dx * sin) / SAME_ACROSS) ** 2
    unlike += (turn / SAME_TURN_RAD) ** 2 + (np.log(one[2] / other[2]) / SAME_LENGTH) ** 2
    near = (unlike < 1).nonzero()[0]
    return pairs.take(near[unlike[near].argsort(kind="stable")], axis=1)


def _near(points: Floats, reach: float) -> Ints:
    tree = cKDTree(points, leafsize=8, balanced_tree=False, compact_nodes=False)
    return tree.query_pairs(reach, output_type="ndarray").T
