"""The two sets of rules that tell fish from clutter."""

from __future__ import annotations

import numpy as np

from aqua_sensing.core.arrays import Flags, Floats, Ints
from aqua_sensing.core.tracks import Verdict
from aqua_sensing.settings.clutter import ClutterSettings
from aqua_sensing.tracking.paths import Paths
from aqua_sensing.tracking.places import PARALLAX, bubble_streams, fixtures

# In body lengths a second. Anything slower is looked at more closely, not rejected.
SWIMMING = 0.35
STRIDE_S = 0.4
MIN_ELONGATION = 1.8
# The published filter's constants.
SLOW_SHARE, SLOW_FRAMES = 0.5, 10


def by_places(
    paths: Paths, lengths: Floats, whole: Flags, settings: ClutterSettings, stock_m: float | None
) -> Ints:
    """A verdict for each due row, from each track's length and whether that is its whole length."""
    track = paths.track
    sightings = paths.total(paths.seen)
    body = np.full(len(lengths), stock_m) if stock_m else lengths
    swimming = _swimming(paths, body[track]) & (sightings >= settings.min_sightings)[track]
    wrong_size = np.zeros(len(lengths), bool)
    speck = lengths * sightings < MIN_ELONGATION * paths.total(paths.width)
    if stock_m:
        wrong_size = (lengths > settings.longest * stock_m) | (
            whole & (lengths < settings.shortest * stock_m)
        )
        speck = (speck | (lengths < 0.5 * stock_m)) & (lengths < 0.7 * stock_m)
    suspect = paths.seen & ~swimming

    verdicts = np.full(len(track), Verdict.BRIEF, np.uint8)
    fixed = fixtures(paths, suspect, body[track], settings.still_m_s)
    confirmed = (sightings >= settings.min_sightings) & _travels(
        paths, sightings, settings.still_m_s
    )
    verdicts[confirmed[track]] = Verdict.FISH
    verdicts[wrong_size[track]] = Verdict.WRONG_SIZE
    verdicts[bubble_streams(paths, suspect, (speck & whole)[track], body[track])] = Verdict.BUBBLES
    verdicts[fixed] = Verdict.STATIC
    return _into_gaps(paths, verdicts)


def _swimming(paths: Paths, body: Floats) -> Flags:
    """Which rows move briskly, and in much the same direction before and after."""
    rows = np.arange(len(paths.track))
    stride = max(round(STRIDE_S / paths.interval_s), 2)
    last = np.append(paths.first[1:], len(rows)) - 1
    before = np.maximum(rows - stride, paths.first[paths.track])
    after = np.minimum(rows + stride, last[paths.track])
    travel = np.abs(paths.smooth[after] - paths.smooth[before])
    speed = SWIMMING * body + PARALLAX * paths.ground_speed(paths.smooth)
    span_s = np.maximum(paths.time_s[after] - paths.time_s[before], 1.5 * STRIDE_S)
    swimming: Flags = travel > speed * span_s
    return swimming


def _travels(paths: Paths, sightings: Floats, still_m_s: float) -> Flags:
    """Which tracks cover more ground than their jitter explains."""
    x, y = paths.centre.real, paths.centre.imag
    middle = (paths.total(x) + 1j * paths.total(y)) / sightings
    spread = paths.total(np.abs(paths.centre - middle[paths.track]) ** 2) / sightings
    rows = paths.seen.nonzero()[0]
    track, centre, time_s = paths.track[rows], paths.centre[rows], paths.time_s[rows]
    # Each sighting against the line between its neighbours.
    share = (time_s[1:-1] - time_s[:-2]) / np.maximum(time_s[2:] - time_s[:-2], 1e-9)
    off_line = np.abs(centre[1:-1] - centre[:-2] - share * (centre[2:] - centre[:-2])) ** 2
    jitter = np.bincount(track[1:-1], off_line * (track[2:] == track[:-2]), len(sightings))
    jitter = jitter / (1.5 * np.maximum(sightings - 2, 1))
    mean_s = paths.total(paths.time_s) / sightings
    spread_s = paths.total((paths.time_s - mean_s[paths.track]) ** 2) / sightings
    least = still_m_s + PARALLAX * paths.ground_speed(middle)
    travels: Flags = (spread > jitter * (1.3 + 12 / sightings)) & (
        spread - jitter > least**2 * spread_s / 4
    )
    return travels


def by_relative_rules(paths: Paths, settings: ClutterSettings) -> Ints:
    """Clutter is slower than half the mean speed for ten frames, or far from the mean length."""
    seen = paths.seen
    verdicts = np.full(len(seen), Verdict.FISH, np.uint8)
    verdicts[(paths.total(seen) < settings.min_sightings)[paths.track]] = Verdict.BRIEF
    share = paths.length / paths.length[seen].mean()
    verdicts[(share < settings.shortest) | (share > settings.longest)] = Verdict.WRONG_SIZE
    speed = np.abs(paths.velocity)
    slow = speed < SLOW_SHARE * speed[seen].mean()
    changes = np.diff(slow, prepend=False) | (np.diff(paths.track, prepend=0) > 0)
    run = changes.cumsum()
    verdicts[slow & (np.bincount(run)[run] >= SLOW_FRAMES)] = Verdict.STATIC
    return _into_gaps(paths, verdicts)


def _into_gaps(paths: Paths, verdicts: Ints) -> Ints:
    """A gap takes the verdict of the sighting before it."""
    return verdicts[np.maximum.accumulate(np.arange(len(verdicts)) * paths.seen)]
