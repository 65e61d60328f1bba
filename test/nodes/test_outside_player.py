"""The live nodes, fed by a publisher that is not ours."""

import math
import os
import signal
import time

import numpy as np
import pytest
from diagnostic_msgs.msg import DiagnosticArray
from rcl_interfaces.srv import DescribeParameters, ListParameters
from rclpy.qos import qos_profile_sensor_data
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import Image, PointCloud2
from tf2_msgs.msg import TFMessage

from aqua_sensing import msg
from aqua_sensing.core.context import FrameInfo
from aqua_sensing.core.frames import SonarFrame
from aqua_sensing.core.geometry import FanGeometry
from aqua_sensing.nodes.fish.outputs import POINT
from aqua_sensing.nodes.runtime import messages

FAN = FanGeometry(np.linspace(0.7, -0.7, 128), 0.0, 0.01, 200)
NODES = "preprocessing detection tracking display clutter fish_cloud"


def swimmer(number):
    """Ping `number` of a fish that swims away at 0.1 m/s, 0.4 m to starboard."""
    ranges, bearings = FAN.ranges_m[:, None], FAN.bearings_rad
    x, y = ranges * np.cos(bearings) - 1 - 0.01 * number, ranges * np.sin(bearings) + 0.4
    echo = np.random.default_rng(number).rayleigh(8, x.shape)
    echo += 180 * ((x / 0.075) ** 2 + (y / 0.02) ** 2 < 1)
    return SonarFrame(FrameInfo(100 + number / 10, FAN, sequence=number), echo.astype(np.uint8))


class Player:
    def __init__(self, peer, graph, qos):
        self.graph = graph
        self.tracks = peer.collect(msg.Tracks, "/a/provisional_tracks")
        self.reports = peer.collect(DiagnosticArray, "/diagnostics")
        self._frames = peer.create_publisher(msg.SonarFrame, "/a/frames", qos)
        self._clock = peer.create_publisher(Clock, "/clock", 1)
        graph.until(self._frames.get_subscription_count)

    def send(self, frame):
        header = messages.header(frame.info.time_s, "a/sonar_fan")
        self._clock.publish(Clock(clock=header.stamp))
        self._frames.publish(messages.sonar_frame(frame, header))

    def play(self, frame):
        """Send it until it is answered, since a best-effort message may be lost."""
        for _ in range(200):
            self.send(frame)
            for _ in range(200):
                if self.tracks and self.tracks[-1].info.time_s == frame.info.time_s:
                    return self.tracks[-1]
                time.sleep(0.005)
        pytest.fail(self.graph.output)

    def status(self, node):
        for report in reversed(self.reports):
            for status in report.status:
                if status.name == f"/a/{node}":
                    return {pair.key: pair.value for pair in status.values} | {"": status.message}
        return {}


@pytest.fixture
def graph(launch, layout, tmp_path):
    site = tmp_path / "site.yaml"
    site.write_text("stock: {length_m: 0.15}\nsonar: {tilt_deg: 30}")
    return launch(layout(NODES, use_sim_time="true", site=site), namespace="a", model="echo")


def test_a_looping_best_effort_player_gives_standard_types(graph, peer):
    pictures, clouds = peer.collect(Image, "/a/annotated"), peer.collect(PointCloud2, "/a/fish")
    transforms = peer.collect(TFMessage, "/tf_static", latched=True)
    player = Player(peer, graph, qos_profile_sensor_data)
    first_pass = [player.play(swimmer(number)) for number in range(50)]

    looped = player.play(swimmer(0))
    assert looped.info.segment == first_pass[-1].info.segment + 1
    assert not set(looped.ids) & set(first_pass[-1].ids)

    graph.until(lambda: pictures and transforms and len(clouds) >= 50)
    assert (pictures[0].encoding, pictures[0].header.frame_id) == ("bgr8", "a/sonar_fan")
    assert len(pictures[0].data) == pictures[0].height * pictures[0].width * 3
    cloud = next(each for each in clouds if each.header.stamp.sec == 103)
    (fish,) = np.frombuffer(cloud.data, POINT)
    assert (fish["x"], fish["y"]) == pytest.approx((1.3, -0.4), abs=0.04)

    # The fan's x axis, taken through the transform, points 30 degrees down.
    (mounting,) = transforms[0].transforms
    q = mounting.transform.rotation
    assert (mounting.header.frame_id, mounting.child_frame_id) == ("a/sonar_mount", "a/sonar_fan")
    ahead = (1 - 2 * (q.y**2 + q.z**2), 2 * (q.x * q.z - q.w * q.y))
    assert ahead == pytest.approx((math.sqrt(3) / 2, -0.5))

    names = peer.call(ListParameters, "/a/detection/list_parameters").result.names
    names = [name for name in names if "." in name or name == "site"]
    described = peer.call(DescribeParameters, "/a/detection/describe_parameters", names=names)
    assert "detection.min_score" in names
    assert all(each.description for each in described.descriptors)


def test_a_stalled_stage_counts_its_drops_and_silence_is_named(graph, peer):
    player = Player(peer, graph, 400)
    player.play(swimmer(0))
    pid = graph.pid_of("detection")
    os.kill(pid, signal.SIGSTOP)
    try:
        for number in range(1, 100):
            player.send(swimmer(number))
    finally:
        os.kill(pid, signal.SIGCONT)
    graph.until(lambda: player.tracks[-1].info.time_s == swimmer(99).info.time_s)

    graph.says("nothing on /a/frames for")
    graph.until(lambda: "peer is silent" in player.status("preprocessing").get("", ""))
    status = player.status("preprocessing")
    assert int(status["dropped"]) > 0
    assert int(status["frames"]) == len(player.tracks) >= 100 - int(status["dropped"])
    assert "too slow for its input" in graph.output


def test_a_second_graph_under_the_same_names_is_refused(launch, layout):
    file = layout("fish_cloud")
    graphs = [launch(file), launch(file)]
    refused = graphs[0].until(lambda: [each for each in graphs if each.popen.poll() is not None])[0]
    assert refused.ends() == 1
    assert "its own namespace:=" in refused.output
