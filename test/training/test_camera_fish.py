from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from aqua_sensing.detection.runtime import Model


@pytest.fixture(scope="module")
def clip():
    """A pale fish that crosses a dark, rough bed, and one picture without it."""
    from aqua_sensing.training.camera_fish.cutouts import LabelledClip

    bed = np.random.default_rng(0).integers(20, 40, (202, 360, 3), dtype=np.uint8)
    places = range(40, 340, 70)
    pictures = [
        cv2.ellipse(bed.copy(), (u, 90), (25, 10), 0, 0, 360, (250,) * 3, -1) for u in places
    ]
    boxes = [np.array([[u - 25, 80, u + 26, 101]], float) for u in places]
    return LabelledClip([*pictures, bed], [*boxes, np.zeros((0, 4))])


@pytest.fixture
def scenes_with(clip, monkeypatch):
    from aqua_sensing.training.camera_fish import pasting, scenes

    def made(**constants):
        for name, value in ({"MADE_UP_COUNT": 5} | constants).items():
            monkeypatch.setattr(scenes if hasattr(scenes, name) else pasting, name, value)
        random = np.random.default_rng(0)
        return scenes.Scenes({scenes.Footage([clip], random): 1}, random)

    return made


def examples(scenes, count, size=(384, 224)):
    """Each picture, its boxes, and where they are."""
    for _ in range(count):
        picture, boxes = scenes.example(size)
        inside = np.zeros(size[::-1], bool)
        for left, top, right, bottom in boxes.round().astype(int):
            inside[top:bottom, left:right] = True
        yield picture, boxes, inside


def test_a_cutout_has_the_fishs_outline_and_contrast(clip):
    from aqua_sensing.training.camera_fish.cutouts import MARGIN, fish_cutouts

    cutouts = list(fish_cutouts(clip, np.random.default_rng(0)))
    assert len(cutouts) == 5
    layers = cutouts[0].layers
    assert layers[..., 3].mean() == pytest.approx(np.pi / 4 / MARGIN**2, abs=0.08)
    np.testing.assert_allclose(layers[40, 64], [220 / 255] * 3 + [1], atol=0.02)


@pytest.mark.parametrize("size", [(384, 224), (192, 128)])
@pytest.mark.parametrize("mixed", [0, 1])
def test_labels_follow_moved_mixed_and_pasted_fish(scenes_with, size, mixed):
    scenes = scenes_with(
        LEAST_SHOWN=0, GHOST_CHANCE=0, DISTANT_CHANCE=0, PASTE_SHARES={"real": 1}, MIX_CHANCE=mixed
    )
    made = list(examples(scenes, 8, size))
    assert sum(len(boxes) for _, boxes, _ in made) > 16
    for picture, boxes, inside in made:
        assert picture.shape == (*size[::-1], 4)
        grey = cv2.blur(picture[..., :3].mean(axis=2), (3, 3))
        whole = (boxes[:, :2] > 0).all(1) & (boxes[:, 2:] < size).all(1)
        for left, top, right, bottom in boxes[whole].round().astype(int):
            assert grey[top:bottom, left:right].max() > 130
        assert (grey[~inside] > 130).mean() < 0.005


def test_moving_fish_show_in_the_motion_channel_and_lone_pictures_have_none(scenes_with):
    never = [f"{name}_CHANCE" for name in ("NO_MOTION", "WRONG_MOTION", "STILL_FISH", "GHOST")]
    never += ["MIX_CHANCE", "OVERLAY_CHANCE", "SEABED_CHANCE"]
    scenes = scenes_with(**dict.fromkeys(never, 0), PASTE_SHARES={"real": 1})
    pictures, _, inside = zip(*examples(scenes, 8), strict=True)
    moved, inside = np.array(pictures)[..., 3] / 255, np.array(inside)
    assert moved[inside].mean() > 0.3 and moved[~inside].mean() < 0.1
    assert not scenes_with(NO_MOTION_CHANCE=1).example((384, 224))[0][..., 3].any()


def test_most_pasted_fish_move_and_most_decoys_keep_still(clip):
    from aqua_sensing.training.camera_fish.cutouts import fish_cutouts
    from aqua_sensing.training.camera_fish.pasting import Scene, paste

    random, water = np.random.default_rng(0), np.full((128, 192, 3), 30, np.float32)
    cutout = next(fish_cutouts(clip, random))

    def moves(is_fish):
        scene = Scene(water.copy(), np.zeros((128, 192), np.float32), np.zeros((0, 4)))
        paste(scene, cutout, water, random, is_fish=is_fish)
        return scene.moved.any()

    assert np.mean([moves(True) for _ in range(200)]) > 0.8
    assert 0.1 < np.mean([moves(False) for _ in range(200)]) < 0.4


def test_a_strand_thinner_than_a_pixel_is_pasted_as_nothing():
    from aqua_sensing.training.camera_fish.cutouts import CUTOUT_SIZE, Cutout
    from aqua_sensing.training.camera_fish.pasting import Scene, paste

    water = np.full((128, 192, 3), 30, np.float32)
    scene = Scene(water.copy(), np.zeros((128, 192), np.float32), np.zeros((0, 4)))
    strand = Cutout(np.zeros((*CUTOUT_SIZE, 4), np.float32), np.array([60, 0.05]))
    paste(scene, strand, water, np.random.default_rng(0), is_fish=False)
    np.testing.assert_array_equal(scene.picture, water)


def test_an_empty_motion_map_changes_nothing():
    import torch

    from aqua_sensing.detection.model_card import find_model
    from aqua_sensing.training.camera_fish.model import start_from
    from aqua_sensing.training.networks.build import build

    network, picture = start_from(find_model("camera-fish")).eval(), torch.rand(1, 4, 64, 96)
    plain = build(network.yaml | {"channels": 3}, "detect", 1).eval()
    plain.load_state_dict(network.state_dict(), strict=False)
    assert not torch.allclose(network(picture)[0], plain(picture[:, :3])[0], atol=0.01)
    picture[:, 3] = 0
    torch.testing.assert_close(network(picture)[0], plain(picture[:, :3])[0])


def test_most_crops_hold_a_real_fish(scenes_with):
    shares = []
    for aimed in (0, 1):
        scenes = scenes_with(
            MOST_PASTES=0, MIX_CHANCE=0, SEABED_CHANCE=0, CROP_ON_FISH_CHANCE=aimed
        )
        shares.append(np.mean([inside.any() for *_, inside in examples(scenes, 60, (192, 128))]))
    assert shares[1] > max(0.7, shares[0] + 0.15)


def test_the_command_trains_the_bundled_model_on(clip, tmp_path, monkeypatch):
    from aqua_sensing.training.camera_fish import __main__ as command

    monkeypatch.setattr("aqua_sensing.training.camera_fish.scenes.MADE_UP_COUNT", 5)
    monkeypatch.setattr(command, "public_sets", lambda _: dict.fromkeys(command.LATE_SHARES))
    monkeypatch.setattr(command, "read_clips", lambda _: [clip])
    start = Model("camera-fish")
    command.main(tmp_path, start.path, tmp_path, steps=2, batch=2)
    trained, earlier = (Model(tmp_path / f"{name}.onnx") for name in ("camera-fish", "held-out"))
    assert trained.card == start.card and trained.sha256 not in (start.sha256, earlier.sha256)
    assert trained.detect(clip.pictures[2], 0.05).xylwa[0, :2] == pytest.approx((180, 90), abs=8)


def test_the_loss_gets_each_box_as_shares_of_its_picture(monkeypatch):
    from aqua_sensing.detection.model_card import find_model
    from aqua_sensing.training.camera_fish.loop import train
    from aqua_sensing.training.camera_fish.model import start_from

    labels = iter([np.zeros((0, 4)), np.array([[96.0, 56, 192, 168]])])
    picture = np.random.default_rng(0).integers(0, 255, (224, 384, 4), dtype=np.uint8)
    scenes = SimpleNamespace(example=lambda _: (picture, next(labels)))
    network, given = start_from(find_model("camera-fish")), []
    monkeypatch.setattr(type(network), "loss", _recorded(type(network).loss, given))
    next(train(network, [scenes], 2, 1e-3))
    assert given[0]["batch_idx"].tolist() == [1]
    assert given[0]["bboxes"].tolist() == [[0.375, 0.5, 0.25, 0.5]]


def _recorded(loss, batches):
    return lambda network, batch, found: batches.append(batch) or loss(network, batch, found)
