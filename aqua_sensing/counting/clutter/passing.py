"""Telling fish from the ground that a moving sonar passes over.

The ground is full of fish-sized echoes. Slant range makes each drift a little, the fan's edge
cuts them, and by chance they line up into tracks. So where many echoes go with the
ground, a fish must be seen to swim.
"""

from __future__ import annotations

import numpy as np

from aqua_sensing.core.arrays import Flags, Floats
from aqua_sensing.core.context import FrameInfo
from aqua_sensing.counting.clutter.density import companions
from aqua_sensing.tracking.paths import Paths

# Distances are in body lengths. Slower than this, the sonar only sways.
SWAY_PER_S = 0.12
# A stroke is a step from one frame to the next that is this brisk, beyond parallax,
# and this close to the track's course.
BRISK_PER_S, OFF_COURSE = 0.35, 0.1
# Rocks depart from the ground's motion by a share that grows as altitude over range, squared.
# Each pair is the share at the far range, and the altitude as a share of that range. Navigation
# gives the sonar's tilt, which takes out most of it.
PARALLAX_BY_PICTURE, PARALLAX_NAVIGATED = (0.1, 0.25), (0.04, 0.1)
HEAD_FIRST_COSINE = 0.95
# The strokes and the way that make a fish: head first, and sideways, as in a current.
HEAD_FIRST, SIDEWAYS = (5, 0.7), (15, 3.0)
# A track may pass from a fish to a rock, so it counts only this near in time to its strokes.
NEAR_S = 1.0
# Where this share of all echoes move head first, no bed is fooling the detector.
OPEN_WATER_SHARE = 0.6
# Nor where this share lie in a school: so many within so many body lengths, nearly all brisk.
SCHOOL_SHARE, SCHOOL_FISH, SCHOOL_BODIES, SCHOOL_BRISK = 0.2, 25, 4.0, 0.95


def may_be_ground(paths: Paths, body: Floats, info: FrameInfo) -> Flags:
    """Which rows the ground sweeps past, without their being seen to swim over it."""
    ground_m_s = paths.ground_speed(paths.smooth)
    swept: Flags = ground_m_s > SWAY_PER_S * body
    if not swept.any():
        return swept
    speed = np.abs(paths.velocity)
    ahead = np.abs(paths.ahead) > HEAD_FIRST_COSINE * speed
    moving = speed > BRISK_PER_S * body
    if (ahead & moving)[paths.seen].mean() > OPEN_WATER_SHARE or _mostly_a_school(
        paths, moving, body
    ):
        return np.zeros_like(swept)
    range_m = np.abs(paths.sightings.in_view[paths.source])
    far_parallax, altitude = PARALLAX_NAVIGATED if info.placement.pose else PARALLAX_BY_PICTURE
    altitude_m = altitude * info.geometry.far_m
    parallax = far_parallax + (altitude_m / np.maximum(range_m, altitude_m)) ** 2
    brisk = speed > BRISK_PER_S * body + parallax * ground_m_s
    miss = np.diff(paths.centre, prepend=0) - paths.velocity * np.diff(paths.time_s, prepend=0)
    stroke = brisk & paths.seen & np.roll(paths.seen, 1) & (np.abs(miss) < OFF_COURSE * body)
    stroke[paths.first] = False

    def enough(rows: Flags, strokes: int, way: float) -> Flags:
        covered = paths.total(rows * speed * paths.interval_s / body)
        return (paths.total(rows & stroke) >= strokes) & (covered > way)

    swims = enough(brisk & ahead, *HEAD_FIRST) | enough(stroke, *SIDEWAYS)
    before, after = paths.around(round(NEAR_S / paths.interval_s))
    strokes = stroke.cumsum()
    unproven: Flags = swept & (~swims[paths.track] | (strokes[after] - strokes[before] < 2))
    return unproven


def _mostly_a_school(paths: Paths, brisk: Flags, body: Floats) -> bool:
    rows, radius = np.flatnonzero(paths.due & paths.seen), SCHOOL_BODIES * float(np.median(body))
    if len(rows) < SCHOOL_FISH:
        return False
    crowd, moving = (companions(paths, rows, radius, each) for each in (paths.seen, brisk))
    return bool(np.mean(moving >= np.maximum(SCHOOL_FISH, SCHOOL_BRISK * crowd)) > SCHOOL_SHARE)
