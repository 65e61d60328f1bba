"""Where the vessel sailed, and which seabed its sonar saw."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby

import numpy as np

from aqua_sensing.core.arrays import Floats
from aqua_sensing.core.geometry import FanGeometry
from aqua_sensing.reef.locating import Cut

STEP_M, BREAK_S = 2.0, 3.0
# At the very edge of the fan a unit is too faint to be sure of.
SURE_SHARE = 0.7


@dataclass
class Lines:
    """Paths of east, north and a half width, thinned to a point every couple of metres."""

    paths: list[list[tuple[float, float, float, float]]] = field(default_factory=list)
    """Each point also keeps its time."""
    _last_s: float = math.nan

    def add(self, time_s: float, east_m: float, north_m: float, half_width_m: float = 0.0) -> None:
        point = (float(east_m), float(north_m), half_width_m, time_s)
        if not 0 <= time_s - self._last_s <= BREAK_S:
            self.paths.append([point])
        elif math.dist(self.paths[-1][-1][:2], point[:2]) >= STEP_M:
            self.paths[-1].append(point)
        self._last_s = time_s

    def arrays(self, left_out_s: Sequence[tuple[float, float]] = ()) -> list[Floats]:
        """Cut where the given spans of time are left out."""
        parts = (
            list(points)
            for path in self.paths
            for is_left_out, points in groupby(
                path, lambda point: any(start <= point[3] <= end for start, end in left_out_s)
            )
            if not is_left_out
        )
        return [np.array(part)[:, :3] for part in parts if len(part) > 1]

    @property
    def length_m(self) -> float:
        return float(sum(np.hypot(*np.diff(path[:, :2].T)).sum() for path in self.arrays()))


def swath_point(cut: Cut, fan: FanGeometry, aperture_deg: float) -> tuple[float, float, float]:
    """The middle of the seabed in view, and the half width of the fan where it is thinnest."""
    bed = cut.seabed
    furthest = math.acos(min(bed.distance_m / fan.far_m, 1))
    edges = np.clip(fan.bearings_rad[[0, -1]] - bed.bearing_rad, -furthest, furthest)
    middle = cut.place(bed.to_sonar(np.array([bed.distance_m * math.tan(edges.mean()), 0.0])))
    return middle[0], middle[1], bed.distance_m * math.sin(math.radians(aperture_deg / 2))


def covered(swaths: list[Floats], points: Floats) -> list[bool]:
    """Whether each point lies well within a swath, so that a unit there would have shown."""
    if not swaths:
        return [False] * len(points)
    starts = np.concatenate([path[:-1] for path in swaths])
    steps = np.concatenate([np.diff(path[:, :2], axis=0) for path in swaths])
    lengths = np.maximum((steps**2).sum(axis=1), 1e-9)
    found = []
    for point in points:
        offsets = point - starts[:, :2]
        share = np.clip((offsets * steps).sum(axis=1) / lengths, 0, 1)
        aside = np.hypot(*(offsets - share[:, None] * steps).T)
        found.append(bool((aside <= SURE_SHARE * starts[:, 2]).any()))
    return found
