"""The runtime on graphs with fixed outputs. test/training compares it with Ultralytics."""

import json

import cv2
import numpy as np
import onnx
import pytest
from onnx import helper

from aqua_sensing.cli import main
from aqua_sensing.core.detections import Boxes
from aqua_sensing.core.errors import AquaError
from aqua_sensing.detection.model_card import CARD_KEY, ModelCard
from aqua_sensing.detection.runtime import Model
from aqua_sensing.detection.suppression import gaussian_overlap, suppress

WIDE = np.zeros((64, 128), np.uint8)
"""Fits a 64 x 64 input at half size, under 16 rows of padding."""


@pytest.fixture
def model_file(tmp_path):
    def make(output, metadata=None, **card):
        if metadata is None:
            metadata = ModelCard(**{"task": "detect", "classes": ["fish"]} | card).metadata()
        constant = onnx.numpy_helper.from_array(np.float32(output)[None])
        graph = helper.make_graph(
            [helper.make_node("Constant", [], ["out"], value=constant)],
            "fixed",
            [helper.make_tensor_value_info("in", onnx.TensorProto.FLOAT, [1, 3, 64, 64])],
            [helper.make_tensor_value_info("out", onnx.TensorProto.FLOAT, None)],
        )
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
        helper.set_model_props(model, metadata)
        onnx.save(model, tmp_path / "model.onnx")
        return tmp_path / "model.onnx"

    return make


def test_boxes_are_suppressed_within_a_class_and_placed_in_the_picture(model_file):
    anchors = [
        (20, 30, 10, 8, 0.8, 0.0),
        (20.5, 30, 10, 8, 0.9, 0.0),
        (20, 30, 10, 8, 0.0, 0.5),
        (62, 30, 10, 8, 0.3, 0.0),
        (40, 30, 10, 8, 0.2, 0.0),
    ]
    boxes = Model(model_file(np.transpose(anchors), classes=["carp", "pike"])).detect(WIDE)
    assert boxes.xylwa.tolist() == [[41, 28, 20, 16, 0], [40, 28, 20, 16, 0], [121, 28, 14, 16, 0]]
    assert boxes.classes.tolist() == [0, 1, 0]


def test_oriented_boxes_come_long_side_first(model_file):
    boxes = Model(model_file(np.transpose([(20, 30, 4, 10, 0.9, 0.5)]), task="obb")).detect(WIDE)
    np.testing.assert_allclose(boxes.xylwa, [[40, 28, 20, 8, 0.5 - np.pi / 2]], rtol=1e-6)


def test_keypoints_without_a_confidence_get_one(model_file):
    output = np.transpose([(20, 30, 4, 10, 0.9, 18, 26, 22, 34)])
    model = Model(model_file(output, task="pose", keypoints=["head", "tail"]))
    assert model.detect(WIDE).keypoints.tolist() == [[[36, 20, 1], [44, 36, 1]]]
    assert model.detect(WIDE, 0.95).keypoints.shape == (0, 2, 3)


def test_a_network_that_runs_out_of_detections_is_reported(model_file, caplog):
    boxes = Model(model_file([(10, 20, 20, 30, 0.9, 0)] * 3)).detect(WIDE)
    assert boxes.xylwa.tolist() == [[30, 18, 20, 20, 0]] * 3
    assert "counts are too low" in caplog.text


def test_oriented_suppression_skips_no_pair_that_overlaps():
    random = np.random.default_rng(0)
    xylwa = random.uniform((0, 0, 2, 1, -2), (300, 300, 40, 12, 2), (700, 5))
    boxes = Boxes(xylwa, np.linspace(1, 0.3, 700))
    overlaps = np.tril(gaussian_overlap(xylwa[:, None], xylwa[None]), -1)
    for limit in (0.1, 0.7):
        expected = boxes.scores[overlaps.max(axis=1) <= limit]
        np.testing.assert_array_equal(suppress(boxes, limit, oriented=True).scores, expected)
        assert len(expected) < 700


@pytest.mark.parametrize(
    ("needs", "reason"),
    [
        ({"sensor": "sonar"}, "trained on camera pictures"),
        ({"tasks": ("obb",)}, "gives keypoints, and the job needs oriented boxes"),
        ({"keypoints": 4}, "gives 1 keypoints"),
    ],
)
def test_a_model_that_does_not_fit_is_refused_with_the_reason(model_file, needs, reason):
    model = Model(model_file([[0]], task="pose", keypoints=["eye"], sensor="camera"))
    with pytest.raises(AquaError, match=f"does not fit aqua reef: .*{reason}"):
        model.require("aqua reef", **needs)


@pytest.mark.parametrize(
    ("metadata", "cause"),
    [
        ({}, "does not state its task"),
        ({"task": "segment", "names": "{0: 'fish'}"}, "is a 'segment' model"),
        ({"task": "detect", "names": "{0: "}, "damaged metadata"),
        ({CARD_KEY: '{"format_version": 2}'}, "later release"),
        ({CARD_KEY: '{"task": "obb", "classes": ["fish"]}'}, "not a YOLO layout"),
    ],
)
def test_a_foreign_file_is_named(model_file, metadata, cause):
    with pytest.raises(AquaError, match=rf"model\.onnx: .*{cause}"):
        Model(model_file([[0]], metadata)).detect(WIDE)


def test_a_missing_or_broken_file_is_an_error_and_not_a_download(tmp_path):
    with pytest.raises(AquaError, match=r"no model file 'yolo11n\.pt'"):
        Model("yolo11n.pt")
    (tmp_path / "cut.onnx").write_bytes(b"\x08\x08\x12\x7fpart")
    with pytest.raises(AquaError, match=r"cut\.onnx: is not an ONNX model"):
        Model(tmp_path / "cut.onnx")


@pytest.mark.parametrize(("name", "notes"), [("Fish", 0), ("pike", 1)])
def test_evaluate_scores_it_on_the_held_out_split(model_file, tmp_path, capsys, name, notes):
    model = model_file(np.transpose([(32, 32, 16, 16, 0.9), (10, 30, 6, 6, 0.5)]))
    hit, miss = "0 .5 .5 .25 .5\n", "0 .9 .5 .1 .1\n"
    for stem, text in {"train/a_1": miss, "val/b_1": hit, "val/b_2": hit + miss}.items():
        (tmp_path / stem).parent.mkdir(exist_ok=True)
        cv2.imwrite(str(tmp_path / f"{stem}.png"), WIDE)
        (tmp_path / f"{stem}.txt").write_text(text)
    (tmp_path / "data.yaml").write_text(f"names: [{name}]")
    out = tmp_path / "scores"
    assert main(["evaluate", str(model), str(tmp_path), "--json", "--out", str(out)]) == 0
    scores = json.loads(capsys.readouterr().out)
    assert (scores["frames"], scores["split"], len(scores["notes"])) == (2, "val", notes)
    assert [scores[key] for key in ("precision", "recall", "map50")] == pytest.approx(
        [0.5, 2 / 3, 67 / 101]
    )
    assert scores["count"]["mean_absolute_error"] == 0.5
    assert "It finds 67% of the labels" in (out / "report.html").read_text()
