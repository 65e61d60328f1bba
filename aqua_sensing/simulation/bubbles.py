"""Rising bubbles, as a closed form of time."""

from __future__ import annotations

import math

import numpy as np

from aqua_sensing.core.arrays import Floats
from aqua_sensing.simulation.basin import Points
from aqua_sensing.simulation.scenery import BubbleStream

RISE_M_S = 0.25
WOBBLE_M = 0.01
_TRAITS = np.random.default_rng(1).standard_normal((4, 4093))


def rising(stream: BubbleStream, bottom_m: float, time_s: float) -> tuple[Points, Floats, Floats]:
    """The plan position, depth and level in dB of each bubble now in the water."""
    oldest = math.ceil((time_s - bottom_m / RISE_M_S) * stream.rate_hz)
    numbers = np.arange(oldest, math.floor(time_s * stream.rate_hz) + 1)
    east, north, late, size = _TRAITS[:, (numbers + int(997 * stream.x_m)) % _TRAITS.shape[1]]
    age_s = time_s - (numbers + 0.5 * late) / stream.rate_hz
    at = complex(stream.x_m, stream.y_m) + stream.spread_m * (east + 1j * north)
    at += complex(*stream.drift_m_s) * age_s + WOBBLE_M * np.exp(1j * (9 * age_s + numbers))
    return at, np.clip(bottom_m - RISE_M_S * age_s, 0, bottom_m), stream.level_db + 3 * size
