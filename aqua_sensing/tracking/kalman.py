"""Kalman filters for many boxes at once, stepped by elapsed time.

A box has five axes: position along and across its body, log length, log width and angle.
Each has a value, a rate and its own 2 x 2 covariance. Position variances are in squared body
lengths, so one set of noise figures serves metres and pixels, near fish and far ones.
"""

from __future__ import annotations

from functools import lru_cache

import numpy as np

from aqua_sensing.core.arrays import Floats, Ints

AXES = 5
X, Y, LENGTH, WIDTH, ANGLE = range(AXES)
VALUE, RATE, VALUE_VAR, COVARIANCE, RATE_VAR, LAST_SURPRISE = range(6)

# How long a rate persists: fish hold their course, but not a change of shape.
PERSISTENCE_S = np.array([3.0, 3.0, 0.2, 0.2, 0.4])
# Starting points only. The noise is learned from the boxes, within LEARNING_RANGE of these.
JITTER = np.array([0.07, 0.05, 0.12, 0.15, 0.1]) ** 2
AGILITY = np.array([0.8, 0.8, 1.0, 1.0, 1.5]) ** 2
FIRST_RATE = np.array([1.8, 1.5, 0.3, 0.3, 0.6]) ** 2
LEARNING_RANGE = (1 / 30, 8.0)
LEARNING_SIGHTINGS = 60


class Noise:
    """The detector's jitter and the targets' agility, learned from the filters' surprises."""

    def __init__(self) -> None:
        self._factors = np.ones((2, AXES))
        self.jitter, self.agility, self.first_rate = JITTER, AGILITY, FIRST_RATE

    def learn(self, surprise: Floats, before: Floats, rates: Floats) -> None:
        """Take standardised innovations, each track's preceding one, and rates in body axes.

        Large surprises call for more of both noises. Surprises that repeat their sign mean
        that the filter lags, so agility rather than jitter.
        """
        count = surprise.shape[1]
        pace = 1 / (count + LEARNING_SIGHTINGS)
        excess = (surprise * surprise).sum(axis=1) - 0.9 * count
        lag = 2 * (surprise * before).sum(axis=1)
        change = np.exp(0.4 * pace * np.array([excess - lag, excess + lag]))
        self._factors = np.minimum(
            np.maximum(self._factors * change, LEARNING_RANGE[0]), LEARNING_RANGE[1]
        )
        self.jitter, self.agility = JITTER * self._factors[0], AGILITY * self._factors[1]
        seen = (rates * rates).sum(axis=1) + 0.1 * count * FIRST_RATE
        self.first_rate = self.first_rate + pace * (seen - count * self.first_rate)


def measure(xylwa: Floats) -> Floats:
    """Boxes as a 5 x N array of the filters' values."""
    values = np.array(xylwa.T, float, order="C")
    values[LENGTH:ANGLE] = np.log(np.maximum(values[LENGTH:ANGLE], 1e-6))
    return values


def to_boxes(values: Floats) -> Floats:
    xylwa = values.T.copy()
    xylwa[:, LENGTH:ANGLE] = np.exp(xylwa[:, LENGTH:ANGLE])
    return xylwa


def start(values: Floats, noise: Noise) -> Floats:
    """New filters, as an array of axis x field x track."""
    state = np.zeros((AXES, 6, values.shape[1]))
    state[:, VALUE] = values
    state[:, VALUE_VAR] = noise.jitter[:, None]
    state[:, RATE_VAR] = noise.first_rate[:, None]
    return state


def predict(state: Floats, elapsed_s: float, noise: Noise) -> Floats:
    transition, spread = _step(round(elapsed_s, 4))
    state = transition @ state
    state += spread * noise.agility[:, None, None]
    return state


@lru_cache(maxsize=64)
def _step(dt: float) -> tuple[Floats, Floats]:
    kept = np.exp(-dt / PERSISTENCE_S)
    reach = PERSISTENCE_S * (1 - kept)
    transition = np.tile(np.eye(6), (AXES, 1, 1))
    transition[:, VALUE, RATE] = transition[:, VALUE_VAR, COVARIANCE] = reach
    transition[:, VALUE_VAR, COVARIANCE] *= 2
    transition[:, VALUE_VAR, RATE_VAR] = reach**2
    transition[:, RATE, RATE] = transition[:, COVARIANCE, COVARIANCE] = kept
    transition[:, COVARIANCE, RATE_VAR] = kept * reach
    transition[:, RATE_VAR, RATE_VAR] = kept**2
    spread = np.zeros((AXES, 6, 1))
    spread[:, VALUE_VAR, 0] = reach**2 * dt / 3
    spread[:, COVARIANCE, 0] = reach**2 / 2
    spread[:, RATE_VAR, 0] = PERSISTENCE_S * (1 - kept**2) / 2
    return transition, spread


def move(state: Floats, motion: Floats, *, oriented: bool) -> None:
    """Carry the filters along with the ground, by a 2 x 3 map."""
    linear = motion[:, :2]
    state[:LENGTH, VALUE] = linear @ state[:LENGTH, VALUE] + motion[:, 2:]
    state[:LENGTH, RATE] = linear @ state[:LENGTH, RATE]
    state[LENGTH:ANGLE, VALUE] += np.log(np.hypot(linear[0, 0], linear[1, 0]))
    if oriented:
        state[ANGLE, VALUE] += np.arctan2(linear[1, 0], linear[0, 0])


def body_axes(state: Floats, scale: Floats) -> Floats:
    """2 x N: the cosine and sine that turn a displacement into body lengths along and across."""
    angle = state[ANGLE, VALUE]
    axes: Floats = np.array([np.cos(angle), np.sin(angle)]) / scale
    return axes


def into_body(vectors: Floats, axes: Floats) -> Floats:
    """Turn the first two rows in place."""
    cos, sin = axes
    vectors[X], vectors[Y] = (
        cos * vectors[X] + sin * vectors[Y],
        cos * vectors[Y] - sin * vectors[X],
    )
    return vectors


def innovations(state: Floats, axes: Floats, rows: Ints, measured: Floats) -> Floats:
    """How far each measurement lies from the prediction of the track in `rows`."""
    miss = into_body(measured - state[:, VALUE].take(rows, axis=1), axes.take(rows, axis=1))
    # A box looks the same after half a turn.
    miss[ANGLE] -= np.pi * np.rint(miss[ANGLE] / np.pi)
    return miss


def correct(state: Floats, axes: Floats, miss: Floats, jitter: Floats) -> Floats:
    """Update filters in place with their innovations. Returns them standardised."""
    total = state[:, VALUE_VAR] + jitter
    gains = state[:, VALUE_VAR:RATE_VAR] / total[:, None]
    steps = gains * miss[:, None]
    back = axes / (axes * axes).sum(axis=0)
    back[1] *= -1
    state[:, :VALUE_VAR] += into_body(steps, back)
    state[:, RATE_VAR] -= gains[:, 1] * state[:, COVARIANCE]
    state[:, VALUE_VAR:RATE_VAR] *= 1 - gains[:, :1]
    surprise: Floats = np.minimum(np.maximum(miss / np.sqrt(total), -2.5), 2.5)
    return surprise
