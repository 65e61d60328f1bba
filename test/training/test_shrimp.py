import cv2
import numpy as np
import pytest

from aqua_sensing.core.corners import box_corners
from aqua_sensing.detection.runtime import Model
from aqua_sensing.simulation.shrimp.scene import ShrimpScene
from aqua_sensing.simulation.shrimp.tray import Tray

BAR = np.float32([[150, 110, 140, 24, 0.5]])


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    """A white bar as a photograph to train on and as one to hold out, and an empty seabed."""
    root, corners = tmp_path_factory.mktemp("data"), box_corners(BAR)[0]
    photographs, seabeds = root / "shrimp-photos-yolo", root / "deepfish-yolo"
    photographs.mkdir()
    seabeds.mkdir()
    picture = cv2.fillPoly(np.full((256, 256, 3), 20, np.uint8), [np.int32(corners)], (255,) * 3)
    for name in ("IMG20240124", "IMG_0000874"):
        cv2.imwrite(str(photographs / f"{name}.png"), picture)
        (photographs / f"{name}.txt").write_text(" ".join(map(str, [0, *corners.ravel() / 256])))
    cv2.imwrite(str(seabeds / "bed.png"), np.full((100, 160, 3), 60, np.uint8))
    (seabeds / "bed.txt").write_text("")
    return root


def shows(picture, box):
    """The brightness inside a box."""
    inside = cv2.fillPoly(np.zeros(picture.shape[:2], np.uint8), [np.int32(box_corners(box))], 1)
    return picture[inside > 0].mean()


def test_a_pasted_animal_lies_where_its_box_is(data):
    from aqua_sensing.training.shrimp import pasting, photographs, scenes

    (sample,) = photographs.shrimp_photographs(data).split("train")
    animals = list(photographs.cutouts(photographs.outlined(sample)))
    for seed in range(10):
        floor, outlines = np.full((*scenes.FRAME, 3), 90, np.uint8), []
        pasting.paste_animals(floor, outlines, animals, 80, np.random.default_rng(seed))
        changed = (floor != 90).any(axis=2)
        assert changed.mean() < 0.05
        assert shows(changed, scenes.visible_boxes(outlines)) > 0.85


def test_boxes_follow_their_mirrored_and_upright_pictures(data):
    from aqua_sensing.training.shrimp.loop import make_batch

    picture = cv2.imread(str(data / "shrimp-photos-yolo/IMG_0000874.png"))[:192]
    random, shapes = np.random.default_rng(0), set()
    for _ in range(6):
        batch = make_batch([(picture, BAR)] * 4, random)
        for shown, box in zip(batch["img"][:, 0].numpy(), batch["bboxes"].numpy(), strict=True):
            shapes.add(shown.shape)
            assert shows(shown, box[None] * (*shown.shape[::-1] * 2, 1)) > 0.9
    assert shapes == {(192, 256), (256, 192)}


def test_the_command_trains_and_goes_on_from_its_checkpoint(data, tmp_path):
    from aqua_sensing.training.shrimp.__main__ import main

    main(data, tmp_path, steps=2)
    trained = Model(tmp_path / "shrimp.onnx")
    assert trained.card == Model("shrimp").card
    picture, seen = Tray(ShrimpScene(width_px=640, height_px=360), 0).view()
    assert len(trained.detect(picture)) == pytest.approx(len(seen), abs=1)
    main(data, tmp_path, steps=2)
    assert Model(tmp_path / "shrimp.onnx").sha256 == trained.sha256


def test_the_simulated_model_is_made_from_nothing_with_the_bundled_card(tmp_path):
    from aqua_sensing.training.shrimp.simulated import main

    main(tmp_path, steps=2)
    assert Model(tmp_path / "shrimp-simulated.onnx").card == Model("shrimp-simulated").card
