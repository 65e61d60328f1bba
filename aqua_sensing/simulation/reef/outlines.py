"""Where the seabed, the units and their pits truly lie in a ping."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from aqua_sensing.core.arrays import Floats
from aqua_sensing.reef.types import Seabed
from aqua_sensing.simulation.reef.site import ReefSite, Unit
from aqua_sensing.simulation.reef.voyage import SonarPose


@dataclass(frozen=True, eq=False)
class Outline:
    unit: Unit
    corners: Floats
    """4 x 2 in the sonar's plane: the top's ends, then the sides' feet, each the rear one first."""
    pit: Floats | None
    """4 x 2, from the rear rim over the floor to the other rim."""
    tilt_rad: float
    """Against the seabed, about the sonar's z."""
    gain: float
    """The beam's two-way strength in its direction, from 0 to 1."""


@dataclass(frozen=True, eq=False)
class PingTruth:
    seabed: Seabed
    outlines: list[Outline]


def seabed_in(site: ReefSite, pose: SonarPose) -> Seabed:
    normal = site.normal @ pose.axes
    clearance_m = (pose.position[2] + site.scene.seabed.depth_m) * site.normal[2]
    clearance_m += pose.position[:2] @ site.normal[:2]
    return Seabed(clearance_m / math.hypot(*normal[:2]), math.atan2(-normal[1], -normal[0]))


def _ahead(up: Floats, pose: SonarPose) -> Floats:
    """A direction at right angles to `up` in the fan's plane."""
    (a, b, c), (x, y, z) = up.tolist(), pose.axes[:, 2].tolist()
    way = np.array([b * z - c * y, c * x - a * z, a * y - b * x])
    return np.asarray(way / math.sqrt(way @ way))


def outline(site: ReefSite, unit: Unit, pose: SonarPose, gain: float, *, section: bool) -> Outline:
    """In a section the unit is a true square on the seabed's line, wherever it lies across."""
    axes, centre, half = site.axes(unit), site.centre(unit), unit.size_m / 2
    up, along = axes[:, 2], _ahead(site.normal, pose)
    sign = math.copysign(1, along @ pose.axes[:, 0])
    along, across = sign * along, sign * _ahead(up, pose)
    width = half if section else half * float(np.abs(across @ axes[:, :2]).sum())
    tops = centre + half * up + np.outer((-width, width), across)
    feet = tops
    for _ in range(3):
        x, y = feet[:, 0], feet[:, 1]
        ground = site.level(x, y) - site.scour(x, y, [unit])
        feet = tops - np.clip((tops[:, 2] - ground) / up[2], 0, 2 * half)[:, None] * up
    points = np.vstack([tops, feet])
    base = centre - (0, 0, unit.height_m)
    if pit := unit.pit:
        reach = np.array([-pit.rim_m, -pit.floor_m, pit.floor_m, pit.rim_m])
        floor = np.outer(reach, along) - np.outer((0, pit.depth_m, pit.depth_m, 0), site.normal)
        points = np.vstack([points, base + pit.shift_m * along[0] * along + floor])
    local = pose.local(points)
    flat = local[:, :2]
    if section:
        seabed = seabed_in(site, pose)
        flat = flat - seabed.to_bed(pose.local(base)[:2])[1] * seabed.up
    else:
        flat = flat * (np.linalg.norm(local, axis=1) / np.linalg.norm(flat, axis=1))[:, None]
    own, level = (complex(*(way @ pose.axes)[:2]) for way in (up, site.normal))
    return Outline(unit, flat[:4], flat[4:] if pit else None, float(np.angle(own / level)), gain)
