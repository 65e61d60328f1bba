"""Between WGS 84 and metres east and north of an origin."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cache
from typing import Any

from aqua_sensing.navigation.readings import direction


@cache
def _ellipsoid() -> Any:
    from pyproj import Geod

    return Geod(ellps="WGS84")


@dataclass(frozen=True)
class LocalFrame:
    """Azimuthal equidistant: true to a millimetre over the kilometres of a survey."""

    latitude: float
    longitude: float

    def to_metres(self, latitude: float, longitude: float) -> tuple[float, float]:
        bearing, _, distance = _ellipsoid().inv(self.longitude, self.latitude, longitude, latitude)
        east, north = direction(bearing)
        return distance * east, distance * north

    def to_degrees(self, east_m: float, north_m: float) -> tuple[float, float]:
        """Latitude and longitude."""
        bearing, distance = math.degrees(math.atan2(east_m, north_m)), math.hypot(east_m, north_m)
        longitude, latitude, _ = _ellipsoid().fwd(self.longitude, self.latitude, bearing, distance)
        return latitude, longitude
