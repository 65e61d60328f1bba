import csv
import json
import os
import signal
from itertools import islice

import cv2
import pytest
from diagnostic_msgs.msg import DiagnosticArray
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import CompressedImage, Image
from vision_msgs.msg import Detection2DArray

import aqua_sensing
from aqua_sensing import msg
from aqua_sensing.nodes.runtime import messages
from aqua_sensing.report.video import VideoWriter
from aqua_sensing.simulation.pond_camera import pond_pictures


def pond():
    return pond_pictures(size=(216, 384), fps=10)


def test_a_file_gives_the_commands_results_and_a_message_for_each_frame(launch, peer, tmp_path):
    video = tmp_path / "north pond.mp4"
    writer = VideoWriter(video)
    for number, picture in enumerate(islice(pond(), 12)):
        writer.add(picture // (20 if number > 9 else 1), number / 10)
    writer.close()
    heard = peer.collect(msg.CameraFish, "cameras/fish")
    graph = launch("camera_monitor", input=video, out="graph", wait_for="peer")
    aqua_sensing.camera(video, tmp_path / "command")
    assert graph.ends() == 0
    assert "MaxN 3" in graph.output
    for name in ("tracks.csv", "per_frame.csv", "health.csv"):
        assert (tmp_path / "graph" / name).read_text() == (tmp_path / "command" / name).read_text()
    assert [one.count for one in heard] == [3] * 10 + [msg.CameraFish.UNKNOWN] * 2
    assert (heard[-1].state.camera, heard[-1].state.health) == ("north pond", msg.CameraState.DARK)


def test_image_topics_are_watched_and_kill_leaves_whole_results(launch, peer, tmp_path):
    raw = peer.create_publisher(Image, "/north/image", qos_profile_sensor_data)
    packed = peer.create_publisher(CompressedImage, "/south/jpeg", 5)
    pictures = pond()

    def publish():
        picture = next(pictures)
        raw.publish(messages.image(picture, messages.header(0, "north_optical")))
        jpeg = cv2.imencode(".jpg", picture // 20)[1]
        packed.publish(CompressedImage(format="jpeg", data=messages.packed("B", jpeg)))

    peer.create_timer(0.1, publish)
    heard = peer.collect(msg.CameraFish, "cameras/fish")
    drawn = peer.collect(Image, "cameras/north/annotated")
    reports = peer.collect(DiagnosticArray, "/diagnostics")
    sources = "north=/north/image south=/south/jpeg"
    boxes = peer.collect(Detection2DArray, "cameras/north/detections")
    blind = peer.collect(Detection2DArray, "cameras/south/detections")
    graph = launch("camera_monitor", input=sources, out="out", set="tracking.lag_s=0", record=True)
    graph.until(lambda: drawn and any(one.count == 3 for one in heard))
    graph.until(lambda: any(one.status[0].message == "south is dark" for one in reports))
    graph.until((tmp_path / "out/report.html").exists)
    found = graph.until(lambda: [one for one in boxes if len(one.detections) == 3])[0]
    assert found.header.frame_id == "north_optical" and not blind
    assert len({one.id for one in found.detections}) == 3
    assert all(one.bbox.size_x > 0 < one.bbox.center.position.x < 384 for one in found.detections)
    assert peer.set_parameter("camera_monitor", "detection.min_score", 0.99999).successful
    graph.until(lambda: not boxes[-1].detections)
    pause = Transition(label="deactivate")
    assert peer.call(ChangeState, "camera_monitor/change_state", transition=pause).success
    graph.until(lambda: heard[-1].state.health == msg.CameraState.OFFLINE)
    os.kill(graph.pid_of("camera_monitor"), signal.SIGKILL)
    assert graph.ends() == 1

    assert json.loads((tmp_path / "out/summary.json").read_text())["running"]
    text = (tmp_path / "out/per_frame.csv").read_text()
    rows = list(csv.DictReader(text.splitlines()))
    assert text.endswith("\n") and len(rows) >= len(heard)
    assert {row["in_view"] for row in rows if row["camera"] == "south"} == {""}
    again = aqua_sensing.camera(
        tmp_path / "out/bag", tmp_path / "again", topic="/cameras/north/image/compressed"
    )
    assert again["frames"] >= len(boxes) - 20 and again["usable_frames"]


def test_simulated_trays_give_shrimp_in_millimetres_until_ctrl_c(launch, peer, tmp_path):
    heard = peer.collect(msg.ShrimpView, "cameras/shrimp")
    graph = launch("shrimp_monitor", sim="true", out="out")

    def measured():
        return [animal for view in heard for animal in view.animals if animal.length_mm > 0]

    animal = graph.until(measured)[0]
    assert animal.length_mm == pytest.approx(80, rel=0.4)
    graph.until(lambda: len({view.state.camera for view in heard}) == 2)
    graph.interrupt()
    assert not json.loads((tmp_path / "out/summary.json").read_text())["running"]
    assert "Report:" in graph.output
