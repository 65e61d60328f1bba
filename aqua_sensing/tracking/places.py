"""Clutter that gives itself away by where it stays: fixtures and bubble streams.

Places are judged, not tracks. A fish that crosses a bracket may break or steal its track,
but the bracket's echoes still pile up in one spot.
"""

from __future__ import annotations

import numpy as np
from scipy.spatial import cKDTree

from aqua_sensing.core.arrays import Flags, Floats, Ints
from aqua_sensing.tracking.paths import Paths, Points

# In body lengths: how far a fixture's echo strays along and across itself.
STRAY_ALONG, STRAY_ACROSS = 0.4, 0.2
SURROUNDINGS = 1.0
MIN_ECHOES = 3
# A fixture is seen over at least this long, or most of a shorter window.
MIN_STAY_S = 2.0
# The chi-squared, of two degrees of freedom, above which a drift is real.
REAL_DRIFT = 16.0
# Ground motion is one rigid map, from which rocks of different heights depart by this share.
PARALLAX = 0.25
STREAM_RADIUS = 1.2
MAX_EVIDENCE_FRAMES = 80


def fixtures(paths: Paths, suspect: Flags, body: Floats, still_m_s: float) -> Flags:
    """Which due rows are echoes of something that does not move.

    `suspect` marks the sightings that are not plainly swimming, `body` each row's scale.
    """
    fixed = np.zeros(len(suspect), bool)
    evidence, frames = _thinned(paths, suspect)
    seeds = _seeds(paths, suspect & paths.due)
    if not len(seeds) or len(evidence) < MIN_ECHOES:
        return fixed
    size = np.maximum(body[seeds], paths.length[seeds])
    place, rows = _neighbours(paths.centre[seeds], SURROUNDINGS * size, paths.centre[evidence])
    rows = evidence[rows]
    places = _Places(paths, seeds, size)
    for _ in range(2):
        places.settle(place, rows)
    is_fixture = places.stay(place, rows, frames, still_m_s)
    if is_fixture.any():
        due = (paths.due & paths.seen).nonzero()[0]
        found = is_fixture.nonzero()[0]
        place, rows = _neighbours(places.centre[found], 0.6 * size[found], paths.centre[due])
        place, rows = found[place], due[rows]
        distance = places.distance(place, rows)
        # A fixture has one echo a frame. A second one there is a fish, unless it lingers too.
        nearest = np.full(len(seeds) * len(paths.times_s), np.inf)
        slot = place * len(paths.times_s) + paths.frame[rows]
        np.minimum.at(nearest, slot, distance)
        own = (distance == nearest[slot]) & (distance < np.where(suspect[rows], 2.5, 0.5))
        fixed[rows[own | (suspect[rows] & (distance < 1))]] = True
    return fixed


class _Places:
    """A candidate fixture at each seed: its centre, direction and the echoes that fit it."""

    def __init__(self, paths: Paths, seeds: Ints, size: Floats) -> None:
        self._paths, self._size = paths, size
        self.centre = paths.centre[seeds]
        self._angle, self._length = paths.angle[seeds], paths.length[seeds]
        self._slender = 1 - np.minimum(paths.width[seeds] / self._length, 1)

    def _offset(self, place: Ints, rows: Ints) -> Points:
        return (self._paths.centre[rows] - self.centre[place]) * np.exp(-1j * self._angle)[place]

    def distance(self, place: Ints, rows: Ints) -> Floats:
        """Squared, and 1 at the edge of what a fixture's own echoes do."""
        offset = self._offset(place, rows) / self._size[place]
        turned = np.sin(self._paths.angle[rows] - self._angle[place]) * self._slender[place]
        distance: Floats = (
            (offset.real / STRAY_ALONG) ** 2
            + (offset.imag / STRAY_ACROSS) ** 2
            + (turned / 0.4) ** 2
        )
        return distance

    def _sum(self, place: Ints, values: Floats | None = None) -> Floats:
        return np.bincount(place, values, len(self.centre)).astype(float)

    def settle(self, place: Ints, rows: Ints) -> None:
        """Move each place to the middle of its echoes."""
        near = self.distance(place, rows) < 1
        place, rows, paths = place[near], rows[near], self._paths
        count = self._sum(place) + 1e-9
        step = paths.centre[rows] - self.centre[place]
        turn = np.sin(2 * (paths.angle[rows] - self._angle[place])) / 2
        self.centre = (
            self.centre + (self._sum(place, step.real) + 1j * self._sum(place, step.imag)) / count
        )
        self._angle = self._angle + self._sum(place, turn) / count

    def stay(self, place: Ints, rows: Ints, frames: int, still_m_s: float) -> Flags:
        """Which places have more echoes than chance, over a long time, without a drift."""
        paths = self._paths
        near = self.distance(place, rows) < 1
        # The place is 8% of its surroundings, where as many echoes may lie by chance.
        chance = self._sum(place[~near]) * STRAY_ALONG * STRAY_ACROSS / SURROUNDINGS**2
        place, rows = place[near], rows[near]
        count = self._sum(place)
        offset, time_s = self._offset(place, rows), paths.time_s[rows]
        weight = np.ones(len(place))
        for _ in range(3):
            total = self._sum(place, weight) + 1e-9
            since = time_s - (self._sum(place, weight * time_s) / total)[place]
            spread = self._sum(place, weight * since * since) + 1e-9
            drift, surprise, outlying = np.zeros(len(count)), np.zeros(len(count)), 0.0
            for axis in (offset.real, offset.imag):
                slope = self._sum(place, weight * since * axis) / spread
                left = (
                    axis - (self._sum(place, weight * axis) / total)[place] - slope[place] * since
                )
                variance = self._sum(place, weight * left * left) / np.maximum(total - 2, 0.5)
                variance += (0.004 * self._size) ** 2
                drift += slope * slope
                surprise += slope * slope * spread / variance
                outlying = outlying + left * left / variance[place]
            # Echoes that merged with a passing fish count for little.
            weight = 1 / (1 + (outlying / 5) ** 2)
        limit = still_m_s + PARALLAX * paths.ground_speed(self.centre)
        drifts = (drift > limit**2) & (surprise > REAL_DRIFT)
        stay_s = np.sqrt(12 * spread / total)
        lasting = stay_s >= min(MIN_STAY_S, 0.55 * paths.times_s[-1])
        often = count >= np.minimum(MIN_ECHOES + 2 * chance, max(frames / 2, MIN_ECHOES))
        stays: Flags = often & lasting & ~drifts
        return stays


def bubble_streams(paths: Paths, suspect: Flags, speck: Flags, body: Floats) -> Flags:
    """Which due rows lie where specks keep appearing and outnumber fish-shaped echoes."""
    bubbles = np.zeros(len(suspect), bool)
    evidence, _ = _thinned(paths, suspect)
    asked = (suspect & paths.due).nonzero()[0]
    if speck[evidence].sum() < MIN_ECHOES or not len(asked):
        return bubbles
    seeds = _seeds(paths, suspect & paths.due)
    place, rows = _neighbours(
        paths.centre[seeds], STREAM_RADIUS * body[seeds], paths.centre[evidence]
    )
    rows = evidence[rows]
    strangers = paths.track[rows] != paths.track[seeds][place]
    place, rows = place[strangers], rows[strangers]
    specks = np.bincount(place, speck[rows], len(seeds))
    enough = specks >= max(MIN_ECHOES, 0.1 * min(len(paths.times_s), MAX_EVIDENCE_FRAMES))
    in_stream = np.zeros(len(paths.ids), bool)
    in_stream[paths.track[seeds]] = enough & (specks > 0.5 * np.bincount(place, None, len(seeds)))
    bubbles[asked] = in_stream[paths.track[asked]]
    return bubbles


def _thinned(paths: Paths, wanted: Flags) -> tuple[Ints, int]:
    """The wanted rows of evenly spaced frames, and the number of those frames."""
    stride = -(-len(paths.times_s) // (MAX_EVIDENCE_FRAMES + 10))
    rows = wanted.nonzero()[0]
    return rows[paths.frame[rows] % stride == 0], len(paths.times_s) // stride


def _seeds(paths: Paths, wanted: Flags) -> Ints:
    """The middle one of each track's wanted rows."""
    rows = wanted.nonzero()[0]
    counts = np.bincount(paths.track[rows])
    counts = counts[counts > 0]
    return rows[counts.cumsum() - (counts + 1) // 2]


def _neighbours(centres: Points, radii: Floats, points: Points) -> tuple[Ints, Ints]:
    """The indices of every centre and point within that centre's radius."""
    first, second = (
        cKDTree(each.view(float).reshape(-1, 2), balanced_tree=False, compact_nodes=False)
        for each in (centres, points)
    )
    # A few long echoes must not widen the search for all.
    reach = min(radii.max(), 2 * np.median(radii))
    pairs = first.sparse_distance_matrix(second, reach, output_type="ndarray")
    near = pairs["v"] <= radii[pairs["i"]]
    return pairs["i"][near], pairs["j"][near]
