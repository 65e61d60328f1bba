"""Checks the sonar's clock against the navigation's by the vessel's own pitching.

Waves rock the seabed in the pings just as they rock the attitude sensor. So the delay at which
the two move together is the error of the clock.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import islice

import numpy as np
from scipy.ndimage import median_filter, minimum_filter1d

from aqua_sensing.core.arrays import Floats
from aqua_sensing.core.frames import SonarFrame
from aqua_sensing.navigation.navigator import Navigator
from aqua_sensing.reef.ping.seabed import find_seabed

# From each recording: the pings used, the most read to find them, and the time between them.
PINGS_USED, MOST_PINGS_READ, PING_SPACING_S = 75, 2000, 0.35
LEAST_PINGS = 20
LARGEST_ERROR_S, STEP_S = 3600.0, 0.1
# An attitude sensor may itself be this late.
TOLERANCE_S = 0.3
# A misfit is 0 where the two move alike, and about 1.4 where they are unrelated.
GOOD_MISFIT = 0.3
# A seabed this far from that of the neighbouring pings was found in the wrong place.
OUTLIER_RAD = np.radians(5)


def clock_errors_s(recordings: Iterable[Iterator[SonarFrame]], navigator: Navigator) -> list[float]:
    """What to add to the pings' stamps: one value if that is clear, or several that fit as well.

    There is none if the clocks agree, or if the motion cannot tell.
    """
    tolerated_s = np.arange(-TOLERANCE_S, TOLERANCE_S + STEP_S / 2, STEP_S)
    seen, sensed, misfit_now = np.zeros((0, 2)), None, 0.0
    for frames in recordings:
        if not (first := next(frames, None)):
            continue
        if not (sensed := sensed or navigator.beam_elevations(first.info.time_s)):
            return []
        seen = np.vstack([seen, *islice(_elevations(frames), PINGS_USED)])
        seen = seen[np.abs(seen[:, 1] - median_filter(seen[:, 1], 15)) < OUTLIER_RAD]
        if len(seen) < LEAST_PINGS:
            continue
        # Makers differ on the sign of pitch, and that is no fault of the clock.
        mirrored = _misfits(seen * (1, -1), sensed, np.zeros(1))
        misfit_now = min(*_misfits(seen, sensed, tolerated_s), *mirrored)
        if misfit_now < GOOD_MISFIT:
            return []
    if not (sensed and misfit_now):
        return []
    earliest_s, latest_s = np.clip(
        (sensed[0][0] - seen[:, 0].max(), sensed[0][-1] - seen[:, 0].min()),
        -LARGEST_ERROR_S,
        LARGEST_ERROR_S,
    )
    tried_s = np.arange(earliest_s // STEP_S, latest_s // STEP_S + 1) * STEP_S
    blocks = np.array_split(tried_s, len(tried_s) // 2000 + 1)
    misfits = np.concatenate([_misfits(seen, sensed, block) for block in blocks])
    best = misfits.min(initial=np.inf)
    # The fewer the pings, the better a delay can fit them by chance.
    if best > min(1 - 3 / np.sqrt(len(seen)), 0.65) or misfit_now < best + 0.3:
        return []
    dips = np.flatnonzero(misfits == minimum_filter1d(misfits, 11))
    return sorted(tried_s[dips[misfits[dips] < 1.3 * best + 0.05]].round(1).tolist(), key=abs)


def _elevations(frames: Iterator[SonarFrame]) -> Iterator[tuple[float, float]]:
    """The time, and the middle beam's angle above the seabed's line in radians."""
    last_s = -np.inf
    for frame in islice(frames, MOST_PINGS_READ):
        if abs(frame.info.time_s - last_s) >= PING_SPACING_S:
            last_s = frame.info.time_s
            if seabed := find_seabed(frame):
                yield last_s, abs(seabed.bearing_rad) - np.pi / 2


def _misfits(seen: Floats, sensed: tuple[Floats, Floats], offsets_s: Floats) -> Floats:
    """Changes over about a second are compared, so that the seabed's own slope drops out."""
    times, angles = seen.T
    later = np.minimum(np.searchsorted(times, times + 1), len(times) - 1)
    changes = angles[later] - angles
    usable = np.abs(times[later] - times - 1.5) < 1.5
    expected = np.interp(times + offsets_s[:, None], *sensed, left=np.nan, right=np.nan)
    misses = np.abs(expected[:, later] - expected - changes)[:, usable]
    known = np.isfinite(misses)
    motion = known @ np.abs(changes[usable])
    misfits = np.nansum(misses, axis=1) / np.maximum(motion, 1e-9)
    enough = known.sum(axis=1) >= max(LEAST_PINGS - 5, known.shape[1] / 2)
    return np.where(enough & (motion > 0), misfits, np.inf)
