"""Lays a ping's cut through the seabed into the world, and checks the mounting against it."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from aqua_sensing.core.arrays import Floats
from aqua_sensing.navigation import rigid
from aqua_sensing.reef.types import ReefPing, Seabed

# No reef is laid on a steeper seabed, so beyond this it is the mounting that is wrong.
STEEPEST_DEG = 35.0
# The tilt is judged over this much straight sailing, and an error below this is left alone.
CHECKED_OVER_M, TILT_SLACK_DEG = 30.0, 3.0
LONGEST_STEP_S = 3.0


@dataclass(frozen=True, eq=False)
class Cut:
    """The plane of one fan, in metres east, north and up."""

    sonar: Floats
    axes: Floats
    """3 x 2: the fan's x and y."""
    seabed: Seabed
    fix_error_m: float

    def place(self, points: Floats) -> Floats:
        return self.sonar + points @ self.axes.T

    @property
    def along(self) -> Floats:
        """The level direction of `Seabed.along`, as east and north."""
        level = (self.axes @ self.seabed.along)[:2]
        return level / math.hypot(*level)

    @property
    def ahead(self) -> Floats:
        """The same, but the way that the sonar looks."""
        return self.along * math.copysign(1, self.seabed.along[0])


class Locator:
    """Either edge of the fan may be the lower one: the seabed shows which."""

    def __init__(self) -> None:
        self.located = self.refused = 0
        self._last: tuple[float, Cut] | None = None
        self._unexplained_m = self._sailed_m = 0.0

    def cut(self, ping: ReefPing, fix_error_m: float) -> Cut | None:
        pose, seabed = ping.info.placement.pose, ping.seabed
        if pose is None or seabed is None:
            return None
        motion = rigid.from_pose(pose)
        for axes in (motion[:3, :2], motion[:3, :2] * (1, -1)):
            if axes[2] @ seabed.up > math.cos(math.radians(STEEPEST_DEG)):
                self.located += 1
                cut = Cut(motion[:3, 3], axes, seabed, fix_error_m)
                self._check_tilt(ping.info.time_s, cut)
                return cut
        self.refused += 1
        return None

    @property
    def tilt_error_deg(self) -> float:
        """How much further down the sonar looks than its poses say; 0 unless that is clear."""
        if abs(self._sailed_m) < CHECKED_OVER_M:
            return 0.0
        error = math.degrees(math.asin(np.clip(self._unexplained_m / self._sailed_m, -1, 1)))
        return error if TILT_SLACK_DEG < abs(error) < STEEPEST_DEG else 0.0

    def _check_tilt(self, time_s: float, cut: Cut) -> None:
        """A true slope changes the distance to the seabed as we sail. A wrong tilt does not."""
        if self._last and 0 < time_s - self._last[0] < LONGEST_STEP_S:
            last = self._last[1]
            step = cut.sonar - last.sonar
            rise_m = cut.seabed.distance_m - last.seabed.distance_m
            up = (cut.axes @ cut.seabed.up + last.axes @ last.seabed.up) / 2
            # Across the fan's plane nothing is known of the slope.
            ahead = np.append(cut.ahead, 0.0)
            self._unexplained_m += rise_m - (up @ ahead) * (step @ ahead) - up[2] * step[2]
            self._sailed_m += float(step @ ahead)
        self._last = time_s, cut
