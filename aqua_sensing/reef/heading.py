"""Which way a unit's sides face, and how long they are, from passes that cross.

One section shows how far a cube is turned, but not whether to the left or to the right. Another
direction settles that, and so does the way that a leaning unit's top slopes across the line.
A turned cube also looks wider, so only the right heading gives it the same side in every pass.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from aqua_sensing.core.arrays import Floats
from aqua_sensing.reef.passes import Measure, Pass
from aqua_sensing.reef.section.cube import Cube

HEADINGS_RAD = np.radians(np.arange(90.0))
# The errors of one section's turn, of its lean across the line, and of its width as a share.
TURN_SD_DEG, ACROSS_SD_DEG, WIDTH_SD = 6.0, 5.0, 0.04
# The share of sections whose turn is quite wrong, as where only the top shows.
ASTRAY = 0.03
MOST_SD_DEG = 8.0


def heading_and_side(passes: Sequence[Pass], up: Floats) -> tuple[Measure, float]:
    """Degrees from 0 to 90, and metres. `up` is the east and north of the unit's upright axis.

    The heading is NaN where a mirrored unit fits as well, as a level one does under lines at right
    angles. Both are NaN unless two passes have a cube.
    """
    # As north plus i times east, so that an angle is a bearing.
    views = [(seen.cube, complex(*seen.located.axis[::-1])) for seen in passes if seen.cube]
    if len(views) < 2:
        return Measure(math.nan, math.nan), math.nan
    log_sides = np.log([_sides_m(*view) for view in views])
    log_odds = -0.5 * len(views) * log_sides.var(axis=0) / WIDTH_SD**2
    for view in views:
        log_odds += np.log(_odds(*view, 1, up) + _odds(*view, -1, up))
    odds = np.exp(log_odds - log_odds.max())
    mean_rad = np.angle(odds @ np.exp(4j * HEADINGS_RAD)) / 4
    sd_deg = math.sqrt(np.average(_misses_deg(mean_rad) ** 2, weights=odds))
    heading = (math.degrees(mean_rad) % 90, sd_deg) if sd_deg < MOST_SD_DEG else (math.nan,) * 2
    return Measure(*heading), math.exp(np.average(log_sides.mean(axis=0), weights=odds))


def _sides_m(cube: Cube, forward: complex) -> Floats:
    """For each heading, the side that would make the cube as wide as it showed."""
    fitted, tried = _turn_rad(cube), HEADINGS_RAD - np.angle(forward)
    own, each = (np.abs(np.cos(turn)) + np.abs(np.sin(turn)) for turn in (fitted, tried))
    return np.asarray(cube.side_m * own / each)


def _odds(cube: Cube, forward: complex, side: int, up: Floats) -> Floats:
    """Of each heading, if the section's second axis points to that side."""
    misses_deg = _misses_deg(float(np.angle(forward)) + side * _turn_rad(cube))
    across_deg = math.degrees(side * cube.axes[1, 2] - (complex(*up[::-1]) / forward).imag)
    fitting = np.exp(-0.5 * ((misses_deg / TURN_SD_DEG) ** 2 + (across_deg / ACROSS_SD_DEG) ** 2))
    return np.asarray(fitting + ASTRAY * TURN_SD_DEG * math.sqrt(2 * math.pi) / 90)


def _turn_rad(cube: Cube) -> float:
    return float(np.angle(((cube.axes[0, :2] + 1j * cube.axes[1, :2]) ** 4).sum())) / 4


def _misses_deg(from_rad: float) -> Floats:
    return np.asarray((np.degrees(HEADINGS_RAD - from_rad) + 45) % 90 - 45)
