"""Fish per square metre, on a grid over the ground that the fan has passed."""

from __future__ import annotations

import math
from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from aqua_sensing.core.arrays import Floats
from aqua_sensing.core.geometry import FanGeometry
from aqua_sensing.core.tracks import Tracks
from aqua_sensing.counting.transect.motion import VehicleMotion
from aqua_sensing.counting.transect.path import VehiclePath
from aqua_sensing.navigation import rigid

CELL_SIZES_M = (0.25, 0.5, 1.0, 2.0, 5.0, 10.0, 20.0, 50.0)
CELLS_ALONG_RANGE = 4
# A fan that is steeper than 60 degrees shows a wall of water, not an area of ground.
MIN_LEVELNESS = 0.5
# A cell that the fan's edge only grazed gives no density.
MIN_WHOLE_VIEWS = 3.0
_SAMPLES = 24

Key = tuple[int, int]


@dataclass
class Cell:
    exposure_m2: float = 0.0
    """Its area in view, summed over the pings."""
    sightings: int = 0
    """Its fish in view, summed over the pings."""
    at_least: bool = False
    distance_m: float = 0.0
    """How far the vehicle had come when it last saw the cell."""


@dataclass
class FollowedFish:
    time_s: float
    distance_m: float
    sightings: int = 0
    sums: Floats = field(default_factory=lambda: np.zeros(4))
    """Of x, y, z and length."""


class Transect:
    """A cell's density is its mean fish in view over its mean area in view.

    It does not use track ids, so a vehicle may hover or come back without counting twice.
    """

    def __init__(self, motion: VehicleMotion) -> None:
        self.motion = motion
        self.frame: str | None = None
        """The grid's tf frame, or empty for east and north of the first fix."""
        self.cell_m = 0.0
        self.cells: dict[Key, Cell] = {}
        self.fish: dict[int, FollowedFish] = {}
        self.path = VehiclePath()
        self.pings = Counter[str]()

    def add(self, tracks: Tracks) -> None:
        fan, on_earth = self._locate(tracks.info.time_s)
        if fan is None:
            self.pings["without_position"] += 1
            return
        geometry = tracks.info.geometry
        fitting = [size for size in CELL_SIZES_M if size <= geometry.far_m / CELLS_ALONG_RANGE]
        self.cell_m = self.cell_m or max(fitting, default=CELL_SIZES_M[0])
        self._extend_path(fan, on_earth, tracks.info.time_s)
        self._follow(tracks.followed(), fan)
        if abs(fan[2, 2]) < MIN_LEVELNESS:
            self.pings["too_steep"] += 1
            return
        self.pings["mapped"] += 1
        points = _even_samples(geometry)
        share_m2 = geometry.area_m2 * abs(fan[2, 2]) / len(points)
        at_least = bool(tracks.at_least)
        for key, samples in self._by_cell(points, fan).items():
            cell = self.cells.setdefault(key, Cell())
            cell.exposure_m2 += samples * share_m2
            cell.distance_m = self.path.distance_m
            # A dense school may give no single fish, so it can be in any cell in view.
            cell.at_least |= at_least
        for key, fish in self._by_cell(tracks.fish().boxes.xylwa[:, :2], fan).items():
            self.cells.setdefault(key, Cell()).sightings += fish

    def densities(self) -> dict[Key, float]:
        """Fish per square metre, in the cells that were seen for long enough."""
        least_m2 = MIN_WHOLE_VIEWS * self.cell_m**2
        seen = ((key, cell) for key, cell in self.cells.items() if cell.exposure_m2 >= least_m2)
        return {key: cell.sightings / cell.exposure_m2 for key, cell in sorted(seen)}

    def _locate(self, ping_s: float) -> tuple[Floats | None, Floats | None]:
        """The fan in the grid's frame, and on the earth."""
        navigator = self.motion.navigator
        pose = navigator.pose_at(ping_s)
        on_earth = rigid.from_pose(pose) if pose and navigator.origin else None
        frame = self.motion.odom_frame if self.frame is None else self.frame
        fan = self.motion.fan_in(frame, ping_s) if frame else on_earth
        if fan is None:
            return None, None
        self.frame = frame
        return fan, on_earth

    def _extend_path(self, fan: Floats, on_earth: Floats | None, ping_s: float) -> None:
        """The path is the hull's, because a wrong heading would displace the sonar's."""
        navigator = self.motion.navigator
        mount = navigator.mounting.sonar(ping_s + navigator.clock_offset_s)
        hull = np.eye(4) if mount is None else np.linalg.inv(mount)
        self.path.add(fan @ hull, None if on_earth is None else on_earth @ hull, self.cell_m / 2)

    def _follow(self, tracks: Tracks, fan: Floats) -> None:
        boxes = tracks.boxes.xylwa
        rows = np.column_stack([boxes[:, :2] @ fan[:3, :2].T + fan[:3, 3], boxes[:, 2]])
        for number, row in zip(tracks.ids.tolist(), rows, strict=True):
            fish = self.fish.setdefault(
                number, FollowedFish(tracks.info.time_s, self.path.distance_m)
            )
            fish.sightings += 1
            fish.sums += row

    def _by_cell(self, points: Floats, fan: Floats) -> Counter[Key]:
        cells = np.floor((points @ fan[:2, :2].T + fan[:2, 3]) / self.cell_m).astype(int)
        return Counter(map(tuple, cells.tolist()))


def _even_samples(fan: FanGeometry) -> Floats:
    """Points that each stand for the same share of the fan's area, on a golden-ratio lattice."""
    numbers = np.arange(_SAMPLES**2) + 0.5
    ranges_m = np.sqrt(fan.near_m**2 + numbers / _SAMPLES**2 * (fan.far_m**2 - fan.near_m**2))
    first, last = fan.bearings_rad[[0, -1]]
    bearings = first + (numbers * (math.sqrt(5) - 1) / 2 % 1) * (last - first)
    return np.column_stack([ranges_m * np.cos(bearings), ranges_m * np.sin(bearings)])
