"""Finds the cube that a section shows, and whether a boulder would explain it better."""

from __future__ import annotations

import math
from dataclasses import dataclass
from itertools import product

import numpy as np

from aqua_sensing.core.arrays import Floats
from aqua_sensing.reef.ping.attitude import folded
from aqua_sensing.reef.section.bodies import (
    AHEAD,
    BLUR,
    BOULDER,
    CUBE,
    HEIGHT,
    LEAN,
    SIDE,
    attitudes,
)
from aqua_sensing.reef.section.fitting import Fit, Patch, Rough
from aqua_sensing.reef.section.stack import Section

# Roll and yaw in degrees. Changing both signs mirrors a cube, which looks the same from the side.
STARTS = np.radians(
    [(3, 5), (5, 23), (4, 40), (16, 12), (16, -12), (30, 8), (30, -8), (26, 32), (26, -32)]
)
COARSE_PX, FINE_PX = 16, 22
FIRST_STEPS, FINALISTS, LAST_STEPS = 3, 3, 6
# A start is worth finishing if it costs less than this many times the best.
RIVAL = 1.3
# A pose counts by this power of how well it fits.
FAVOUR = 8
USUAL_BLUR_M, UPPER_EDGE = 0.12, 0.4
# A section that neither shape explains better than this shows little but speckle or neighbours.
MOST_MISFIT = 0.5
_CORNERS = np.array(list(product((-0.5, 0.5), repeat=3)))
_EDGES = [(corner, corner | bit) for corner in range(8) for bit in (1, 2, 4) if not corner & bit]


@dataclass(frozen=True, eq=False)
class Cube:
    """Points of the section are complex: metres ahead, plus i times the height."""

    centre: complex
    side_m: float
    axes: Floats
    """Its own three as columns, the upright one last: ahead, to one side or the other, and up."""
    misfit: float
    roundness: float
    """The log of its misfit over a boulder's, so above 0 where the boulder fits better."""

    @property
    def is_round(self) -> bool:
        return self.roundness > 0

    @property
    def lean_rad(self) -> float:
        return math.atan2(self.axes[0, 2], self.axes[2, 2])

    @property
    def top(self) -> complex:
        return self.centre + complex(*self.axes[::2, 2]) * self.side_m / 2

    @property
    def corners(self) -> np.ndarray:
        return np.asarray(self.centre + _CORNERS @ self.axes[::2].T @ (1, 1j) * self.side_m)

    @property
    def edges(self) -> np.ndarray:
        return self.corners[_EDGES]


def fit_cube(section: Section, rough: Rough) -> Cube | None:
    """None if the section shows no clear shape."""
    coarse = Patch(section, rough, COARSE_PX, edges=False)
    fine = Patch(section, rough, FINE_PX, edges=True)
    if coarse.is_blank or fine.is_blank:
        return None
    width_m, lean_rad = rough.width_m, rough.lean_rad
    blur, top, fits = USUAL_BLUR_M / width_m, rough.height_m / width_m, []
    for roll, yaw in STARTS:
        side = 1 / (math.cos(yaw) + abs(math.sin(yaw)))
        # Of a top that slopes across the line, single pings mark mostly the upper edge.
        middle = top - side / 2 * math.cos(lean_rad) * (
            math.cos(roll) + UPPER_EDGE * math.sin(roll)
        )
        pose = np.array([0, middle, blur, lean_rad, side, roll, yaw])
        fits.append(coarse.fit(CUBE, pose, FIRST_STEPS))
    fits.sort(key=lambda fit: fit.cost)
    finalists = [fit for fit in fits[:FINALISTS] if fit.cost < RIVAL * fits[0].cost]
    placed = [fine.fit(CUBE, fit.values, LAST_STEPS) for fit in finalists]
    cube = min(placed, key=lambda fit: fit.cost)
    rock = coarse.fit(BOULDER, np.array([0, top - 0.5, blur, lean_rad, 1.2, 1.0]), FIRST_STEPS + 1)
    rock = fine.fit(BOULDER, rock.values, LAST_STEPS * (rock.cost < 2 * RIVAL * fits[0].cost))
    if min(cube.misfit, rock.misfit) > MOST_MISFIT:
        return None
    # Several poses often fit about as well, and their mean lean is surer than the best one's.
    pose = cube.values.copy()
    pose[LEAN] = (_mean_lean(fits) + _mean_lean(placed)) / 2
    # Whichever axis is nearest to upright counts as its own.
    axes = attitudes(pose[None])[0]
    axes = np.roll(axes, 2 - np.abs(axes[2]).argmax(), axis=1)
    return Cube(
        complex(pose[AHEAD], pose[HEIGHT]) * width_m,
        # Greys that compress the echoes draw each face half a blur too far out.
        (pose[SIDE] - pose[BLUR]) * width_m,
        axes * np.sign(axes[2, 2]),
        cube.misfit,
        math.log(cube.misfit / rock.misfit),
    )


def _mean_lean(fits: list[Fit]) -> float:
    costs, leans = np.transpose([(fit.cost, fit.values[LEAN]) for fit in fits])
    best = leans[costs.argmin()]
    return float(best + np.average(folded(leans - best), weights=(costs.min() / costs) ** FAVOUR))
