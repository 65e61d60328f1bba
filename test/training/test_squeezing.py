import numpy as np

from aqua_sensing.detection.model_card import ModelCard
from aqua_sensing.training.datasets.reading import read_dataset


def test_a_narrowed_picture_keeps_its_box_on_the_object(bars):
    from ultralytics.cfg import get_cfg

    from aqua_sensing.training.loader import SampleLoader
    from aqua_sensing.training.presets import PRESETS

    dataset, card = read_dataset(bars("detect")), ModelCard(task="detect", classes=["bar"])
    plain = {"mosaic": 0.0, "scale": 0.0, "translate": 0.0, "hsv_v": 0.0}
    options = {"data": {"names": {0: "bar"}}, "imgsz": 64, "hyp": get_cfg(overrides=plain)}
    loader = SampleLoader(dataset, dataset.samples, card, PRESETS["polar"], **options)
    np.random.seed(0)  # noqa: NPY002 - the loader draws from it
    shares = []
    for index, sample in enumerate(dataset.samples):
        shown = loader[index]
        x, _, width, _ = shown["bboxes"][0].numpy() * 64
        columns = np.flatnonzero((shown["img"].numpy().max(axis=0) > 170).any(axis=0))
        assert abs(x - (columns[0] + columns[-1] + 1) / 2) < 2
        assert abs(width - len(columns)) < 4
        shares.append(width / dataset.boxes(sample).xylwa[0, 2])
    assert 0.2 < min(shares) < 0.4 < 0.8 < max(shares) < 1.05
