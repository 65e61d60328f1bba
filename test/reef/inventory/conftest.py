"""Surveys without pixels: the simulator's truth, with a detector's errors, and its real NMEA."""

import math
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment

from aqua_sensing.core.context import FrameInfo, Placement
from aqua_sensing.core.settings import load
from aqua_sensing.navigation.navigator import Navigator
from aqua_sensing.navigation.nmea_log import NmeaStream
from aqua_sensing.reef.inventory import Inventory
from aqua_sensing.reef.settings import ReefSettings
from aqua_sensing.reef.types import ReefPing, Seabed, Sighting
from aqua_sensing.simulation.reef.outlines import seabed_in
from aqua_sensing.simulation.reef.scene import ReefScene
from aqua_sensing.simulation.reef.survey import ReefSurvey


def _sightings(survey, bodies, pose, bed, random, found, false):
    fan, head = survey.renderer.fan, survey.scene.sonar
    centres, ups, sizes, heights = bodies
    local, leans = pose.local(centres), ups @ pose.axes
    ranges = np.linalg.norm(local, axis=1)
    flat = local[:, :2] * (ranges / np.hypot(*local[:, :2].T))[:, None]
    in_beam = np.abs(local[:, 2]) < ranges * math.sin(math.radians(head.aperture_deg / 2)) + 0.3
    shown = in_beam & fan.contains(*flat.T) & (ranges < 32) & (random.random(len(flat)) < found)
    rows = [
        (
            flat[at],
            sizes[at],
            heights[at],
            math.atan2(-leans[at, :2] @ bed.along, leans[at, :2] @ bed.up),
        )
        for at in np.flatnonzero(shown)
    ]
    for _ in range(random.poisson(false)):
        along = math.copysign(random.uniform(3, 25), bed.along[0])
        rows.append((bed.to_sonar(np.array([along, 1.0])), 2.0, 2.0, random.normal(0, 0.3)))
    for centre, size, height, tilt in rows:
        x, y = centre + random.normal(0, 0.15, 2)
        size, height, tilt = np.array([size, height, tilt]) + random.normal(0, [0.15, 0.1, 0.04])
        yield Sighting("reef", 0.8, np.zeros((4, 2)), x, y, size, height, tilt, 0.04, 0.0)


def sail(seed, *changes, site=None, heard=lambda time_s: True, found=0.85, false=0.1, told=None):
    """`told` gives the sentences at a time from the voyage's own, for a faulty instrument."""
    survey = ReefSurvey(load(ReefScene, None, list(changes)), seed)
    reef, voyage, random = survey.reef, survey.voyage, np.random.default_rng(seed)
    site = site or survey.site
    navigator, stream = Navigator(site), NmeaStream()
    ups = np.array([reef.axes(unit)[:, 2] for unit in reef.units]).reshape(-1, 3)
    sizes = np.array([unit.size_m for unit in reef.units])
    heights = np.array([unit.height_m for unit in reef.units]) + ups[:, 2] * sizes / 2
    bodies = np.array(list(map(reef.centre, reef.units))).reshape(-1, 3), ups, sizes, heights
    inventory = Inventory(ReefSettings(), site)
    for line in voyage.lines:
        for time_s in filter(heard, np.arange(line.start_s - 6, line.end_s + 6, 0.5)):
            gga, *_, pashr = told(voyage.sentences, time_s) if told else voyage.sentences(time_s)
            navigator.add(stream.readings(gga + pashr, time_s))
        for time_s in survey.times_s(line).tolist():
            pose = voyage.sonar_pose(time_s)
            bed = seabed_in(reef, pose)
            units = tuple(_sightings(survey, bodies, pose, bed, random, found, false))
            fitted = Seabed(bed.distance_m, bed.bearing_rad + random.normal(0, 0.003))
            placement = Placement(pose=navigator.pose_at(time_s))
            info = FrameInfo(time_s, survey.renderer.fan, placement=placement)
            inventory.add(ReefPing(info, fitted, units))
    inventory.follower.close()
    units = inventory.units(navigator.origin, fit_tilt=navigator.mounting.tilt_is_assumed)
    result = SimpleNamespace(survey=survey, units=units, inventory=inventory, navigator=navigator)
    result.truth, result.pairs = survey.truth(), []
    located, reefs = [unit for unit in units if unit.located], result.truth["reefs"]
    if located and reefs:
        true = np.array([navigator.origin.to_metres(r["latitude"], r["longitude"]) for r in reefs])
        apart = np.linalg.norm(true[:, None] - [(u.east_m, u.north_m) for u in located], axis=2)
        result.pairs = [
            (reefs[row], located[column], apart[row, column])
            for row, column in zip(*linear_sum_assignment(np.minimum(apart, 4) ** 2), strict=True)
            if apart[row, column] < 4
        ]
    return result


@pytest.fixture(scope="session", name="sail")
def sail_fixture():
    return sail
