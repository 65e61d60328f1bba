"""The two sets of rules that tell fish from clutter."""

from __future__ import annotations

import numpy as np

from aqua_sensing.core.arrays import Flags, Floats, Ints
from aqua_sensing.core.tracks import Verdict
from aqua_sensing.counting.clutter.density import Density
from aqua_sensing.counting.clutter.fixtures import PARALLAX, fixtures
from aqua_sensing.counting.clutter.passing import may_be_ground
from aqua_sensing.counting.clutter.settings import ClutterSettings
from aqua_sensing.counting.clutter.streams import STREAM_SIDE, streams
from aqua_sensing.counting.clutter.traits import Traits
from aqua_sensing.tracking.paths import Paths

# In body lengths a second. Anything slower is looked at more closely, not rejected.
SWIMMING = 0.35
STRIDE_S = 0.4
MIN_ELONGATION = 1.6
# The published filter's constants.
SLOW_SHARE, SLOW_FRAMES = 0.5, 10


def by_places(
    paths: Paths, traits: Traits, settings: ClutterSettings, stock_m: float | None
) -> Ints:
    """A verdict for each row. Only those of due rows are complete."""
    track, length, body = paths.track, traits.length, traits.body
    often = traits.sightings >= settings.min_sightings
    confirmed = often & traits.travels(settings.still_m_s)
    swimming = _swimming(paths, body[track]) & confirmed[track]
    wrong_size = np.zeros(len(length), bool)
    fish_shaped = length >= MIN_ELONGATION * traits.width
    if stock_m:
        wrong_size = traits.whole & (length < settings.shortest * stock_m)
        wrong_size |= length > settings.longest * stock_m
        fish_shaped &= ~wrong_size
    sound = often & fish_shaped & traits.steady
    density = Density(paths.centre, STREAM_SIDE * (stock_m or float(paths.length.mean())))

    verdicts = np.full(len(track), Verdict.BRIEF, np.uint8)
    verdicts[confirmed[track] & ~may_be_ground(paths, body[track], traits.fan.far_m)] = Verdict.FISH
    verdicts[wrong_size[track]] = Verdict.WRONG_SIZE
    verdicts[streams(paths, traits, sound, confirmed, swimming, density)] = Verdict.BUBBLES
    fixed = fixtures(paths, paths.seen & ~swimming, body[track], density, settings.still_m_s)
    mostly_fixed = 2 * paths.total(fixed) > paths.total(paths.due)
    verdicts[fixed | (mostly_fixed[track] & ~swimming)] = Verdict.STATIC
    return _into_gaps(paths, verdicts)


def _swimming(paths: Paths, body: Floats) -> Flags:
    """Which rows move briskly, and in much the same direction before and after."""
    travel, span_s = paths.travel(max(round(STRIDE_S / paths.interval_s), 2))
    speed = SWIMMING * body + PARALLAX * paths.ground_speed(paths.smooth)
    swimming: Flags = travel > speed * np.maximum(span_s, 1.5 * STRIDE_S)
    return swimming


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
    """A gap is a fish only if the sighting before it is. That one's verdict may be incomplete."""
    return np.where(verdicts == Verdict.FISH, verdicts[paths.last_seen], verdicts)
