import numpy as np
import pytest
from builtin_interfaces.msg import Duration
from geometry_msgs.msg import Point, Pose, Quaternion, Vector3
from rclpy.serialization import deserialize_message
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker, MarkerArray

from aqua_sensing.nodes.fish import school_messages
from aqua_sensing.nodes.runtime.messages import header

# Names and numbers of every length, since each shifts the padding that follows it.
FRAMES = ["étang_nord"[:length] for length in range(9)]
IDS = 10 ** np.arange(9)
# Whole numbers survive every rounding.
NUMBERS = np.random.default_rng(0).integers(1, 99, (len(IDS), 14)) * 20.0


def xyz(kind, values):
    return kind(**dict(zip("xyzw", values.tolist(), strict=False)))


def pose(row):
    return Pose(position=xyz(Point, row[:3]), orientation=xyz(Quaternion, row[3:7]))


@pytest.mark.parametrize("fish", [0, len(IDS)])
def test_ros_reads_the_detections(fish):
    vision = pytest.importorskip("vision_msgs.msg")
    ids, rows = IDS[:fish], NUMBERS[:fish]
    for head in (header(12.5, frame) for frame in FRAMES):
        expected = vision.Detection3DArray(header=head)
        for number, row in zip(ids, rows, strict=True):
            result = vision.ObjectHypothesisWithPose()
            result.hypothesis.class_id, result.hypothesis.score = "fish", float(row[13])
            result.pose.pose = pose(row)
            box = vision.BoundingBox3D(center=pose(row), size=xyz(Vector3, row[7:10]))
            expected.detections.append(
                vision.Detection3D(header=head, results=[result], bbox=box, id=str(number))
            )
        data = school_messages.detections(head, ids, rows[:, 13], rows[:, :7], rows[:, 7:10])
        assert deserialize_message(data, vision.Detection3DArray) == expected


@pytest.mark.parametrize("fish", [0, len(IDS)])
def test_ros_reads_the_markers(fish):
    ids, rows = IDS[:fish], NUMBERS[:fish]
    for head in (header(12.5, frame) for frame in FRAMES):
        data = school_messages.markers(head, ids, rows[:, :7], rows[:, 7:10], rows[:, 10:13])
        clear, *shown = deserialize_message(data, MarkerArray).markers
        assert clear == Marker(header=head, action=Marker.DELETEALL)
        for number, row, body, arrow in zip(ids, rows, shown[::2], shown[1::2], strict=True):
            for marker, red in ((body, 1), (arrow, 0.3)):
                assert (marker.color.r, marker.color.a) == pytest.approx((red, 1))
                marker.color = ColorRGBA()
            common = {"header": head, "id": int(number), "lifetime": Duration(sec=1)}
            size = xyz(Vector3, row[7:10])
            assert body == Marker(
                ns="fish", type=Marker.SPHERE, pose=pose(row), scale=size, **common
            )
            ends = [xyz(Point, row[:3]), xyz(Point, row[:3] + row[10:13])]
            shaft = Vector3(x=size.x / 10, y=size.x / 4)
            assert arrow == Marker(
                ns="velocity", type=Marker.ARROW, points=ends, scale=shaft, **common
            )
