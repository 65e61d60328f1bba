"""The example boat, with its own driver, tf tree, namespaces, parameters and launch file."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest
from std_srvs.srv import Trigger
from vision_msgs.msg import Detection3DArray
from visualization_msgs.msg import MarkerArray

import aqua_sensing
from aqua_sensing import msg

VEHICLE = Path(__file__).parents[2] / "examples/vehicle/vehicle.launch.xml"


def rows(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def test_fish_tracker_and_reef_survey_run_side_by_side(launch, peer, tmp_path):
    fish = peer.collect(Detection3DArray, "/boat/fish/fish_detections")
    density = peer.collect(MarkerArray, "/boat/fish/fish_density")
    reefs = peer.collect(msg.ReefInventory, "/boat/reef/reef/inventory", latched=True)
    posed = peer.collect(msg.SonarFrame, "/boat/reef/reef/frames")
    graph = launch(VEHICLE, results="out")
    graph.until(lambda: density and len(fish) > 80 and reefs and reefs[-1].units)

    # The boat makes 0.8 m/s along x, and over the ground the fish swim every way.
    assert {each.header.frame_id for each in fish} == {"odom"}
    paths = {}
    for each in fish:
        time_s = each.header.stamp.sec + each.header.stamp.nanosec / 1e9
        for one in each.detections:
            at = one.bbox.center.position
            paths.setdefault(one.id, []).append((time_s, at.x, at.z))
    long_paths = [np.array(path) for path in paths.values() if len(path) >= 8]
    speeds = [(path[-1, 1] - path[0, 1]) / (path[-1, 0] - path[0, 0]) for path in long_paths]
    assert len(speeds) > 5 and abs(np.median(speeds)) < 0.35
    assert all(-2 < path[:, 2].mean() < -0.8 for path in long_paths)
    assert posed[-1].header.frame_id == "down_link"
    assert {each.node_name for each in peer.get_publishers_info_by_topic("/tf_static")} == {
        "driver"
    }

    # The reef survey ends with its report, and the rest of the boat carries on.
    assert peer.call(Trigger, "/boat/reef/survey/stop").success
    graph.until(lambda: not any("reef_detection" in words for words in graph.processes().values()))
    answered = len(fish)
    graph.until(lambda: len(fish) > answered + 5)
    assert graph.interrupt() == 130
    assert "incompatible" not in graph.output and "boat.urdf is no detector" in graph.output

    reef = json.loads((tmp_path / "out/reef/summary.json").read_text())
    assert "base_link to down_link" in reef["navigation"]["mounting"]
    assert all(
        float(unit["depth_m"]) == pytest.approx(12, abs=1)
        for unit in rows(tmp_path / "out/reef/reefs.csv")
    )

    # The simulated beam holds about 0.35 fish to a square metre.
    live = json.loads((tmp_path / "out/fish/summary.json").read_text())["transect"]
    stored = aqua_sensing.count(tmp_path / "out/fish/bag", tmp_path / "again")["transect"]
    for transect in (live, stored):
        assert transect["georeferenced"] and 0.15 < transect["fish_per_m2"] < 0.6
    for cell in rows(tmp_path / "out/fish/transect.csv"):
        assert (float(cell["latitude"]), float(cell["longitude"])) == pytest.approx(
            (39, 122.5), abs=0.002
        )
