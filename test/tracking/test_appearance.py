import cv2
import numpy as np
import pytest

from aqua_sensing.core.errors import FileError
from aqua_sensing.detection.appearance import Appearance
from aqua_sensing.tracking.settings import TrackingSettings

FISH = [(40, 30, 40, 12, 0), (120, 60, 40, 12, 1.0), (60, 90, 40, 12, 0)]


@pytest.fixture
def picture():
    """Two red fish at different angles, and a blue one."""
    canvas = np.full((120, 160, 3), 90, np.uint8)
    for (u, v, length, width, angle), blue in zip(FISH, (0, 0, 255), strict=True):
        corners = cv2.boxPoints(((u, v), (length, width), np.degrees(angle)))
        cv2.fillConvexPoly(canvas, corners.round().astype(np.int32), (blue, 0, 255 - blue))
    return canvas


@pytest.mark.parametrize("channels", [slice(None), 2])
def test_the_histogram_tells_fish_apart_whatever_their_angle(picture, boxes, channels):
    picture = np.ascontiguousarray(picture[..., channels])
    looks = Appearance(TrackingSettings()).describe(picture, boxes(FISH)).appearance
    assert looks[0] @ looks[1] > 0.95 and looks[0] @ looks[2] < 0.4


@pytest.mark.parametrize("batch", ["N", 2])
def test_a_network_replaces_the_histogram(picture, boxes, tmp_path, batch):
    onnx = pytest.importorskip("onnx")
    crops = onnx.helper.make_tensor_value_info("crops", onnx.TensorProto.FLOAT, [batch, 3, 16, 32])
    means = onnx.helper.make_tensor_value_info("means", onnx.TensorProto.FLOAT, None)
    pool = onnx.helper.make_node("GlobalAveragePool", ["crops"], ["means"])
    graph = onnx.helper.make_graph([pool], "mean colour", [crops], [means])
    opset = [onnx.helper.make_opsetid("", 13)]
    onnx.save(onnx.helper.make_model(graph, opset_imports=opset, ir_version=8), tmp_path / "a.onnx")
    appearance = Appearance(TrackingSettings(embedding=tmp_path / "a.onnx"))
    assert appearance.wanted
    assert appearance.describe(picture, boxes(FISH)).appearance.argmax(axis=1).tolist() == [0, 0, 2]


def test_a_missing_network_is_an_error(tmp_path):
    with pytest.raises(FileError, match="no such file"):
        Appearance(TrackingSettings(embedding=tmp_path / "a.onnx"))
