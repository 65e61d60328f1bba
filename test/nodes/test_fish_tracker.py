"""fish_tracker on the topic of a driver that is not ours."""

import array
import contextlib
import math
import time
from pathlib import Path

import numpy as np
import pytest
from builtin_interfaces.msg import Time
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from geometry_msgs.msg import Vector3
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState
from marine_acoustic_msgs.msg import ProjectedSonarImage
from rcl_interfaces.msg import ParameterType
from rcl_interfaces.srv import DescribeParameters
from rclpy.qos import ReliabilityPolicy, qos_profile_sensor_data
from std_msgs.msg import Float64
from vision_msgs.msg import Detection3DArray
from visualization_msgs.msg import MarkerArray

from aqua_sensing import msg
from aqua_sensing.core.errors import AquaError
from aqua_sensing.launching.environment import LAUNCH_NAME
from aqua_sensing.nodes.runtime import messages
from aqua_sensing.nodes.runtime.misspellings import refuse_unknown_nodes

BEARINGS, RANGES_M = np.linspace(0.7, -0.7, 128), (np.arange(200) + 0.5) * 0.01
PARAMS = """
/**:
  ros__parameters:
    max_thrust: 3
    detection: {min_score: 0.3}
    qos_overrides: {/rov/annotated: {publisher: {reliability: best_effort}}}
/rov/fish_follower:
  ros__parameters:
    sonar_topic: /fls
"""


class Driver:
    """A fish swims away at 0.1 m/s, 0.4 m to starboard. The frame has z forward, y to starboard."""

    def __init__(self, peer, graph):
        self._graph, self._number = graph, 0
        self.found = peer.collect(Detection3DArray, "/rov/fish_detections")
        self.reports = peer.collect(DiagnosticArray, "/diagnostics")
        self._pings = peer.create_publisher(ProjectedSonarImage, "/fls", qos_profile_sensor_data)
        graph.until(self._pings.get_subscription_count)

    def send(self, blank=False):
        self._number += 1
        x = RANGES_M[:, None] * np.cos(BEARINGS) - 0.7 - 0.01 * (self._number % 100)
        y = RANGES_M[:, None] * np.sin(BEARINGS) + 0.4
        echo = np.random.default_rng(self._number).rayleigh(8, x.shape)
        echo += 180 * ((x / 0.075) ** 2 + (y / 0.02) ** 2 < 1)
        ping = ProjectedSonarImage(ranges=array.array("f", RANGES_M))
        seconds, tenths = divmod(self._number, 10)
        ping.header.stamp = Time(sec=1_800_000_000 + seconds, nanosec=tenths * 10**8 + 123)
        ping.header.frame_id = "fls_link"
        ping.beam_directions = [Vector3(y=-math.sin(b), z=math.cos(b)) for b in BEARINGS]
        ping.image.beam_count = len(BEARINGS)
        ping.image.data = messages.packed("B", echo * (not blank))
        self._pings.publish(ping)
        return ping.header.stamp

    def answer(self):
        stamp = self.send()
        self._graph.until(lambda: self.found and self.found[-1].header.stamp == stamp)
        return self.found[-1]

    def sends_until(self, node, says, **ping):
        def said():
            self.send(**ping)
            time.sleep(0.05)
            statuses = [each for report in self.reports[-4:] for each in report.status]
            return [each for each in statuses if each.name == node and says in each.message]

        return self._graph.until(said)[0]


def sockets_of(pid):
    """The local addresses of a process's UDP and TCP sockets, in /proc's hexadecimal."""
    links = set()
    for descriptor in Path(f"/proc/{pid}/fd").iterdir():
        with contextlib.suppress(OSError):
            links.add(str(descriptor.readlink()))
    tables = (Path(f"/proc/{pid}/net", name) for name in ("udp", "tcp", "udp6", "tcp6"))
    rows = [
        row.split() for table in tables if table.exists() for row in table.read_text().splitlines()
    ]
    return {row[1].split(":")[0] for row in rows if f"socket:[{row[9]}]" in links}


def test_a_sonar_topic_becomes_fish_that_an_engineer_can_tune_and_pause(launch, peer, tmp_path):
    (tmp_path / "params.yaml").write_text(PARAMS)
    (tmp_path / "site.yaml").write_text("stock: {length_m: 0.15}")
    markers = peer.collect(MarkerArray, "/rov/fish_markers")
    counts = peer.collect(msg.FishCount, "/rov/fish_count")
    given = {"site": "site.yaml", "params_file": "params.yaml", "namespace": "rov"}
    graph = launch("fish_tracker", sonar_topic="/fls", model="echo", **given)
    driver = Driver(peer, graph)
    graph.until(lambda: peer.count_publishers("/rov/fish_detections"))
    answers = [driver.answer() for _ in range(45)]

    (fish,) = answers[-1].detections
    at, turn = fish.bbox.center.position, fish.bbox.center.orientation
    assert answers[-1].header.frame_id == "fls_link"
    assert (at.x, at.y, at.z) == pytest.approx((0, 0.4, 1.15), abs=0.04)
    assert 2 * (turn.x * turn.z - turn.w * turn.y) > 0.9  # Its head points along z.
    assert fish.bbox.size.x == pytest.approx(0.15, abs=0.05)
    assert fish.id == answers[-10].detections[0].id
    start, end = graph.until(lambda: markers)[-1].markers[-1].points
    assert end.z - start.z == pytest.approx(0.1, abs=0.03)
    assert graph.until(lambda: [each for each in counts if each.in_view == 1 and not each.at_least])
    assert not peer.count_publishers("/tf_static")
    (pictures,) = graph.until(lambda: peer.get_publishers_info_by_topic("/rov/annotated"))
    assert pictures.qos_profile.reliability == ReliabilityPolicy.BEST_EFFORT
    for pid in graph.processes():
        assert sockets_of(pid) == {"0100007F"}

    name = "detection.min_score"
    (about,) = peer.call(
        DescribeParameters, "/rov/detection/describe_parameters", names=[name]
    ).descriptors
    assert (about.type, about.floating_point_range[0].to_value) == (
        ParameterType.PARAMETER_DOUBLE,
        1,
    )
    assert not peer.set_parameter("/rov/detection", "detection.model", "absent.onnx").successful
    assert peer.set_parameter("/rov/detection", name, 0.99999).successful
    assert not driver.answer().detections
    assert peer.set_parameter("/rov/detection", name, 0.3).successful
    assert peer.set_parameter("/rov/tracking", "tracking.max_gap_s", 1).successful
    assert peer.set_parameter("/rov/display", "annotated_hz", 1).successful
    (retracked,) = driver.answer().detections
    assert int(retracked.id) > int(fish.id)

    def change(**transition):
        service = "/rov/preprocessing/change_state"
        return peer.call(ChangeState, service, transition=Transition(**transition)).success

    assert not change(id=Transition.TRANSITION_CLEANUP)
    assert change(label="deactivate")
    answered = len(driver.found)
    driver.sends_until("/rov/preprocessing", "paused")
    assert len(driver.found) == answered
    assert all(change(label=label) for label in ("cleanup", "configure", "activate"))
    after_reset = [each.id for _ in range(15) for each in driver.answer().detections]
    assert after_reset and retracked.id not in after_reset

    answered = len(driver.found)
    status = driver.sends_until("/rov/preprocessing", "nothing is counted", blank=True)
    assert (status.level, len(driver.found)) == (DiagnosticStatus.ERROR, answered)
    assert graph.interrupt() == 130
    assert not (tmp_path / "results").exists()


@pytest.mark.parametrize(
    ("section", "parameter", "cause"),
    [
        ("/**", "detection.min_scor", "did you mean detection.min_score?"),
        ("/**/tracking", "detection.min_score", "not a parameter of tracking"),
    ],
)
def test_a_parameter_that_would_be_ignored_is_refused(
    launch, layout, tmp_path, section, parameter, cause
):
    (tmp_path / "params.yaml").write_text(f"{section}:\n  ros__parameters:\n    {parameter}: 0.5\n")
    graph = launch(layout("tracking clutter"), params_file="params.yaml")
    assert graph.ends() == 1
    assert cause in graph.output


@pytest.mark.parametrize(
    "section",
    [
        "fish_tracker: {ros__parameters: {sonar_topic: /fls}}",
        "/rov/detecton: {ros__parameters: {detection.min_score: 0.5}}",
    ],
)
def test_our_parameters_for_a_node_that_we_lack_are_refused(monkeypatch, tmp_path, section):
    monkeypatch.setenv(LAUNCH_NAME, "fish_tracker")
    (tmp_path / "params.yaml").write_text(section)
    with pytest.raises(AquaError, match="we have no node"):
        refuse_unknown_nodes(tmp_path / "params.yaml", ["detection"])


def test_a_topic_of_the_wrong_type_is_named_with_both_types(launch, layout, peer):
    peer.create_publisher(Float64, "detections", 1)
    reports = peer.collect(DiagnosticArray, "/diagnostics")
    graph = launch(layout("tracking"))
    graph.says("carries std_msgs/msg/Float64, but tracking needs aqua_sensing/msg/Detections")
    graph.until(lambda: reports and reports[-1].status[0].level == DiagnosticStatus.ERROR)
