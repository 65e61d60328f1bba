"""The output of slot networks, read as boxes in the network's input pixels."""

from __future__ import annotations

import math

import numpy as np
from scipy.spatial import cKDTree

from aqua_sensing.core.arrays import Floats, Ints
from aqua_sensing.core.detections import Boxes

PLANES = 7
UNIT_PX = 2
# Networks are too sure which slot holds a fish that lies between two; softer logits mend that.
TEMPERATURE = 1.4
FAINTEST = 0.1
# Slots this near, in body lengths, and as parallel, may be sharing one fish.
SAME_ALONG, SAME_ACROSS, SAME_TURN_RAD = 0.45, 0.2, 0.7
# Chances that add up to more are those of two fish.
ONE_FISH = 1.5


def decode_slots(output: Floats, cell_px: float, min_score: float) -> Boxes:
    """Boxes from 7 planes for each of a cell's slots, strongest first.

    The planes: the logit of the chance that the slot holds a fish; x and y from the cell's
    centre and the logarithms of length and width, in units of 2 px; the cosine and sine of
    twice the angle. Each fish is worth one slot, so fish that lie on each other take several.
    """
    planes = output.reshape(PLANES, -1)
    at = np.flatnonzero(planes[0] > TEMPERATURE * math.log(FAINTEST / (1 - FAINTEST)))
    _, row, column = np.unravel_index(at, (len(output) // PLANES, *output.shape[1:]))
    slots = planes[:, at].astype(float)
    slots[1:3] = slots[1:3] * UNIT_PX + (np.array([column, row]) + 0.5) * cell_px
    chance = 1 / (1 + np.exp(-slots[0] / TEMPERATURE))
    fish = _owners(_shapes(slots[1:]), chance)
    total = np.bincount(fish, chance)
    kept = np.flatnonzero(total > min_score)
    kept = kept[np.argsort(-total[kept], kind="stable")]
    means = np.array([np.bincount(fish, chance * plane)[kept] for plane in slots[1:]]) / total[kept]
    scores = np.minimum(total[kept], 1).astype(np.float32)
    return Boxes(_shapes(means).astype(np.float32), scores, np.zeros(len(kept), np.int64))


def _shapes(planes: Floats) -> Floats:
    x, y, length, width, cos, sin = planes
    sides = UNIT_PX * np.exp(length), UNIT_PX * np.exp(width)
    return np.column_stack([x, y, *sides, np.arctan2(sin, cos) / 2])


def _owners(xylwa: Floats, chance: Floats) -> Ints:
    """Joins the most alike slots first, for as long as together they make one fish."""
    owner, total = list(range(len(chance))), chance.tolist()
    for one, other in _alike(xylwa, chance).tolist():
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


def _alike(xylwa: Floats, chance: Floats) -> Ints:
    if len(xylwa) < 2:
        return np.empty((0, 2), np.int64)
    reach = SAME_ALONG * min(xylwa[:, 2].max(), 3 * xylwa[chance.argmax(), 2])
    pairs: Ints = cKDTree(xylwa[:, :2]).query_pairs(reach, output_type="ndarray")
    one, other = xylwa[pairs.T]
    dx, dy, _, _, turn = (other - one).T
    turn = (turn + np.pi / 2) % np.pi - np.pi / 2
    # The two halves of a bent body lie along their mean direction.
    offset = (dx + 1j * dy) * np.exp(-1j * (one[:, 4] + turn / 2)) * 2 / (one + other)[:, 2]
    unlike = (offset.real / SAME_ALONG) ** 2 + (offset.imag / SAME_ACROSS) ** 2
    unlike += (turn / SAME_TURN_RAD) ** 2
    near = np.flatnonzero(unlike < 1)
    return pairs[near[np.argsort(unlike[near], kind="stable")]]
