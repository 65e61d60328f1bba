import numpy as np
import pytest

from aqua_sensing.core.errors import AquaError
from aqua_sensing.detection.onnx_session import open_session
from aqua_sensing.detection.runtime import Model
from aqua_sensing.training.datasets.reading import read_dataset
from aqua_sensing.training.jobs.evaluate import score

LEARNERS = [
    ("yolo11n", 0.25),
    ("yolov8s-school", 0.125),
    ("aquayolo", 0.0625),
    ("yolov8n-pose-rfsa", 0.25),
    ("yolov8n-pose-msa", 0.25),
    ("ar-yolov5n", 0.5),
    ("slender-obb", 1.0),
]


@pytest.mark.parametrize(("name", "width"), LEARNERS)
def test_a_narrow_version_fits_a_few_pictures(learn, name, width):
    source, _, onnx_file = learn(name, width)
    figures = score(Model(onnx_file), read_dataset(source), "train").figures()
    assert figures["map50"] > 0.9
    assert figures["map50_95"] > 0.5
    if "pose" in name:
        assert figures["pose"]["map50"] > 0.9


@pytest.mark.parametrize(("name", "width"), LEARNERS)
def test_the_export_gives_torchs_outputs_at_another_size(learn, name, width):
    import torch

    from aqua_sensing.training.datasets.dataset import read_picture
    from aqua_sensing.training.weights import read_checkpoint

    source, checkpoint, onnx_file = learn(name, width)
    tiles = [read_picture(sample.picture) for sample in read_dataset(source).samples[:3]]
    batch = np.float32(np.hstack(tiles).transpose(2, 0, 1)[None]) / 255
    with torch.no_grad():
        expected = read_checkpoint(checkpoint)[0](torch.from_numpy(batch))[0].numpy()
    (exported,) = open_session(onnx_file).run(None, {"images": batch})
    np.testing.assert_allclose(exported, expected, rtol=1e-3, atol=2e-3)


@pytest.mark.parametrize(
    "name", ["yolov8s-school", "aquayolo", "yolov8n-pose-rfsa", "yolov8n-pose-msa"]
)
def test_sizes_are_within_a_tenth_of_the_papers(name):
    from aqua_sensing.training.networks.sizes import STATED, measure

    for ours, stated in zip(measure(name), STATED[name], strict=True):
        assert stated is None or ours == pytest.approx(stated, rel=0.1)


@pytest.mark.parametrize(
    "name", ["aquayolo1", "aquayolo2", "aquayolo3", "yolov8n-obb+pconv", "ar-yolov5x+pulse"]
)
def test_every_weight_of_a_variant_gets_a_gradient(name):
    import torch
    from ultralytics.cfg import get_cfg

    from aqua_sensing.training.networks.build import build, structure_of
    from aqua_sensing.training.networks.names import parse_network

    task = parse_network(name).task
    network = build(structure_of(name, 0.06), task, classes=2)
    network.args = get_cfg()
    box = [0.5, 0.5, 0.7, 0.4, 0.3][: 5 if task == "obb" else 4]
    batch = {
        "img": torch.rand(2, 3, 64, 64),
        "batch_idx": torch.zeros(1),
        "cls": torch.ones(1, 1),
        "bboxes": torch.tensor([box]),
    }
    network(batch)[0].sum().backward()
    trained = [weight for weight in network.parameters() if weight.requires_grad]
    assert all(weight.grad is not None and weight.grad.isfinite().all() for weight in trained)


@pytest.mark.parametrize(
    ("window", "at_three"),
    [("gaussian", np.exp(-0.5)), ("triangle", 0.5), ("rectangle", 1), ("pulse", 0)],
)
def test_smooth_labels_wrap_round_at_a_right_angle(window, at_three):
    import torch

    from aqua_sensing.training.networks.angle_head import smooth_labels

    labels = smooth_labels(torch.deg2rad(torch.tensor([89.0, -91.0])), window).numpy()
    assert labels.shape == (2, 180)
    np.testing.assert_array_equal(labels[0], labels[1])
    assert labels[0, [179, 176, 2]] == pytest.approx([1, at_three, at_three])
    assert not labels[0, 5:174].any()


def test_a_false_shrimp_costs_the_same_in_a_picture_of_any_size():
    import torch

    from aqua_sensing.training.networks.angle_head import ANGLES, STRIDES, AngleLoss

    def loss(size):
        levels = [torch.full((1, 3, size // s, size // s, 6 + ANGLES), -30.0) for s in STRIDES]
        levels[0][0, 0, 0, 0, 4] = 3.0
        empty = {"batch_idx": torch.zeros(0), "bboxes": torch.zeros(0, 5)}
        terms, _ = AngleLoss("gaussian")(levels, empty | {"img": torch.zeros(1, 3, size, size)})
        return float(terms.sum())

    assert 0 < loss(64) == pytest.approx(loss(256), rel=1e-4)


def test_carafe_with_even_kernels_averages_each_neighbourhood():
    import torch

    from aqua_sensing.training.networks.blocks import Carafe

    block, x = Carafe(4), torch.rand(1, 4, 5, 6)
    block.mix = torch.nn.Identity()
    for weight in block.encode.parameters():
        torch.nn.init.zeros_(weight)
    means = torch.nn.functional.avg_pool2d(x, 3, 1, 1)
    torch.testing.assert_close(block(x), means.repeat_interleave(2, 2).repeat_interleave(2, 3))


def test_a_wrong_switch_lists_the_right_ones():
    from aqua_sensing.training.networks.names import parse_network

    with pytest.raises(AquaError, match=r"no switch 'caraffe'.*carafe, gfpn"):
        parse_network("yolov8s+caraffe")
    assert parse_network("YOLOv8s-school") == parse_network("yolov8s+pconv+gfpn+carafe")
    assert parse_network("yolo11n.pt") is None
