"""The two sets of rules that tell fish from clutter."""

from __future__ import annotations

import numpy as np

from aqua_sensing.core.arrays import Flags, Floats, Ints
from aqua_sensing.core.tracks import Verdict
from aqua_sensing.counting.clutter.bubbles import bubble_streams
from aqua_sensing.counting.clutter.density import Density, companions
from aqua_sensing.counting.clutter.fixtures import PARALLAX, fixtures
from aqua_sensing.counting.clutter.passing import may_be_ground
from aqua_sensing.counting.clutter.settings import ClutterSettings
from aqua_sensing.counting.clutter.traits import Traits
from aqua_sensing.tracking.paths import Paths

# In body lengths a second, over this long on either side. Anything slower gets a closer look.
SWIMMING, STRIDE_S = 0.35, 0.4
# Places are squares of this many body lengths, and at least as wide as an air stone's plume.
PLACE_BODIES, PLACE_M = 2.4, 0.36
# A fish that swims through a bubble stream covers at least this many of its lengths.
THROUGH_BODIES = 1.2
LONGEST_BUBBLE_M = 0.4
# An echo without a track is a fish if the detector is this sure of it, or if it has this many
# others within so many body lengths.
SURE_SCORE, COMPANIONS, COMPANY_BODIES = 0.9, 3, 5.0
# An echo in the first frames needs another this near in the next ones.
LEARNING_FRAMES, LEARNING_BODIES = 2, 3.0
# The published filter's constants.
SLOW_SHARE, SLOW_FRAMES = 0.5, 10


def by_places(paths: Paths, traits: Traits, settings: ClutterSettings, known: Flags) -> Ints:
    """Every echo is a fish, unless it shows itself to be something else.

    There is a verdict for each row, but only those of due rows are complete. `known` marks the
    tracks that an earlier window found to be fish.
    """
    track, body = paths.track, traits.length[paths.track]
    often = traits.sightings >= settings.min_sightings
    travels = often & traits.travels(settings.still_m_s)
    # Sightings that have already been given out cannot make a track any more.
    enough_left = paths.total(paths.frame >= paths.due_frames.start) >= settings.min_sightings
    followed = (known | (enough_left & traits.steady & travels))[track]
    swimming = travels[track] & _brisk(paths, body)
    creeps = traits.creeps()
    # Under a moving sonar, rocks sway and creep too.
    if not paths.sightings.moves:
        swimming |= (traits.sways() | (travels & creeps))[track]
    usual_m = float(np.median(paths.length))
    density = Density(paths.centre, max(PLACE_BODIES * usual_m, PLACE_M))
    verdicts = np.where(followed, Verdict.FISH, Verdict.BRIEF).astype(np.uint8)

    verdicts[may_be_ground(paths, body, traits.info)] = Verdict.NOISE
    # A chain of bubbles may pass for a fish, but never surely, and it stays where it is.
    plain_fish = often & traits.steady & (traits.goes(THROUGH_BODIES) | (traits.score > SURE_SCORE))
    stray = ~(plain_fish | (known & creeps))[track] & (body < LONGEST_BUBBLE_M)
    appearing = stray & traits.restarts & (paths.frame >= LEARNING_FRAMES)
    verdicts[stray & bubble_streams(paths, appearing, density)] = Verdict.BUBBLES
    fixed = fixtures(paths, paths.seen & ~swimming, body, density, settings.still_m_s)
    mostly_fixed = 2 * paths.total(fixed) > paths.total(paths.due)
    verdicts[fixed | (mostly_fixed[track] & ~swimming)] = Verdict.STATIC
    if paths.due_frames.start == 0:
        verdicts[_unlearned_bed(paths, verdicts, usual_m)] = Verdict.NOISE
    verdicts[_lone_flashes(paths, verdicts, ~traits.lasts[track], usual_m)] = Verdict.NOISE
    return _into_gaps(paths, verdicts)


def _brisk(paths: Paths, body: Floats) -> Flags:
    """Which rows move briskly, and in much the same direction before and after."""
    travel, span_s = paths.travel(max(round(STRIDE_S / paths.interval_s), 2))
    speed = SWIMMING * body + PARALLAX * paths.ground_speed(paths.smooth)
    return travel > speed * np.maximum(span_s, 1.5 * STRIDE_S)


def _unlearned_bed(paths: Paths, verdicts: Ints, usual_m: float) -> Ints:
    """A segment's first frames have no background, so a bed's stones show as fish and then go."""
    present = paths.seen & (verdicts <= Verdict.BRIEF)
    first = np.flatnonzero(present & (verdicts == Verdict.BRIEF) & (paths.frame < LEARNING_FRAMES))
    if len(paths.times_s) <= 2 * LEARNING_FRAMES:
        return first[:0]
    later = paths.centre[present & (paths.frame // LEARNING_FRAMES == 1)]
    distances = np.abs(paths.centre[first, None] - later)
    return first[~(distances < LEARNING_BODIES * usual_m).any(axis=1)]


def _lone_flashes(paths: Paths, verdicts: Ints, short: Flags, usual_m: float) -> Ints:
    """The `short` due rows that have no track, no sure detection and no company."""
    present = np.flatnonzero(paths.due & paths.seen & (verdicts <= Verdict.BRIEF))
    scores = paths.sightings.column("scores")[paths.source[present]]
    doubted = (verdicts[present] == Verdict.BRIEF) & short[present] & (scores < SURE_SCORE)
    if doubted.any():
        doubted &= companions(paths, present, COMPANY_BODIES * usual_m, paths.seen) < COMPANIONS
    return present[doubted]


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
