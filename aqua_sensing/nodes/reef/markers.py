"""The inventory as RViz markers: a leaning cube and a label for each unit, and the track."""

from __future__ import annotations

import math
from typing import Any

from geometry_msgs.msg import Point, Vector3
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker, MarkerArray

from aqua_sensing.core.arrays import Floats
from aqua_sensing.navigation.readings import direction
from aqua_sensing.reef.report.map import STEEP_DEG
from aqua_sensing.reef.units import ReefUnit


def markers(units: list[ReefUnit], track: list[Floats], head: Any) -> MarkerArray:
    found = [Marker(header=head, action=Marker.DELETEALL)]

    def add(group: str, number: int, kind: int, size: float, *colour: float) -> Marker:
        red, green, blue = colour
        scale, look = Vector3(x=size, y=size, z=size), ColorRGBA(r=red, g=green, b=blue, a=1.0)
        found.append(Marker(header=head, ns=group, id=number, type=kind, scale=scale, color=look))
        return found[-1]

    for number, path in enumerate(track):
        line = add("track", number, Marker.LINE_STRIP, 0.3, 0.3, 0.7, 0.9)
        line.points = [Point(x=east, y=north) for east, north, _ in path.tolist()]
    for unit in (unit for unit in units if unit.located):
        level = 1 - min(unit.tilt_deg / STEEP_DEG, 1.0)
        cube = add("units", unit.id, Marker.CUBE, unit.size_m, 1.0, level, 0.6 * level)
        middle_m = -unit.top_depth_m - unit.size_m / 2
        cube.pose.position = Point(x=unit.east_m, y=unit.north_m, z=middle_m)
        # A turn about the level axis at right angles to the lean.
        (east, north), half = direction(unit.tilt_bearing_deg), math.radians(unit.tilt_deg) / 2
        turn = cube.pose.orientation
        turn.x, turn.y, turn.w = -north * math.sin(half), east * math.sin(half), math.cos(half)
        label = add("labels", unit.id, Marker.TEXT_VIEW_FACING, 0.8, 1.0, 1.0, 1.0)
        label.pose.position = Point(x=unit.east_m, y=unit.north_m, z=middle_m + unit.size_m)
        label.text = f"{unit.id}:{'>' * unit.tilt_is_lower_bound}{unit.tilt_deg:.0f}deg"
    return MarkerArray(markers=found)
