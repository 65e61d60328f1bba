"""Finding bubble streams: places where echoes keep appearing and go nowhere."""

from __future__ import annotations

import numpy as np

from aqua_sensing.core.arrays import Flags, Ints
from aqua_sensing.counting.clutter.density import Density
from aqua_sensing.counting.clutter.traits import Traits
from aqua_sensing.tracking.paths import Paths

# A stream fills a square of this many body lengths with stray echoes, so many a frame.
STREAM_SIDE = 2.4
STREAM_RATE, MIN_STRAYS = 0.12, 4
# Their share of all echoes there is this many times what it is elsewhere, within these bounds.
STANDS_OUT, STREAM_SHARE = 4.0, (0.3, 0.5)
# In a shorter window any fish may look like a stray, so only the plainest streams are found.
PATIENT_S = 2.5
# Unlike resting fish whose echoes touch, strays appear or jump this often, or last only so long.
APPEARANCES, BUBBLE_FRAMES = 8, 6
# A fish passes through at this many body lengths a second, over this long on either side.
THROUGH_PER_S, THROUGH_S = 0.4, 0.8


def streams(
    paths: Paths, traits: Traits, sound: Flags, confirmed: Flags, swimming: Flags, density: Density
) -> Ints:
    """The due rows that are bubbles.

    `sound` tracks look like fish, and `confirmed` ones travel. `swimming` marks rows.
    """
    track, patient = paths.track, paths.times_s[-1] >= PATIENT_S
    # A chain of bubbles may look like a fish for a moment, but it neither lasts nor gets far.
    ranging = traits.ranges()
    if patient:
        # It may also last, or capture a fish's track, but it flickers and stays where it is.
        ranging |= sound & traits.swims(1.0)
        sound, swimming = sound & traits.calm(), _going_through(paths, traits)
    passing = sound & confirmed & (traits.long | traits.swims(0.6))
    passing = passing[track] | (swimming & ranging[track])
    lasting = sound & (2 * traits.sightings > len(paths.times_s))
    stray = paths.seen & ~passing & (traits.whole & ~lasting)[track]

    rows = (paths.due & ~passing).nonzero()[0]
    strays, echoes = density.around(rows, stray), density.around(rows, paths.seen)
    elsewhere = (stray.sum() - strays + 1) / (paths.seen.sum() - echoes + 2)
    share = np.clip(STANDS_OUT * elsewhere, *STREAM_SHARE) if patient else STREAM_SHARE[1]
    many = strays >= max(MIN_STRAYS, STREAM_RATE * len(paths.times_s))
    many &= strays > share * (echoes + np.sqrt(echoes))
    if patient and many.any():
        appears = stray & ~np.roll(stray, 1)
        appears[paths.first] = stray[paths.first]
        appears |= stray & ~traits.steady[track]
        many &= density.around(rows, appears) >= np.minimum(strays / BUBBLE_FRAMES, APPEARANCES)
    rows, strays = rows[many], strays[many]
    if not len(rows):
        return rows
    mean_s = density.around(rows, stray * paths.time_s) / strays
    variance = density.around(rows, stray * paths.time_s**2) / strays - mean_s**2
    # A school passes by, but a stream's echoes are spread over the window.
    return rows[12 * variance > (0.4 * paths.times_s[-1]) ** 2]


def _going_through(paths: Paths, traits: Traits) -> Flags:
    travel, span_s = paths.travel(round(THROUGH_S / paths.interval_s))
    going: Flags = travel > THROUGH_PER_S * traits.body[paths.track] * np.maximum(span_s, THROUGH_S)
    return going
