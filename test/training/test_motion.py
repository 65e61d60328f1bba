from dataclasses import replace

import cv2
import numpy as np
import pytest

from aqua_sensing.detection.runtime import Model
from aqua_sensing.imaging.contrast import clarify
from aqua_sensing.training.datasets.reading import read_dataset


@pytest.fixture
def dataset(bars, tmp_path):
    """Its stored maps show motion in the left half of each picture."""
    plain, moved = read_dataset(bars("detect")), tmp_path / "moved.png"
    cv2.imwrite(str(moved), np.tile(np.repeat(np.uint8([200, 0]), 16), (32, 1)))
    samples = [replace(sample, temporal=moved) for sample in plain.samples]
    return replace(plain, samples=samples, sensor="camera")


def test_training_sees_the_stored_map_and_no_motion_in_the_padding(dataset):
    from ultralytics.cfg import get_cfg

    from aqua_sensing.training.loader import SampleLoader
    from aqua_sensing.training.presets import Preset

    loader = SampleLoader(
        dataset,
        dataset.samples,
        Model("camera-fish").card,
        Preset(),
        data={"names": {0: "bar"}, "channels": 4},
        imgsz=64,
        augment=False,
        rect=True,
        hyp=get_cfg(),
    )
    shown = loader[0]["img"].numpy()
    assert shown.shape == (4, 96, 96)
    picture = clarify(cv2.imread(loader.im_files[0]))
    np.testing.assert_array_equal(shown[:3, 16:80, 16:80], picture.transpose(2, 0, 1)[::-1])
    assert shown[3, 16:80, 16:46] == pytest.approx(200, abs=2)
    assert not shown[3, :, 50:].any() and not shown[3, :16].any()


def test_a_tuned_model_still_answers_to_motion(dataset, tmp_path):
    from aqua_sensing.training.fit import fit
    from aqua_sensing.training.plan import TrainingPlan
    from aqua_sensing.training.weights import read_start

    plan = TrainingPlan(model="camera-fish", size=64, epochs=1, batch=8)
    fit(dataset, plan, tmp_path, tmp_path / "tuned.onnx")
    start, tuned = Model("camera-fish"), Model(tmp_path / "tuned.onnx")
    assert tuned.card.motion and tuned.card.clarified and tuned.card.recipe == "picture"
    before, after = (read_start(one.path)[1]["model.0.motion.weight"] for one in (start, tuned))
    assert np.corrcoef(before.ravel(), after.ravel())[0, 1] > 0.99
    picture = cv2.imread(str(dataset.samples[0].picture))
    still, moving = (tuned.detect(picture, 1e-4, moved=moved) for moved in (None, picture[..., 0]))
    assert still.scores[0] != pytest.approx(moving.scores[0], rel=0.01)


def test_a_model_of_plain_pictures_gets_a_sonars_echoes_and_not_the_tinted_still(dataset):
    from aqua_sensing.training.datasets.inputs import ModelInputs

    card, sample = Model("shrimp-simulated").card, dataset.samples[0]
    for sensor, file in (("sonar", sample.temporal), ("camera", sample.picture)):
        inputs = ModelInputs(replace(dataset, sensor=sensor), [sample], card)
        np.testing.assert_array_equal(inputs.picture(sample), cv2.imread(str(file)))
