"""What each sonar track of a window is like as a whole."""

from __future__ import annotations

import numpy as np

from aqua_sensing.core.arrays import Flags, Floats, Ints
from aqua_sensing.core.context import FrameInfo
from aqua_sensing.counting.clutter.fixtures import PARALLAX
from aqua_sensing.tracking.paths import Paths

# From one sighting to the next, a fish's echo seldom turns or hops more than this.
JERK_RAD, JERK_LENGTHS = 0.4, 0.25
JERKY_SHARE = 0.3
# A steady echo that lasts this long may wander as it likes.
LONG_S = 2.0
# Of the variance of its places, and of their standard deviation in body lengths.
SWAY_OVER_JITTER, LEAST_SWAY = 6.0, 0.025
CREEP_LENGTHS, CREEP_SHARE = 0.5, 0.55
# How much of the spread of a short path a straight line must explain.
DIRECTED_SHARE = 0.7
# The standard deviation of its places in body lengths, on such a path and on any other.
LEAST_SPREAD = (0.08, 0.7)


class Traits:
    """Attributes have one value for each track, unless they say otherwise."""

    def __init__(self, paths: Paths, info: FrameInfo) -> None:
        self._paths, self.info, fan = paths, info, info.geometry
        rows = paths.seen.nonzero()[0]
        self._track = track = paths.track[rows]
        self.sightings = np.bincount(track)
        self._first = self.sightings.cumsum() - self.sightings
        self._centre, self._time_s = paths.centre[rows], paths.time_s[rows]
        length = paths.length[rows]

        seen_at = paths.sightings.in_view[paths.source[rows]]
        distance, bearing = np.abs(seen_at), np.angle(seen_at)
        beside = np.minimum(fan.bearings_rad[0] - bearing, bearing - fan.bearings_rad[-1])
        radially = np.minimum(fan.far_m - distance, distance - fan.near_m)
        clear = np.minimum(radially, beside * distance) > 0.6 * length
        self.whole: Flags = self._mean(clear) > 0
        """It was seen clear of the fan's edge, which cuts an echo short."""
        used = clear | ~self.whole[track]
        self.length = _medians(length[used], track[used])
        self.lasts: Flags = self.sightings * paths.interval_s > LONG_S
        self.score = self._mean(paths.sightings.column("scores")[paths.source[rows]])

        centre, time_s = self._centre, self._time_s
        self._middle = self._mean(centre.real) + 1j * self._mean(centre.imag)
        self._spread = self._mean(np.abs(centre - self._middle[track]) ** 2)
        since_s = time_s - self._mean(time_s)[track]
        self._spread_s = self._mean(since_s**2) + 1e-9
        trend = self._mean(since_s * centre.real) ** 2 + self._mean(since_s * centre.imag) ** 2
        self._along_a_line = trend / self._spread_s
        # Each sighting against the line between its neighbours.
        share = (time_s[1:-1] - time_s[:-2]) / np.maximum(time_s[2:] - time_s[:-2], 1e-9)
        self._hop = np.zeros(len(rows))
        self._hop[1:-1] = np.abs(centre[1:-1] - centre[:-2] - share * (centre[2:] - centre[:-2]))
        self._hop[1:-1] *= track[2:] == track[:-2]
        self._jitter = (
            self._mean(self._hop**2) * self.sightings / (1.5 * np.maximum(self.sightings - 2, 1))
        )
        jerks = self._hop > JERK_LENGTHS * self.length[track]
        turned = np.abs(np.sin(np.diff(paths.angle[rows]), dtype=np.float32)) > JERK_RAD
        jerks[1:] |= turned & (track[1:] == track[:-1])
        self.steady: Flags = self._mean(jerks) < JERKY_SHARE
        """Its echo keeps its direction and course, where a chain of bubbles jumps about."""
        self.restarts: Flags = np.zeros(len(paths.seen), bool)
        """For each row of the paths: the echo has just appeared, reappeared or jumped."""
        self.restarts[rows] = jerks | ~paths.seen[rows - 1]
        self.restarts[paths.first] = True

    def _mean(self, values: Floats | Flags) -> Floats:
        mean: Floats = np.add.reduceat(values, self._first, dtype=float) / self.sightings
        return mean

    def travels(self, still_m_s: float) -> Flags:
        """It covers more ground than its jitter explains, far, steadily or in one direction."""
        count = self.sightings
        jitter = self._jitter
        directed = self._along_a_line > DIRECTED_SHARE * (self._spread - jitter)
        directed |= self.steady & self.lasts
        ground_m_s = self._paths.ground_speed(self._middle)
        least = still_m_s + PARALLAX * ground_m_s
        travels: Flags = (
            (self._spread > jitter * (1.3 + 12 / count))
            & (self._spread - jitter > least**2 * self._spread_s / 4)
            & (self._spread > np.where(directed, *LEAST_SPREAD) ** 2 * self.length**2)
            # Ground that sweeps through the fan's edge leaves echoes that stay on that edge.
            & (self.whole | (ground_m_s == 0))
        )
        return travels

    def sways(self) -> Flags:
        """It holds station as a fish does, gliding to and fro by far more than it jitters."""
        glides = self._spread > np.maximum(
            SWAY_OVER_JITTER * self._jitter, (LEAST_SWAY * self.length) ** 2
        )
        return self.lasts & self.steady & glides

    def creeps(self) -> Flags:
        """It moves slowly, but evenly along one line, where a fixture's stolen track bends."""
        return (
            self.steady
            & self.goes(CREEP_LENGTHS)
            & (self._along_a_line > CREEP_SHARE * self._spread)
        )

    def goes(self, lengths: float) -> Flags:
        """Its places are spread as along a straight path of so many of its lengths."""
        return 12 * self._spread > (lengths * self.length) ** 2


def _medians(values: Floats, groups: Ints) -> Floats:
    """For ascending groups numbered from 0, by a single sort."""
    top = 2 * values.max()
    ordered = np.sort(values + groups * top) - groups * top
    counts = np.bincount(groups)
    starts = counts.cumsum() - counts
    medians: Floats = (ordered[starts + counts // 2] + ordered[starts + (counts - 1) // 2]) / 2
    return medians
