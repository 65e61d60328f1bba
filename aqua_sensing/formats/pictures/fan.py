"""Where a sonar's fan lies in a picture."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from aqua_sensing.core.arrays import Flags, Floats

# A stated opening this close to the measured one says nothing new.
SAME_OPENING_RAD = math.radians(2)


@dataclass(frozen=True)
class Fan:
    """A sector that opens up the picture, or down it with `down`. Lengths are in rows."""

    apex_u: float
    apex_v: float
    half_angle_rad: float
    near_px: float = 0.0
    far_px: float = math.inf
    stretch: float = 1.0
    """Columns per row of the same distance, in a picture resized unevenly."""
    down: bool = False
    found_by: Literal["outline", "labels", "sides", "cropping", "echoes", "user"] = "outline"

    def polar(self, u: Floats, v: Floats) -> tuple[Floats, Floats]:
        """Each pixel's distance from the apex, and its unsigned angle from the axis."""
        across = np.abs(u - self.apex_u) / self.stretch
        ahead = v - self.apex_v if self.down else self.apex_v - v
        return np.hypot(across, ahead), np.arctan2(across, ahead)

    def covers(self, u: Floats, v: Floats) -> Flags:
        distance, angle = self.polar(u, v)
        return (
            (angle <= self.half_angle_rad) & (self.near_px <= distance) & (distance <= self.far_px)
        )

    def pixels(self, distance: Floats, angle: Floats) -> tuple[Floats, Floats]:
        """The column and row at a distance, and at an angle to the right of the axis."""
        ahead = distance * np.cos(angle)
        u = self.apex_u + self.stretch * distance * np.sin(angle)
        return u, self.apex_v + (ahead if self.down else -ahead)

    def stretched(self, stretch: float) -> Fan:
        """The fan with the same sides, if the picture was widened by this factor."""
        slope = math.tan(self.half_angle_rad) * self.stretch / stretch
        return replace(self, half_angle_rad=math.atan(slope), stretch=stretch)

    def stretch_for(self, fov_rad: float) -> float:
        """The widening under which these sides would enclose the given opening."""
        return math.tan(self.half_angle_rad) * self.stretch / math.tan(fov_rad / 2)

    def turned_over(self, height: int) -> Fan:
        return replace(self, apex_v=height - 1 - self.apex_v, down=not self.down)

    def scaled(self, factor: float) -> Fan:
        return replace(
            self,
            apex_u=(self.apex_u + 0.5) * factor - 0.5,
            apex_v=(self.apex_v + 0.5) * factor - 0.5,
            near_px=self.near_px * factor,
            far_px=self.far_px * factor,
        )
