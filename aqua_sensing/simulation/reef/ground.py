"""The seabed that one ping meets, as scatterers."""

from __future__ import annotations

import math

import numpy as np

from aqua_sensing.core.arrays import Floats
from aqua_sensing.core.geometry import FanGeometry
from aqua_sensing.reef.types import Seabed
from aqua_sensing.simulation.reef.bodies import Cloud, Random, make_cloud
from aqua_sensing.simulation.reef.outlines import PingTruth
from aqua_sensing.simulation.reef.site import ReefSite
from aqua_sensing.simulation.reef.voyage import SonarPose

SEABED_STEP_M = 0.06
SEABED_ROWS = 20
REACH_SIGMAS = 2.4


def _stations(fan: FanGeometry, seabed: Seabed) -> Floats:
    """Distances along the seabed that cover the fan."""
    reach_m = math.sqrt(max((1.1 * fan.far_m) ** 2 - seabed.distance_m**2, 1))
    angles = np.clip(fan.bearings_rad[[-1, 0]] - seabed.bearing_rad, -1.5, 1.5)
    first, last = np.sort(np.clip(seabed.distance_m * np.tan(angles), -reach_m, reach_m))
    step_m = max(SEABED_STEP_M, (last - first) / 1500)
    return np.arange(first - 1, last + 1, step_m, dtype=np.float32)


def seabed_strip(
    site: ReefSite,
    fan: FanGeometry,
    sigma: float,
    truth: PingTruth,
    pose: SonarPose,
    random: Random,
) -> Cloud:
    """In the site's axes, as wide as a beam whose standard deviation is `sigma` radians."""
    seabed, units = truth.seabed, [each.unit for each in truth.outlines]
    stations = _stations(fan, seabed)
    step_m = stations[1] - stations[0]
    line = seabed.to_sonar(np.column_stack([stations, 0 * stations]))
    width_m = np.hypot(stations, seabed.distance_m) * 2 * REACH_SIGMAS * sigma
    shares = (np.arange(SEABED_ROWS) + random.random(SEABED_ROWS)) / SEABED_ROWS - 0.5
    middle = line @ pose.axes[:, :2].T + pose.position
    across, along = pose.axes[:2, 2], pose.axes[:2, :2] @ seabed.along
    x, y = (
        (middle[:, axis] + shares[:, None] * width_m * across[axis]).astype(np.float32)
        + random.random((SEABED_ROWS, 1), np.float32) * np.float32(step_m * along[axis])
        for axis in (0, 1)
    )
    z, strength = site.surface(x, y, units)
    slope = np.gradient(z, step_m, axis=1)
    normals = np.stack([-slope * along[0], -slope * along[1], np.ones_like(z)], axis=-1)
    normals /= np.sqrt(1 + slope**2)[..., None]
    z = z - min(site.scene.look.penetration_m, 0.4) * random.standard_exponential(
        z.shape, np.float32
    )
    strength = strength * (width_m * step_m / SEABED_ROWS)
    return make_cloud(np.stack([x, y, z], axis=-1), normals, strength, 0.0)


def seabed_section(
    site: ReefSite, fan: FanGeometry, truth: PingTruth, pose: SonarPose, random: Random
) -> Cloud:
    """In the sonar's plane, through the middle of every pit."""
    seabed, depth_m = truth.seabed, site.scene.look.penetration_m
    stations = _stations(fan, seabed)
    step_m = stations[1] - stations[0]
    line = seabed.to_sonar(np.column_stack([stations, 0 * stations]))
    x, y, _ = (line @ pose.axes[:, :2].T + pose.position).astype(np.float32).T[:, None]
    z, strength = site.surface(x, y, [])
    scour = np.zeros_like(stations)
    for each in truth.outlines:
        if each.pit is not None and each.unit.pit:
            away = stations - seabed.to_bed(each.pit)[:, 0].mean()
            middle = each.unit.along_m + each.unit.pit.shift_m
            own = site.scour(away + middle, 0 * away + each.unit.across_m, [each.unit])
            scour = np.maximum(scour, own)
    height = (z - site.level(x, y))[0] - scour
    slope = np.gradient(height, step_m)
    rows = int(np.clip(depth_m * 40, 4, 50))
    shares = (np.arange(rows)[:, None] + random.random((rows, len(stations)))) / rows
    spread = random.random(shares.shape) * step_m
    below = depth_m * np.log(1 - 0.97 * shares)
    flat = seabed.to_sonar(np.stack([stations + spread, height + below], axis=-1))
    normals = (seabed.up - slope[:, None] * seabed.along) / np.hypot(1, slope)[:, None]
    # A deep band is fainter than a thin line, but not in proportion.
    strength = strength * step_m / rows * max(depth_m / 0.35, 1) ** 0.7
    return make_cloud(flat, normals, strength, 0.0)
