"""Where samples and pixels lie, in metres in the sonar's frame: x forward, y left."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from aqua_sensing.core.arrays import Flags, Floats

# Sound speed drifts from ping to ping, and the range step with it.
SAME_RANGE_TOLERANCE = 0.005
SAME_BEARING_TOLERANCE_RAD = 0.002


@dataclass(frozen=True)
class PictureMap:
    """Places the sonar's plane in a top-down picture, with port on the left.

    Pixel centres are at whole coordinates. The sonar looks up the picture;
    a negative scale flips that axis.
    """

    width: int
    height: int
    apex_u: float
    apex_v: float
    u_per_m: float
    v_per_m: float

    def to_pixels(self, x_m: Floats, y_m: Floats) -> tuple[Floats, Floats]:
        return self.apex_u - y_m * self.u_per_m, self.apex_v - x_m * self.v_per_m

    def to_metres(self, u: Floats, v: Floats) -> tuple[Floats, Floats]:
        return (self.apex_v - v) / self.v_per_m, (self.apex_u - u) / self.u_per_m

    def shows(self, x_m: Floats, y_m: Floats) -> Flags:
        u, v = self.to_pixels(x_m, y_m)
        return (u >= -1) & (u <= self.width) & (v >= -1) & (v <= self.height)


@dataclass(frozen=True, eq=False)
class FanGeometry:
    """The polar grid of one ping. Row 0 is nearest; column 0 is furthest to port."""

    bearings_rad: Floats
    """Beam centres as float64, positive to port, so descending. Spacing may be uneven."""
    near_m: float
    """The near edge of row 0."""
    step_m: float
    samples: int
    picture: PictureMap | None = None
    """For video and image input, where the fan lies in the original picture."""

    @property
    def beams(self) -> int:
        return len(self.bearings_rad)

    @property
    def far_m(self) -> float:
        return self.near_m + self.step_m * self.samples

    @property
    def fov_rad(self) -> float:
        return float(self.bearings_rad[0] - self.bearings_rad[-1])

    @cached_property
    def area_m2(self) -> float:
        """Less any part that the edges of a video cut off."""
        whole_m2 = self.fov_rad / 2 * (self.far_m**2 - self.near_m**2)
        if self.picture is None:
            return whole_m2
        ranges, bearings = self.ranges_m[::8, None], self.bearings_rad[::8]
        shown = self.picture.shows(ranges * np.cos(bearings), ranges * np.sin(bearings))
        return whole_m2 * float(np.average(shown.mean(axis=1), weights=ranges[:, 0]))

    @property
    def ranges_m(self) -> Floats:
        """The centre of each row."""
        return self.near_m + (np.arange(self.samples) + 0.5) * self.step_m

    def contains(self, x_m: Floats, y_m: Floats) -> Flags:
        distance, bearing = np.hypot(x_m, y_m), np.arctan2(y_m, x_m)
        inside: Flags = (
            (distance >= self.near_m)
            & (distance <= self.far_m)
            & (bearing <= self.bearings_rad[0])
            & (bearing >= self.bearings_rad[-1])
        )
        return inside & self.picture.shows(x_m, y_m) if self.picture else inside

    def matches(self, other: FanGeometry) -> bool:
        """Whether both cover the same water with the same beams.

        The row count may differ by a row or two, as it does when sound speed drifts.
        """
        slack_m = SAME_RANGE_TOLERANCE * self.far_m
        return self is other or (
            self.beams == other.beams
            and abs(self.step_m / other.step_m - 1) <= SAME_RANGE_TOLERANCE
            and abs(self.near_m - other.near_m) <= slack_m
            and abs(self.far_m - other.far_m) <= slack_m + self.step_m
            and float(np.abs(self.bearings_rad - other.bearings_rad).max())
            <= SAME_BEARING_TOLERANCE_RAD
        )
