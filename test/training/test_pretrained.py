import pytest

from aqua_sensing.core.errors import AquaError
from aqua_sensing.datasets.reading import read_dataset
from aqua_sensing.detection.runtime import Model

TIMM_NAME = "mobilenetv4_conv_small"


@pytest.fixture(scope="module")
def imagenet(tmp_path_factory):
    """timm's own network, and its weights in the file format that timm publishes."""
    import timm
    import torch
    from safetensors.torch import save_file

    torch.manual_seed(0)
    network, path = timm.create_model(TIMM_NAME), tmp_path_factory.mktemp("timm") / "a.safetensors"
    for _ in range(30):
        network(torch.rand(4, 3, 32, 32))
    save_file(network.state_dict(), path)
    return network.eval(), path


def test_the_backbone_gives_timms_features(imagenet):
    import torch

    from aqua_sensing.training.networks.pretrained import Standardise, backbone

    (network, path), picture = imagenet, torch.rand(1, 3, 64, 96)
    features = backbone(TIMM_NAME, path).eval()(picture)
    assert [96 // level.shape[3] for level in features] == [8, 16, 32]
    expected = network.blocks[:-1](network.bn1(network.conv_stem(Standardise()(picture))))
    torch.testing.assert_close(features[2], expected, rtol=1e-3, atol=1e-2)
    with pytest.raises(AquaError, match=r"is not the model\.safetensors"):
        backbone("mobilenetv3_small_100", path)


@pytest.mark.parametrize("start", ["mobilenetv4", "camera-fish"])
def test_training_goes_on_from_a_backbone_or_from_the_bundled_model(
    imagenet, bars, tmp_path, start
):
    import torch

    from aqua_sensing.detection.model_card import find_model
    from aqua_sensing.training.fit import fit
    from aqua_sensing.training.networks.pretrained import backbone
    from aqua_sensing.training.plan import TrainingPlan
    from aqua_sensing.training.weights import read_start

    new, target = start == "mobilenetv4", tmp_path / "model.onnx"
    plan = TrainingPlan(model=start, backbone=str(imagenet[1]) if new else None, size=64, epochs=1)
    fit(read_dataset(bars("detect")), plan, tmp_path, target)
    before = (
        backbone(TIMM_NAME, imagenet[1]).state_dict(prefix="model.0.")
        if new
        else read_start(find_model(start))[1]
    )
    first = "model.0.stages.0.1.weight"
    torch.testing.assert_close(
        read_start(target)[1][first].float(), before[first].float(), atol=0.01, rtol=0
    )
    assert Model(target).card.classes == ["bar"]


def test_collages_keep_their_labels_on_their_animals(tmp_path):
    import cv2
    import numpy as np
    import torch

    from aqua_sensing.training.collage import Collages

    for number in range(8):
        picture, u, v = (
            np.full((96, 160, 3), 90, np.uint8),
            20 + 17 * number,
            20 + 55 * (number % 2),
        )
        cv2.ellipse(picture, (u, v), (12, 6), 0, 0, 360, (230,) * 3, -1)
        cv2.imwrite(str(tmp_path / f"clip_{number}.png"), picture)
        (tmp_path / f"clip_{number}.txt").write_text(f"0 {u / 160} {v / 96} {25 / 160} {13 / 96}")
    torch.manual_seed(0)
    np.random.seed(0)  # noqa: NPY002
    batch = Collages(read_dataset(tmp_path), 160, 1.0, torch.device("cpu")).batch(32)
    assert len(batch["cls"]) > 64
    grey, gains = batch["img"].mean(1).numpy(), []
    for index, (u, v, _, _) in zip(batch["batch_idx"].int(), batch["bboxes"], strict=True):
        gains.append(grey[index, int(96 * v), int(160 * u)] / np.median(grey[index]).clip(0.05))
    assert np.mean(np.array(gains) > 1.15) > 0.85
    brightness = np.median(grey, axis=(1, 2))
    assert brightness.max() > 1.5 * brightness.min()
