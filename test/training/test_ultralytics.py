"""Our runtime and our scores beside Ultralytics' own."""

import re

import cv2
import numpy as np
import pytest

from aqua_sensing.core.detections import Boxes
from aqua_sensing.core.errors import AquaError
from aqua_sensing.detection.decoding import long_side_first
from aqua_sensing.detection.runtime import Model
from aqua_sensing.training.datasets.reading import read_dataset
from aqua_sensing.training.jobs.evaluate import score
from aqua_sensing.training.jobs.export import export

PICTURE = cv2.resize(np.random.default_rng(0).integers(0, 255, (9, 15, 3), np.uint8), (150, 83))
SIZE = 96

pytestmark = pytest.mark.filterwarnings("ignore")  # Its exporter has many.


def users_checkpoint(name, folder):
    """A stock network whose random weights find boxes of several classes all over `PICTURE`."""
    import torch
    from ultralytics import YOLO
    from ultralytics.data.augment import LetterBox

    from aqua_sensing.training.networks.build import build, structure_of
    from aqua_sensing.training.networks.names import parse_network

    torch.manual_seed(0)
    task = parse_network(name).task
    network = build(structure_of(name, 0.25), task, classes=3, keypoints=2)
    for key, module in network.named_modules():
        if isinstance(module, torch.nn.BatchNorm2d):
            module.momentum = 1.0
            module.weight.data[:] = 0.3
        elif re.search(r"cv3\.\d\.2$", key):
            module.bias.data[:] = -1.2
            module.weight.data *= 4
    # Normalised on what it will see, so that no scores saturate and tie.
    shown = torch.from_numpy(LetterBox(SIZE)(image=PICTURE)).permute(2, 0, 1).flip(0) / 255
    network(torch.stack([shown, shown.flip(1), shown.flip(2), shown.mT, torch.rand_like(shown)]))
    torch.save({"model": network, "train_args": {"imgsz": SIZE, "task": task}}, folder / "own.pt")
    return folder / "own.pt", YOLO(folder / "own.pt")


def assert_same_detections(ours, result):
    found = result.boxes if result.obb is None else result.obb
    if result.obb is None:
        xylwa = np.column_stack([found.xywh, np.zeros(len(found))])
    else:
        xylwa = long_side_first(Boxes(found.xywhr.numpy(), found.conf.numpy())).xylwa
    # Ultralytics may drop boxes that lie wholly in the padding.
    ours, solid = ours[ours.xylwa[:, 2:4].all(axis=1)], xylwa[:, 2:4].all(axis=1)
    assert 5 <= len(ours) == solid.sum() < 300
    # Boxes of equal score may come in either order.
    apart = np.abs(xylwa[solid, None] - ours.xylwa).sum(axis=2)
    apart += np.not_equal.outer(found.cls[solid].numpy(), ours.classes)
    apart += 100 * np.abs(np.subtract.outer(found.conf[solid].numpy(), ours.scores))
    ours = ours[apart.argmin(axis=1)]
    np.testing.assert_allclose(ours.scores, found.conf[solid], atol=1e-4)
    np.testing.assert_array_equal(ours.classes, found.cls[solid])
    np.testing.assert_allclose(ours.xylwa, xylwa[solid], atol=0.02)
    if result.keypoints is not None:
        np.testing.assert_allclose(ours.keypoints, result.keypoints.data[solid], atol=0.02)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("yolov8n", {}),
        ("yolo11n-obb", {}),
        ("yolo11n-pose", {"dynamic": True}),
        ("yolo26n", {"nms": False}),
        ("yolo26n-obb", {"nms": False}),
    ],
)
def test_its_onnx_gives_the_detections_of_its_predict(name, options, tmp_path):
    _, theirs = users_checkpoint(name, tmp_path)
    model = Model(theirs.export(format="onnx", imgsz=SIZE, simplify=False, **options))
    (result,) = theirs.predict(PICTURE, rect="dynamic" in options, nms=options.get("nms"))
    assert_same_detections(model.detect(PICTURE), result)


def test_its_checkpoint_gives_the_detections_of_its_predict(tmp_path):
    checkpoint, theirs = users_checkpoint("yolo26n-pose", tmp_path)
    assert_same_detections(Model(checkpoint).detect(PICTURE), theirs.predict(PICTURE)[0])


def test_a_checkpoint_with_other_objects_in_it_is_refused(tmp_path):
    from fractions import Fraction

    import torch

    torch.save({"model": Fraction(1, 2)}, tmp_path / "odd.pt")
    with pytest.raises(AquaError, match=r"odd\.pt: .*types outside the supported"):
        export(tmp_path / "odd.pt", tmp_path / "odd.onnx")
    assert not (tmp_path / "odd.onnx").exists()


@pytest.mark.parametrize(("name", "width"), [("yolo11n", 0.25), ("yolov8n-pose-rfsa", 0.25)])
def test_average_precision_is_that_of_its_validator(
    learn, bars, name, width, monkeypatch, tmp_path
):
    from ultralytics import YOLO

    _, checkpoint, onnx_file = learn(name, width)
    model = Model(onnx_file)
    source = bars(model.card.task, ("train", "val"))
    monkeypatch.setattr("ultralytics.data.utils.check_font", lambda font: None)  # A download.
    theirs = YOLO(checkpoint).val(
        data=source / "data.yaml",
        imgsz=64,
        rect=False,
        iou=model.card.max_overlap,
        plots=False,
        project=tmp_path,
    )
    ours = score(model, read_dataset(source), "val").figures()
    pairs = [(ours, theirs.box)] + ([(ours["pose"], theirs.pose)] if ours["pose"] else [])
    for figures, reference in pairs:
        assert 0.02 < figures["map50_95"] < 0.98
        assert figures["map50"] == pytest.approx(reference.map50, abs=0.015)
        assert figures["map50_95"] == pytest.approx(reference.map, abs=0.015)
