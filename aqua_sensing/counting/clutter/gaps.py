"""Which gaps in a sonar track are filled in."""

from __future__ import annotations

import numpy as np

from aqua_sensing.core.arrays import Flags, Floats
from aqua_sensing.tracking.paths import Paths

# Each of these alone is all the doubt that a gap may carry.
MAX_GAP_S, MAX_SIDESTEP_BODIES, MAX_TURN_RAD = 1.5, 0.9, 1.2


def believable_gaps(paths: Paths, body: Floats) -> Flags:
    """For each row: whether the fish could have swum straight through the gap that it lies in.

    A track that ends one fish's visit and begins another's would otherwise draw a third between.
    """
    rows, before = np.arange(len(paths.seen)), paths.last_seen
    after = np.minimum.accumulate(np.where(paths.seen, rows, rows[-1])[::-1])[::-1]
    turn = (paths.angle[after] - paths.angle[before] + np.pi / 2) % np.pi - np.pi / 2
    course = np.exp(1j * (paths.angle[before] + turn / 2))
    sidestep = ((paths.centre[after] - paths.centre[before]) / course).imag / body[paths.track]
    doubt = (paths.time_s[after] - paths.time_s[before] - paths.interval_s) / MAX_GAP_S
    doubt += np.abs(sidestep) / MAX_SIDESTEP_BODIES + np.abs(turn) / MAX_TURN_RAD
    believable: Flags = doubt < 1
    return believable
