"""The tracking engine: boxes in, identities out. It knows nothing of sonar or cameras."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from aqua_sensing.core.arrays import Floats, Ints
from aqua_sensing.core.detections import Boxes
from aqua_sensing.tracking import kalman
from aqua_sensing.tracking.assignment import assign, pairs_within
from aqua_sensing.tracking.kalman import ANGLE, LAST_SURPRISE, LENGTH, RATE, VALUE, VALUE_VAR
from aqua_sensing.tracking.methods import RECIPES, Pairs, could_have_swum, swimming_reach
from aqua_sensing.tracking.settings import TrackingSettings
from aqua_sensing.tracking.targets import Targets

ID, SIGHTINGS, MISSES, UNSEEN_S, SCALE = range(5)
# A track survives this many missed frames however far apart they are. One seen once, no more.
GRACE_FRAMES = 2
MAX_MISSES = 1000
APPEARANCE_MEMORY = 0.9
# Once the noise is roughly known, a few frames are enough to keep up with it.
EARLY_FRAMES, LEARNING_STRIDE = 20, 4
# Within these bounds, in body lengths, a track looks as far as about six standard deviations.
REACH = (0.8, 12.0)
# Where arrivals are rare it looks further, above all while its speed is unknown.
RARE_ARRIVALS, NEWCOMER_REACH = 0.002, 4.0


class Tracker:
    """Gives every detection an id at once. Ids start at 1 and are never reused."""

    def __init__(self, settings: TrackingSettings, *, head_first: bool = False) -> None:
        """`head_first` boxes lie along a fish seen from above, so its path can be checked."""
        self._settings, self._head_first = settings, head_first
        self._recipe = RECIPES[settings.method]
        self._next_id = 1
        self.reset()

    def reset(self) -> None:
        self._noise = kalman.Noise()
        self._state = kalman.start(np.zeros((kalman.AXES, 0)), self._noise)
        self._facts = np.zeros((5, 0))
        self._looks: Floats | None = None
        self._time_s: float | None = None
        self._oriented = False
        self._usual_unlikeness = 0.1
        self._arrival_share = 0.05
        self._crowd = 0.0
        self._frames = 0

    def update(self, time_s: float, boxes: Boxes, motion: Floats | None = None) -> Targets:
        """One row for each detection, in the given order and with its box as detected.

        `motion` is the 2 x 3 map that takes the ground from the preceding frame to this one.
        """
        self._advance(time_s, motion)
        ids, velocities = np.zeros(len(boxes), np.int64), np.zeros((len(boxes), 2), np.float32)
        if len(boxes):
            measured = kalman.measure(boxes.xylwa)
            self._oriented = self._oriented or bool(measured[ANGLE].any())
            looks = boxes.appearance if self._recipe.appearance else None
            if looks is not None and self._looks is None:
                self._looks = np.zeros((self._facts.shape[1], looks.shape[1]), np.float32)
            if self._facts.size:
                rows, columns = self._follow(measured, boxes.scores, looks)
                ids[columns] = self._facts[ID, rows]
                velocities[columns] = self._state[:LENGTH, RATE].take(rows, axis=1).T
            self._admit(ids, measured, boxes.scores, looks)
        return Targets(time_s, boxes, ids, velocities, np.ones(len(boxes), bool))

    def filtered(self, targets: Targets) -> tuple[Targets, Ints]:
        """The latest targets with the filters' boxes, and how often each has been seen."""
        _, mine, rows = np.intersect1d(targets.ids, self._facts[ID], True, return_indices=True)
        xylwa, sightings = targets.boxes.xylwa.copy(), np.zeros(len(targets), int)
        xylwa[mine] = kalman.to_boxes(self._state[:, VALUE, rows])
        sightings[mine] = self._facts[SIGHTINGS, rows]
        return replace(targets, boxes=replace(targets.boxes, xylwa=xylwa)), sightings

    def _advance(self, time_s: float, motion: Floats | None) -> None:
        if self._time_s is not None and time_s < self._time_s:
            self.reset()
        elapsed_s = 0.0 if self._time_s is None else time_s - self._time_s
        self._time_s, self._frames = time_s, self._frames + 1
        facts = self._facts
        facts[MISSES] += 1
        facts[UNSEEN_S] += elapsed_s
        recent = (facts[UNSEEN_S] <= self._settings.max_gap_s + elapsed_s) & (facts[SIGHTINGS] > 1)
        alive = (facts[MISSES] <= GRACE_FRAMES) | (recent & (facts[MISSES] < MAX_MISSES))
        if not alive.all():
            self._facts, self._state = facts.compress(alive, 1), self._state.compress(alive, 2)
            self._looks = None if self._looks is None else self._looks[alive]
        self._state = kalman.predict(self._state, elapsed_s, self._noise)
        if motion is not None:
            kalman.move(self._state, motion, oriented=self._oriented)

    def _follow(self, measured: Floats, scores: Floats, looks: Floats | None) -> tuple[Ints, Ints]:
        """Match tracks to detections and update them. Returns the indices of both."""
        axes = kalman.body_axes(self._state, self._facts[SCALE])
        pairs, columns = self._candidates(measured, axes, looks)
        gains = self._recipe.gain(pairs)
        if self._head_first:
            gains = np.where(could_have_swum(pairs, self._settings.max_gap_s), gains, 0)
        weak = scores[columns] < self._settings.strong_score
        if self._recipe.two_stage:
            chosen = assign(pairs.rows, columns, gains * ~weak)
            free = weak & (pairs.misses == 0) & ~np.isin(pairs.rows, pairs.rows[chosen])
            chosen = np.concatenate([chosen, assign(pairs.rows, columns, gains * free)])
        else:
            chosen = assign(pairs.rows, columns, np.where(weak, gains / 2, gains))
        rows, columns = pairs.rows[chosen], columns[chosen]

        state, facts = self._state.take(rows, axis=2), self._facts.take(rows, axis=1)
        axes, jitter = axes.take(rows, axis=1), self._noise.jitter[:, None]
        if self._recipe.confident_noise:
            jitter = jitter * np.clip(1 - scores[columns], 0.05, 1) * 4
        surprise = kalman.correct(state, axes, pairs.miss.take(chosen, axis=1), jitter)
        if self._frames < EARLY_FRAMES or self._frames % LEARNING_STRIDE == 0:
            steady = (facts[SIGHTINGS] > 2) & (facts[MISSES] == 1)
            self._noise.learn(
                surprise.compress(steady, 1),
                state[:, LAST_SURPRISE].compress(steady, 1),
                kalman.into_body(state[:, RATE].copy(), axes).compress(steady, 1),
            )
        state[:, LAST_SURPRISE] = surprise
        facts[SIGHTINGS] += 1
        facts[MISSES:SCALE] = 0
        facts[SCALE] += 0.3 * (_diagonal(state[:, VALUE]) - facts[SCALE])
        self._state[:, :, rows], self._facts[:, rows] = state, facts
        if pairs.unlikeness is not None and looks is not None and len(rows):
            self._remember(rows, looks[columns], pairs.unlikeness[chosen])
        return rows, columns

    def _candidates(
        self, measured: Floats, axes: Floats, looks: Floats | None
    ) -> tuple[Pairs, Ints]:
        state, facts = self._state, self._facts
        variance = state[:, VALUE_VAR] + self._noise.jitter[:, None]
        # The view is taken to be as large as the tracks' spread, and at least 20 lengths square.
        centres = state[:LENGTH, VALUE]
        sides = (centres.max(axis=1) - centres.min(axis=1)) * len(facts[SCALE]) / facts[SCALE].sum()
        self._crowd += 0.2 * (measured.shape[1] - self._crowd)
        arrivals = (0.01 + self._arrival_share * self._crowd) / max(sides[0] * sides[1], 400)
        reach = np.minimum(np.maximum(4.5 * np.sqrt(variance[0] + variance[1]), REACH[0]), REACH[1])
        if arrivals < RARE_ARRIVALS:
            reach += np.where(facts[SIGHTINGS] < 3, NEWCOMER_REACH, REACH[0])
        if self._head_first:
            most = swimming_reach(facts[UNSEEN_S], facts[MISSES] - 1, self._settings.max_gap_s)
            reach = np.minimum(reach, most)
        rows, columns = pairs_within(centres, reach * facts[SCALE], measured[:LENGTH])
        measured, facts = measured.take(columns, axis=1), facts.take(rows, axis=1)
        unlikeness = None
        if looks is not None and self._looks is not None:
            unlikeness = 1 - (self._looks @ looks.T)[rows, columns]
        pairs = Pairs(
            state=state,
            rows=rows,
            measured=measured,
            miss=kalman.innovations(state, axes, rows, measured),
            variance=variance.take(rows, axis=1),
            unseen_s=facts[UNSEEN_S],
            misses=facts[MISSES] - 1,
            sightings=facts[SIGHTINGS],
            unlikeness=unlikeness,
            usual_unlikeness=self._usual_unlikeness,
            arrivals=arrivals,
            oriented=self._oriented,
        )
        return pairs, columns

    def _remember(self, rows: Ints, looks: Floats, unlikeness: Floats) -> None:
        assert self._looks is not None
        blend = APPEARANCE_MEMORY * self._looks[rows] + (1 - APPEARANCE_MEMORY) * looks
        self._looks[rows] = blend / np.maximum(np.linalg.norm(blend, axis=1, keepdims=True), 1e-9)
        self._usual_unlikeness += 0.1 * (float(unlikeness.mean()) + 1e-3 - self._usual_unlikeness)

    def _admit(self, ids: Ints, measured: Floats, scores: Floats, looks: Floats | None) -> None:
        """Number the unmatched detections and start their tracks."""
        new = (ids == 0).nonzero()[0]
        if self._facts.size:
            self._arrival_share += (len(new) - len(ids) * self._arrival_share) / (len(ids) + 200)
        if not len(new):
            return
        ids[new] = np.arange(self._next_id, self._next_id + len(new))
        self._next_id += len(new)
        if self._recipe.two_stage:
            new = new[scores[new] >= self._settings.strong_score]
        values, facts = measured.take(new, axis=1), np.zeros((5, len(new)))
        facts[ID], facts[SIGHTINGS], facts[SCALE] = ids[new], 1, _diagonal(values)
        self._state = np.concatenate([self._state, kalman.start(values, self._noise)], axis=2)
        self._facts = np.concatenate([self._facts, facts], axis=1)
        if self._looks is not None:
            blank = np.zeros((len(new), self._looks.shape[1]), np.float32)
            self._looks = np.concatenate([self._looks, blank if looks is None else looks[new]])


def _diagonal(values: Floats) -> Floats:
    return np.hypot(*np.exp(values[LENGTH:ANGLE]))
