"""Finding echoes that stay in one place.

Places are judged, not tracks. A fish that crosses a bracket may break or steal its track,
but the bracket's echoes still pile up in one spot.
"""

from __future__ import annotations

import numpy as np
from scipy.spatial import cKDTree

from aqua_sensing.core.arrays import Flags, Floats, Ints
from aqua_sensing.counting.clutter.density import Density
from aqua_sensing.tracking.paths import Paths
from aqua_sensing.tracking.sightings import Points

# How far a fixture's echo strays: in body lengths along and across itself, and in radians.
STRAY_ALONG, STRAY_ACROSS, STRAY_ANGLE = 0.4, 0.2, 0.4
SEARCH = 0.6
MIN_ECHOES = 3
# A fixture is seen over at least this long, or most of a shorter window.
MIN_STAY_S = 2.0
# It has this many times the echoes that a crowd would put there by chance.
OVER_CHANCE = 2.5
# No jitter makes a fixture seem to drift by this many body lengths during its stay.
PLAIN_DRIFT = 0.3
# A real drift passes a chi-squared of two degrees of freedom: the first if it covers this share
# of a body in the window, and the second if less, since a wobbling bubble goes that far too.
REAL_DRIFT, SHORT_DRIFT = (16.0, 25.0), 0.3
# Ground motion is one rigid map, from which rocks of different heights depart by this share.
PARALLAX = 0.25
EVIDENCE_FRAMES = 90


def fixtures(
    paths: Paths, suspect: Flags, body: Floats, density: Density, still_m_s: float
) -> Flags:
    """Which due rows are echoes of something that does not move.

    `suspect` marks the sightings that are not plainly swimming. `body` is each row's scale.
    """
    fixed = np.zeros(len(suspect), bool)
    seeds = _middles(paths, suspect & paths.due)
    stride = -(-len(paths.times_s) // EVIDENCE_FRAMES)
    evidence = suspect.nonzero()[0]
    evidence = evidence[paths.frame[evidence] % stride == 0]
    if not len(seeds) or len(evidence) < MIN_ECHOES:
        return fixed
    places = _Places(paths, seeds, np.maximum(body[seeds], paths.length[seeds]))
    place, rows = places.settle(*places.near(np.arange(len(seeds)), evidence))
    count = places.sum(place)
    # In a school some echoes fall on any place by chance.
    others = density.at_points(density.squares(paths.seen))[seeds] / stride - count
    chance = others * STRAY_ALONG * STRAY_ACROSS * np.pi * places.size**2 / density.area
    often = count >= MIN_ECHOES + OVER_CHANCE * chance
    kept = often[place]
    found = (often & places.stay(place[kept], rows[kept], still_m_s)).nonzero()[0]
    if len(found):
        place, rows = places.near(found, (paths.due & paths.seen).nonzero()[0])
        distance = places.distance(place, rows)
        # A fixture has one echo a frame. A second one there is a fish, unless it lingers too.
        slot = place * len(paths.times_s) + paths.frame[rows]
        nearest = np.full(len(seeds) * len(paths.times_s), np.inf)
        np.minimum.at(nearest, slot, distance)
        own = (distance == nearest[slot]) & (distance < np.where(suspect[rows], 2.5, 0.5))
        fixed[rows[own | (suspect[rows] & (distance < 1))]] = True
    return fixed


class _Places:
    """A candidate fixture at each seed. Methods take pairs of a place and a row of the paths."""

    def __init__(self, paths: Paths, seeds: Ints, size: Floats) -> None:
        self._paths, self.size = paths, size
        self._centre, self._angle = paths.centre[seeds], paths.angle[seeds]
        self._slender = 1 - np.minimum(paths.width[seeds] / paths.length[seeds], 1)

    def sum(self, place: Ints, values: Floats | None = None) -> Floats:
        return np.bincount(place, values, len(self.size)).astype(float)

    def near(self, places: Ints, rows: Ints) -> tuple[Ints, Ints]:
        first, second = (
            cKDTree(each.view(float).reshape(-1, 2), balanced_tree=False, compact_nodes=False)
            for each in (self._centre[places], self._paths.centre[rows])
        )
        # A few long echoes must not widen the search for all.
        reach = SEARCH * min(self.size.max(), 1.5 * self.size.mean())
        pairs = first.sparse_distance_matrix(second, reach, output_type="ndarray")
        return places[pairs["i"]], rows[pairs["j"]]

    def _offset(self, place: Ints, rows: Ints) -> Points:
        """Along and across the place, in its size."""
        to_place = np.exp(-1j * self._angle) / self.size
        return (self._paths.centre[rows] - self._centre[place]) * to_place[place]

    def distance(self, place: Ints, rows: Ints) -> Floats:
        """Squared, and 1 at the edge of what a fixture's own echoes do."""
        offset = self._offset(place, rows)
        turned = np.sin(self._paths.angle[rows] - self._angle[place]) * self._slender[place]
        distance: Floats = (turned / STRAY_ANGLE) ** 2
        return distance + (offset.real / STRAY_ALONG) ** 2 + (offset.imag / STRAY_ACROSS) ** 2

    def settle(self, place: Ints, rows: Ints) -> tuple[Ints, Ints]:
        """Move each place to the middle of its echoes, and return those."""
        weight = np.maximum(1 - self.distance(place, rows) / 2, 0)
        total = self.sum(place, weight) + 1e-9
        step = (self._paths.centre[rows] - self._centre[place]) * weight
        turn = np.sin(2 * (self._paths.angle[rows] - self._angle[place])) * weight / 2
        self._centre += (self.sum(place, step.real) + 1j * self.sum(place, step.imag)) / total
        self._angle += self.sum(place, turn) / total
        own = self.distance(place, rows) < 1
        return place[own], rows[own]

    def stay(self, place: Ints, rows: Ints, still_m_s: float) -> Flags:
        """Which places have echoes over a long time, on a straight line that shows no drift."""
        paths = self._paths
        offset, time_s = self._offset(place, rows), paths.time_s[rows]
        # An echo that has merged with a passing fish is larger, and off centre.
        area = paths.length[rows] * paths.width[rows]
        usual = self.sum(place, 1 / area) / np.maximum(self.sum(place), 1)
        alone = weight = np.maximum(area * usual[place] / 1.15, 1) ** -6
        for _ in range(2):
            total = self.sum(place, weight) + 1e-9
            since = time_s - (self.sum(place, weight * time_s) / total)[place]
            spread = self.sum(place, weight * since * since) + 1e-9
            drift = surprise = outlying = np.zeros(1)
            for axis in (offset.real, offset.imag):
                slope = self.sum(place, weight * since * axis) / spread
                left = axis - (self.sum(place, weight * axis) / total)[place] - slope[place] * since
                variance = self.sum(place, weight * left * left) / np.maximum(total - 2, 0.5) + 2e-5
                drift, surprise = drift + slope**2, surprise + slope**2 * spread / variance
                outlying = outlying + left * left / variance[place]
            weight = alone / (1 + (outlying / 5) ** 2)
        stay_s = np.sqrt(12 * spread / total)
        least = (still_m_s + PARALLAX * paths.ground_speed(self._centre)) / self.size
        far = drift * paths.times_s[-1] ** 2 > SHORT_DRIFT**2
        real = (surprise > np.where(far, *REAL_DRIFT)) | (drift * stay_s**2 > PLAIN_DRIFT**2)
        drifts = real & (drift > least**2)
        stays: Flags = ~drifts & (stay_s >= min(MIN_STAY_S, 0.55 * paths.times_s[-1]))
        return stays


def _middles(paths: Paths, wanted: Flags) -> Ints:
    """The middle one of each track's wanted rows."""
    rows = wanted.nonzero()[0]
    counts = np.bincount(paths.track[rows])
    counts = counts[counts > 0]
    return rows[counts.cumsum() - (counts + 1) // 2]
