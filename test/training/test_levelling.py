import cv2
import numpy as np
import pytest

from aqua_sensing.detection.model_card import ModelCard
from aqua_sensing.imaging.illumination import level
from aqua_sensing.training.datasets.dataset import read_picture
from aqua_sensing.training.datasets.reading import read_dataset


@pytest.mark.parametrize("cache", ["ram", False])
def test_training_levels_each_picture_once_as_the_runtime_does(bars, cache):
    from ultralytics.cfg import get_cfg

    from aqua_sensing.training.loader import SampleLoader
    from aqua_sensing.training.presets import PRESETS

    root = bars("obb")
    path = read_dataset(root).samples[0].picture
    cv2.imwrite(str(path), cv2.resize(read_picture(path), (200, 200)))
    dataset, card = read_dataset(root), ModelCard(task="obb", classes=["bar"], levelled=True)
    options = {"data": {"names": {0: "bar"}}, "imgsz": 64, "hyp": get_cfg(), "cache": cache}
    loader = SampleLoader(dataset, dataset.samples, card, PRESETS["tray"], **options)
    for _ in range(2):
        np.testing.assert_array_equal(loader.load_image(0)[0], level(read_picture(path), (64, 64)))
