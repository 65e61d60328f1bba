"""The shape of the water, and where the sonar stands in it."""

from __future__ import annotations

import math

import numpy as np

from aqua_sensing.core.arrays import Flags, Floats
from aqua_sensing.core.errors import AquaError
from aqua_sensing.settings.site import Enclosure, Mask, Site, Station


class Water:
    """A site's enclosure, stations and masks on the plan described in `settings.site`."""

    def __init__(self, site: Site) -> None:
        if site.enclosure is None:
            raise AquaError("site.yaml needs an enclosure, with its shape and size")
        self.site = site
        self.enclosure: Enclosure = site.enclosure
        self.depth_m = site.enclosure.depth_m
        self._length = self.enclosure.length_m or 0.0
        self._width = self.enclosure.width_m or 0.0
        self._half_angle = math.radians(self.enclosure.angle_deg or 0.0) / 2
        sector = self.enclosure.shape == "sector"
        self._radius = (
            self.enclosure.radius_m or 0.0 if sector else (self.enclosure.diameter_m or 0.0) / 2
        )

    def station(self, name: str) -> Station:
        """The named station; on a site that places none, the middle of a wall."""
        stations = self.site.stations
        if not stations:
            if self.enclosure.shape == "rectangle":
                return Station(x_m=0, y_m=self._width / 2, heading_deg=0)
            x_m = 0.0 if self.enclosure.shape == "sector" else -self._radius
            return Station(x_m=x_m, y_m=0, heading_deg=0)
        if not name and len(stations) == 1:
            return next(iter(stations.values()))
        for key, station in stations.items():
            if key.casefold() == name.casefold():
                return station
        raise AquaError(f"site.yaml has no station '{name}'; it places {', '.join(stations)}")

    def to_plan(self, station: str, x_m: Floats, y_m: Floats) -> tuple[Floats, Floats]:
        """Plan coordinates of points in the fan's central plane."""
        ahead = x_m * math.cos(math.radians(self.site.sonar.tilt_deg))
        return self.level_to_plan(station, ahead, y_m)

    def level_to_plan(self, station: str, ahead_m: Floats, left_m: Floats) -> tuple[Floats, Floats]:
        """Plan coordinates of horizontal offsets from a station."""
        at = self.station(station)
        cos, sin = math.cos(math.radians(at.heading_deg)), math.sin(math.radians(at.heading_deg))
        return at.x_m + cos * ahead_m - sin * left_m, at.y_m + sin * ahead_m + cos * left_m

    def wall_distance(self, x_m: Floats, y_m: Floats) -> Floats:
        """From plan points to the nearest wall; negative outside."""
        distance: Floats
        if self.enclosure.shape == "rectangle":
            distance = np.minimum(
                np.minimum(x_m, self._length - x_m), np.minimum(y_m, self._width - y_m)
            )
            return distance
        distance = self._radius - np.hypot(x_m, y_m)
        if self.enclosure.shape == "sector":
            side = x_m * math.sin(self._half_angle) - np.abs(y_m) * math.cos(self._half_angle)
            distance = np.minimum(distance, side)
        return distance

    def masked(self, x_m: Floats, y_m: Floats, *, solid_only: bool = False) -> Flags:
        hidden = np.zeros(np.shape(x_m), bool)
        for mask in self.site.masks:
            if mask.solid or not solid_only:
                hidden |= _inside(mask, x_m, y_m)
        return hidden

    def countable(self, station: str, x_m: Floats, y_m: Floats) -> Flags:
        """Which points of the fan lie within the walls and outside every mask."""
        plan = self.to_plan(station, x_m, y_m)
        return (self.wall_distance(*plan) >= 0) & ~self.masked(*plan)

    def outline(self) -> Floats:
        """The walls as a closed N x 2 line on the plan."""
        if self.enclosure.shape == "rectangle":
            corners = np.array([(0, 0), (1, 0), (1, 1), (0, 1), (0, 0)], float)
            return corners * (self._length, self._width)
        sector = self.enclosure.shape == "sector"
        angles = np.linspace(-1, 1, 181) * (self._half_angle if sector else math.pi)
        arc = self._radius * np.column_stack([np.cos(angles), np.sin(angles)])
        return np.vstack([(0, 0), arc, (0, 0)]) if sector else arc


def _inside(mask: Mask, x_m: Floats, y_m: Floats) -> Flags:
    # Imported late: most sites have no mask.
    from matplotlib.path import Path

    points = np.column_stack([np.ravel(x_m), np.ravel(y_m)])
    return Path(mask.polygon_m).contains_points(points).reshape(np.shape(x_m))
