import cv2
import numpy as np
import pytest

from aqua_sensing.detection.runtime import Model


@pytest.fixture(scope="module")
def clip():
    """A pale fish that crosses a dark, rough bed, and one picture without it."""
    from aqua_sensing.training.camera_fish.cutouts import Clip

    bed = np.random.default_rng(0).integers(20, 40, (202, 360, 3), dtype=np.uint8)
    places = range(40, 340, 70)
    pictures = [
        cv2.ellipse(bed.copy(), (u, 90), (25, 10), 0, 0, 360, (250,) * 3, -1) for u in places
    ]
    boxes = [np.array([[u - 25, 80, u + 26, 101]], float) for u in places]
    return Clip([*pictures, bed], [*boxes, np.zeros((0, 4))])


@pytest.fixture
def scenes(monkeypatch):
    import torch

    from aqua_sensing.training.camera_fish import scenes

    torch.manual_seed(0)
    monkeypatch.setattr(scenes, "MADE_UP", 5)
    return scenes


def test_a_cutout_has_the_fishs_outline_and_contrast(clip):
    from aqua_sensing.training.camera_fish.cutouts import MARGIN, fish_cutouts

    cutouts = list(fish_cutouts(clip, np.random.default_rng(0)))
    assert len(cutouts) == 5
    layers = cutouts[0].layers
    assert layers[..., 3].mean() == pytest.approx(np.pi / 4 / MARGIN**2, abs=0.08)
    np.testing.assert_allclose(layers[40, 64], [220 / 255] * 3 + [1], atol=0.02)


@pytest.mark.parametrize("size", [(384, 224), (192, 128)])
@pytest.mark.parametrize("mixed", [0, 1])
def test_labels_follow_moved_mixed_and_pasted_fish(clip, scenes, monkeypatch, size, mixed):
    import torch

    monkeypatch.setattr("aqua_sensing.training.camera_fish.labels.LEAST_SHOWN", 0)
    plain = dict.fromkeys(("GONE", "OTHER_WATER", "DRAWN", "DECOYS", "OVERLAY_CHANCE"), 0)
    for name, value in (plain | {"MIX_CHANCE": mixed}).items():
        monkeypatch.setattr(scenes, name, value)
    pictures, labels = scenes.Scenes([([clip], 1)], torch.device("cpu")).batch(8, size)
    assert pictures.shape == (8, 4, *size[::-1]) and (labels[..., 2] > 0).sum() > 16
    for picture, boxes in zip(pictures[:, :3].mean(1), labels.round().int(), strict=True):
        unlabelled = picture > 0.6
        for left, top, right, bottom in boxes[(boxes[:, 2:] - boxes[:, :2]).amin(1) > 5]:
            assert picture[top:bottom, left:right].max() > 0.2
            unlabelled[top:bottom, left:right] = False
        assert unlabelled.float().mean() < 0.005


def test_moving_fish_show_in_the_motion_channel_and_lone_pictures_have_none(
    clip, scenes, monkeypatch
):
    import torch

    for name in ("ALONE", "MISLEADING", "HOVERING", "GONE", "DECOYS", "DRAWN", "MIX_CHANCE"):
        monkeypatch.setattr(scenes, name, 0)
    made = scenes.Scenes([([clip], 1)], torch.device("cpu"))
    pictures, labels = made.batch(8)
    moved, inside = pictures[:, 3], torch.zeros(8, 224, 384, dtype=torch.bool)
    for own, boxes in zip(inside, labels.round().int(), strict=True):
        for left, top, right, bottom in boxes:
            own[top:bottom, left:right] = True
    assert moved[inside].mean() > 0.3 and moved[~inside].mean() < 0.1
    monkeypatch.setattr(scenes, "ALONE", 1)
    assert not made.batch(4)[0][:, 3].any()


def test_without_motion_the_network_is_the_one_that_fine_tuning_starts_from():
    import torch

    from aqua_sensing.detection.model_card import find_model
    from aqua_sensing.training.camera_fish.loop import start_from
    from aqua_sensing.training.networks.build import build

    network, picture = start_from(find_model("camera-fish")).eval(), torch.rand(1, 4, 64, 96)
    plain = build(network.yaml, "detect", 1).eval()
    plain.load_state_dict(network.state_dict(), strict=False)
    assert not torch.allclose(network(picture)[0], plain(picture[:, :3])[0], atol=0.01)
    picture[:, 3] = 0
    torch.testing.assert_close(network(picture)[0], plain(picture[:, :3])[0])


def test_most_crops_hold_a_real_fish(clip, scenes, monkeypatch):
    import torch

    monkeypatch.setattr(scenes, "PASTED", ())
    monkeypatch.setattr(scenes, "MIX_CHANCE", 0)
    made = scenes.Scenes([([clip], 1)], torch.device("cpu"))
    shares = []
    for aimed in (0, 1):
        monkeypatch.setattr(scenes, "ON_A_FISH", aimed)
        shares.append((made.batch(60, scenes.CROP)[1].amax((1, 2)) > 0).float().mean())
    assert shares[1] > max(0.7, shares[0] + 0.15)


def test_the_command_trains_the_bundled_model_on(clip, scenes, tmp_path, monkeypatch):
    from aqua_sensing.training.camera_fish import __main__ as command

    monkeypatch.setattr(command, "public_sets", lambda _: dict.fromkeys(command.SHARES))
    monkeypatch.setattr(command, "read_clips", lambda _: [clip])
    start, out = Model("camera-fish"), tmp_path / "new.onnx"
    command.main(tmp_path, start.path, out, steps=2, batch=2)
    trained = Model(out)
    assert trained.card == start.card and trained.sha256 != start.sha256
    assert trained.detect(clip.pictures[2], 0.05).xylwa[0, :2] == pytest.approx((180, 90), abs=8)


def test_the_loss_draws_the_best_cell_onto_its_label():
    import torch

    from aqua_sensing.training.camera_fish.loss import _cells, aligned_loss

    levels = [torch.zeros(1, 1, 128 // stride, 192 // stride) for stride in (8, 16, 32)]
    cells, strides = _cells(levels)
    sides = torch.full((1, 4, len(strides)), 2.0, requires_grad=True)
    logits = torch.full((1, 1, len(strides)), -4.0, requires_grad=True)
    labels = torch.tensor([[[100.0, 60, 150, 84], [0, 0, 0, 0]]])
    optimiser = torch.optim.Adam([sides, logits], 0.05)
    for _ in range(150):
        optimiser.zero_grad()
        aligned_loss({"boxes": sides, "scores": logits, "feats": levels}, labels).backward()
        optimiser.step()
    best = logits.argmax()
    found = cells[:, 0, best].tile(2) + sides[0, :, best] * strides[best] * torch.tensor(
        [-1, -1, 1, 1]
    )
    assert logits.max() > 0 and (logits > -4).sum() <= 15
    torch.testing.assert_close(found, labels[0, 0], atol=2, rtol=0)
