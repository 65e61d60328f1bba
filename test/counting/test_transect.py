import csv
import json
import math

import numpy as np
import pytest

from aqua_sensing.core.context import FrameInfo
from aqua_sensing.core.detections import Boxes, Crowding
from aqua_sensing.core.frames import SonarFrame
from aqua_sensing.core.geometry import FanGeometry
from aqua_sensing.core.tracks import Tracks, Verdict
from aqua_sensing.counting.transect.density import Transect
from aqua_sensing.counting.transect.motion import VehicleMotion
from aqua_sensing.counting.transect.report import transect_notes, write_transect
from aqua_sensing.navigation.local_frame import LocalFrame
from aqua_sensing.navigation.navigator import Navigator
from aqua_sensing.navigation.readings import Reading, direction
from aqua_sensing.report.folder import ResultsFolder
from aqua_sensing.settings.site import Site

FAN = FanGeometry(np.linspace(0.7, -0.7, 64), 0.0, 0.1, 80)
ORIGIN = LocalFrame(39.0, 122.5)
LEVEL, UPRIGHT = (0, 0, 0, 1), (math.sqrt(0.5), 0, 0, math.sqrt(0.5))
# Two fish to a square metre on the port side of a line along x, and none to starboard.
FISH = np.random.default_rng(0).uniform((0, 0), (60, 10), (1200, 2))


def edge(parent, child, time_s, x_m=0.0, y_m=0.0, turn=LEVEL, kind="transform"):
    return Reading(kind, time_s, (x_m, y_m, 0.0, *turn), "tf", 0, child, parent)


def vehicle(*readings, turn=LEVEL):
    navigator = Navigator(Site(), "fls", level_fan=True)
    navigator.add([edge("base_link", "fls", 0, 1.0, turn=turn, kind="mounting"), *readings])
    return VehicleMotion(navigator)


def survey(motion, along_m):
    transect = Transect(motion)
    for tenth, x_m in enumerate(along_m):
        seen = FISH - (x_m + 1, 0)
        (ids,) = np.nonzero(FAN.contains(*seen.T))
        ones = np.ones(len(ids), np.float32)
        boxes = Boxes(np.column_stack([seen[ids], 0.3 * ones, 0.1 * ones, 0 * ones]), ones)
        rows = np.zeros((len(ids), 2)), ones > 0, np.full(len(ids), Verdict.FISH)
        transect.add(Tracks(FrameInfo(tenth / 10, FAN), boxes, ids, *rows))
    return transect


def odometry(along_m):
    return [edge("odom", "base_link", tenth / 10, x_m) for tenth, x_m in enumerate(along_m)]


def test_a_ping_after_the_latest_odometry_carries_its_motion_on_but_not_for_long():
    motion = vehicle(*odometry(np.arange(11) * 0.15), edge("map", "odom", 0.0, y_m=7))
    poses = [
        motion.place(SonarFrame(FrameInfo(time_s, FAN), np.zeros((80, 64)))).info.placement.pose
        for time_s in (0.55, 1.3, 2.0)
    ]
    assert [(pose.x_m, pose.y_m) for pose in poses[:2]] == [
        pytest.approx((1.825, 0)),
        pytest.approx((2.95, 0)),
    ]
    assert poses[2] is None
    assert motion.fan_in("map", 1.3)[:2, 3] == pytest.approx((2.95, 7))
    assert motion.fan_in("elsewhere", 0.5) is None


@pytest.mark.parametrize("hover_pings", [0, 600])
def test_density_lies_where_the_fish_are_however_long_the_vehicle_hovers(tmp_path, hover_pings):
    along_m = np.sort(np.concatenate([np.arange(400) * 0.1, np.full(hover_pings, 20.0)]))
    # The vehicle heads north, which only the fixes tell.
    places = (ORIGIN.to_degrees(0, x_m) for x_m in along_m[::5])
    fixes = [
        Reading("fix", half / 2, (lat, *direction(lon))) for half, (lat, lon) in enumerate(places)
    ]
    transect = survey(vehicle(*odometry(along_m), *fixes), along_m)
    with ResultsFolder(tmp_path) as folder:
        entry = write_transect(transect, folder)

    assert entry["fish_per_m2"] == pytest.approx(1, rel=0.1)
    assert entry["distance_m"] == pytest.approx(40, abs=1.5)
    assert not transect_notes(transect)
    for cell in csv.DictReader((tmp_path / "transect.csv").read_text().splitlines()):
        east, north = ORIGIN.to_metres(float(cell["latitude"]), float(cell["longitude"]))
        assert (north, -east) == pytest.approx((float(cell["x_m"]), float(cell["y_m"])), abs=0.2)
        assert east < 0 or float(cell["fish_per_m2"]) == 0
    squares = json.loads((tmp_path / "transect.geojson").read_text())["features"]
    assert len(squares) * entry["cell_m"] ** 2 == entry["area_m2"]


def test_a_school_too_dense_for_single_fish_is_not_a_density_of_zero():
    transect = Transect(vehicle(*odometry(np.zeros(10))))
    none, school = np.zeros(0, int), Crowding(unresolved_m2=3, hidden_fish=200)
    rows = Boxes(np.zeros((0, 5)), none), none, np.zeros((0, 2)), none > 0, none
    for tenth in range(9):
        transect.add(Tracks(FrameInfo(tenth / 10, FAN), *rows, crowding=school))
    assert {transect.cells[key].at_least for key in transect.densities()} == {True}


def test_an_upright_fan_gives_no_density(tmp_path):
    along_m = np.arange(50) * 0.1
    transect = survey(vehicle(*odometry(along_m), turn=UPRIGHT), along_m)
    with ResultsFolder(tmp_path) as folder:
        entry = write_transect(transect, folder)
    assert (entry["fish_per_m2"], entry["georeferenced"]) == (None, False)
    assert "too steep" in transect_notes(transect)[0]
