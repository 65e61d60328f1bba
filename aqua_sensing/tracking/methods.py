"""The ways to score a track against a detection. Each published tracker is one `Recipe`."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce

import numpy as np

from aqua_sensing.core.arrays import Flags, Floats, Ints
from aqua_sensing.core.overlap import upright_iou
from aqua_sensing.tracking import kalman
from aqua_sensing.tracking.kalman import ANGLE, LENGTH, RATE, VALUE
from aqua_sensing.tracking.settings import Method

# Student's t rather than a Gaussian, since fish dart and echoes merge.
TAIL = 4
# How much length, width and angle vary among strangers.
STRANGER_VAR = np.array([[0.35], [0.35], [0.9]]) ** 2
MAX_SHAPE_PENALTY = np.exp(2.0)
MISS_EXPONENT = 3
NEW_TRACK_PENALTY = 1.0
CHI_SQUARED_95 = 9.4877
# In body lengths a second.
TOP_SPEED = 12.0
# After a gap, each of these alone is all the doubt that a link may carry: the distance from the
# predicted place along and across the body, in its lengths, and the turn.
MAX_SURGE, MAX_SIDESTEP, MAX_TURN_RAD = 2.0, 0.9, 1.5


@dataclass(frozen=True, eq=False)
class Pairs:
    """Candidate matches, a column each."""

    state: Floats
    rows: Ints
    """Each pair's track in `state`."""
    measured: Floats
    miss: Floats
    variance: Floats
    """Of `miss`, as the filter predicts it."""
    unseen_s: Floats
    misses: Floats
    sightings: Floats
    unlikeness: Floats | None
    """The cosine distance of the appearances, where there are any."""
    usual_unlikeness: float
    arrivals: float
    """New targets a frame in a square body length."""
    oriented: bool

    def overlap(self, rewind_s: Floats | float = 0.0) -> Floats:
        state = self.state[:, :, self.rows]
        expected = state[:, VALUE] - rewind_s * state[:, RATE]
        return overlap(kalman.to_boxes(expected), kalman.to_boxes(self.measured))


def likelihood(pairs: Pairs) -> Floats:
    """The log odds that the detection is this track's rather than a newcomer."""
    variance = pairs.variance
    squared = pairs.miss * pairs.miss / variance
    tail = np.minimum(pairs.sightings + 1, TAIL)
    odds: Floats = -(tail / 2 + 1) * np.log(1 + (squared[0] + squared[1]) / tail)
    # The other terms are multiplied as squared odds against, since logarithms are slow.
    shape = slice(LENGTH, None if pairs.oriented else ANGLE)
    sharpness = np.minimum(variance[shape] / STRANGER_VAR[: len(variance[shape])], 1)
    doubt = np.minimum(
        sharpness * _power(1 + squared[shape] / TAIL, TAIL + 1), MAX_SHAPE_PENALTY**2
    )
    against = doubt.prod(axis=0) * _power(1 + 2 * pairs.misses, MISS_EXPONENT)
    against *= variance[0] * variance[1] * (2 * np.pi * pairs.arrivals) ** 2
    odds += 2 - 0.5 * np.log(against) - NEW_TRACK_PENALTY / pairs.sightings
    if pairs.unlikeness is not None:
        odds += likeness(pairs.unlikeness, pairs.usual_unlikeness)
    return odds


def could_have_swum(pairs: Pairs, max_gap_s: float) -> Flags:
    """The longer a fish went unseen, the nearer to its course it must be found again.

    A track would otherwise pass from a fish that leaves to one that enters, or to a stone.
    """
    along, across, _, _, turn = np.abs(pairs.miss)
    gap = _gap_share(pairs.unseen_s, pairs.misses, max_gap_s)
    doubt = gap + along / MAX_SURGE + across / MAX_SIDESTEP + turn / MAX_TURN_RAD
    return (pairs.misses == 0) | (doubt < 1)


def swimming_reach(unseen_s: Floats, misses: Floats, max_gap_s: float) -> Floats:
    """How many body lengths from its predicted place each fish could be, at the very most."""
    after_gap = MAX_SURGE * np.maximum(1 - _gap_share(unseen_s, misses, max_gap_s), 0)
    return np.where(misses > 0, after_gap, 1 + TOP_SPEED * unseen_s)


def _gap_share(unseen_s: Floats, misses: Floats, max_gap_s: float) -> Floats:
    return unseen_s * misses / (misses + 1) / max(max_gap_s, 1e-9)


def _power(values: Floats, exponent: int) -> Floats:
    """By multiplication, which takes a tenth of the time of `**`."""
    return reduce(np.multiply, [values] * exponent)


def likeness(unlikeness: Floats, usual: float) -> Floats:
    """Log odds from a cosine distance, against the usual one between sightings of one fish."""
    odds: Floats = -np.minimum(2 * np.log(0.5 + 0.5 * np.maximum(unlikeness, 0) / usual), 4)
    return odds


def proximity_iou(pairs: Pairs) -> Floats:
    """Half nearness and half overlap with the box as it was last seen."""
    state = pairs.state[:LENGTH, :, pairs.rows]
    step = pairs.measured[:LENGTH] - state[:, VALUE] + pairs.unseen_s * state[:, RATE]
    lengths = np.hypot(*step) / np.exp(pairs.measured[LENGTH:ANGLE].max(axis=0))
    gain: Floats = 0.5 * (1 - lengths / 3) + 0.5 * pairs.overlap(pairs.unseen_s) - 0.25
    return gain


def bot_sort(pairs: Pairs) -> Floats:
    """The smaller of the IoU distance and, for close look-alikes, half the cosine distance."""
    cost = 1 - pairs.overlap()
    if pairs.unlikeness is not None:
        alike = (pairs.unlikeness < 0.25) & (cost < 0.5)
        cost = np.where(alike, np.minimum(cost, pairs.unlikeness / 2), cost)
    return 0.8 - cost


def strong_sort(pairs: Pairs) -> Floats:
    """Appearance with a little motion inside the filter's 95% gate, and then overlap."""
    by_overlap: Floats = pairs.overlap() - 0.3
    if pairs.unlikeness is None:
        return by_overlap
    distance = (pairs.miss**2 / pairs.variance)[:ANGLE].sum(axis=0)
    cost = 0.98 * pairs.unlikeness + 0.02 * distance
    # The offset puts every match by appearance ahead of any by overlap.
    return np.where((distance < CHI_SQUARED_95) & (cost < 0.45), 2 - cost, by_overlap)


@dataclass(frozen=True)
class Recipe:
    gain: Callable[[Pairs], Floats]
    """Pairs with a gain above 0 may be matched."""
    two_stage: bool = False
    """Weak detections get only the tracks that strong ones leave, and start none."""
    confident_noise: bool = False
    """The higher a detection's score, the more the filter trusts its box."""
    appearance: bool = True


RECIPES: dict[Method, Recipe] = {
    "likelihood": Recipe(likelihood),
    "proximity-iou": Recipe(proximity_iou, appearance=False),
    "bot-sort": Recipe(bot_sort, two_stage=True),
    "strong-sort": Recipe(strong_sort, confident_noise=True),
}


def overlap(first: Floats, second: Floats) -> Floats:
    """The IoU of each box with the one in the same row, upright or oriented."""
    if not (first[:, ANGLE].any() or second[:, ANGLE].any()):
        return upright_iou(first, second)
    shared = _shared_oriented(first, second)
    iou: Floats = shared / (first[:, 2] * first[:, 3] + second[:, 2] * second[:, 3] - shared)
    return iou


def _shared_oriented(first: Floats, second: Floats) -> Floats:
    import cv2

    shared = np.zeros(len(first))
    diagonals = np.hypot(*first[:, 2:4].T) + np.hypot(*second[:, 2:4].T)
    for row in np.flatnonzero(np.hypot(*(first[:, :2] - second[:, :2]).T) < diagonals / 2):
        # OpenCV's tolerances suit pixels, so each pair is scaled to about a hundred units.
        zoom = 100 / diagonals[row]
        one, other = (
            cv2.boxPoints(
                ((box[:2] - first[row, :2]) * zoom, box[2:4] * zoom, np.degrees(box[ANGLE]))
            )
            for box in (first[row], second[row])
        )
        shared[row] = cv2.intersectConvexConvex(one, other)[0] / zoom**2
    return shared
