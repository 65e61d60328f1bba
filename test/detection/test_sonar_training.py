import numpy as np
import pytest

from aqua_sensing.core.detections import Boxes
from aqua_sensing.detection.model_card import find_model
from aqua_sensing.detection.runtime import Model
from aqua_sensing.simulation.view import FishTruth
from aqua_sensing.training.sonar_fish.examples import clip_examples
from aqua_sensing.training.sonar_fish.scoring import Score


def test_scoring_matches_once_and_leaves_faint_fish_open():
    x, one = np.array([1.0, 2.0, 3.0]), np.ones(3)
    level_db = np.array([20.0, 20.0, 3.0])
    truth = FishTruth(
        np.arange(3), x, 0 * x, 0 * x, 0.3 * one, 0.05 * one, 0 * x, 0 * x, x > 0, x > 0, level_db
    )
    # Two boxes on the first fish, a crosswise one on the second, one on the faint third.
    boxes = [(at, 0, 0.3, 0.05, angle) for at, angle in ((1, 3.1), (1.05, 0), (2, 1), (3, 0))]
    score = Score()
    score.add(Boxes(np.float32(boxes), np.ones(4)), truth)
    assert (score.found, score.false, score.missed) == (1, 2, 1)


def test_a_seed_gives_the_same_examples_with_labels_on_the_echoes():
    first, again = (list(clip_examples(4))[-1] for _ in range(2))
    assert np.array_equal(first[0], again[0])
    picture, boxes = first
    u, v = boxes.xylwa[boxes.scores > 0, :2].astype(int).T
    assert np.median(picture[v, u, 1]) > np.median(picture[..., 1]) + 15


def test_fine_tuning_starts_from_the_bundled_weights_and_learns_new_labels(tmp_path):
    pytest.importorskip("torch")
    from aqua_sensing.training.sonar_fish.tune import fine_tune

    bundled = Model("sonar-fish")
    examples = list(clip_examples(4))[-2:]
    longer = [
        (each, Boxes(b.xylwa * np.float32([1, 1, 1.5, 1, 1]), b.scores)) for each, b in examples
    ]
    tuned = Model(fine_tune(find_model("sonar-fish"), longer, 60, bundled.card, tmp_path, 0))
    before, after = (model.detect(examples[0][0]) for model in (bundled, tuned))
    assert len(before) / 2 <= len(after) <= len(examples[0][1])
    assert np.median(after.xylwa[:, 2]) > 1.2 * np.median(before.xylwa[:, 2])
