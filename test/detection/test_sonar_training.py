from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from aqua_sensing.core.detections import Boxes
from aqua_sensing.core.errors import FileError
from aqua_sensing.detection.model_card import find_model
from aqua_sensing.detection.runtime import Model
from aqua_sensing.simulation.pond.view import FishTruth
from aqua_sensing.training.sonar_fish.examples import clip_examples
from aqua_sensing.training.sonar_fish.scoring import Score

POND_SEED = 5
STORED = Path(__file__).parent / "stored" / "sonar-fish-0.4.0.onnx"


def share_found(boxes, fish):
    wanted = fish.xylwa[fish.scores > 0]
    return np.mean(cdist(wanted[:, :2], boxes.xylwa[:, :2]).min(axis=1) < wanted[:, 2] / 3)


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
    first, again = (list(clip_examples(POND_SEED))[-1] for _ in range(2))
    assert np.array_equal(first[0], again[0])
    picture, boxes = first
    u, v = boxes.xylwa[boxes.scores > 0, :2].astype(int).T
    assert np.median(picture[v, u, 1]) > np.median(picture[..., 1]) + 15


def test_fine_tuning_starts_from_the_bundled_weights_and_learns_new_labels(tmp_path):
    pytest.importorskip("torch")
    from aqua_sensing.training.sonar_fish.tune import fine_tune

    bundled = Model("sonar-fish")
    examples = list(clip_examples(POND_SEED))[-2:]
    longer = [
        (each, Boxes(b.xylwa * np.float32([1, 1, 1.5, 1, 1]), b.scores)) for each, b in examples
    ]
    tuned = Model(fine_tune(find_model("sonar-fish"), longer, 40, bundled.card, tmp_path, 0))
    before, after = (model.detect(examples[0][0]) for model in (bundled, tuned))
    assert len(before) / 2 <= len(after) <= len(examples[0][1])
    assert np.median(after.xylwa[:, 2]) > 1.2 * np.median(before.xylwa[:, 2])


def test_a_model_of_release_0_4_still_runs():
    picture, fish = list(clip_examples(POND_SEED))[-1]
    assert share_found(Model(STORED).detect(picture), fish) > 0.4  # Many are very faint.


def test_a_model_of_release_0_4_can_be_tuned_further(tmp_path):
    pytest.importorskip("torch")
    from aqua_sensing.training.sonar_fish.tune import fine_tune

    examples, stored = list(clip_examples(POND_SEED))[-2:], Model(STORED)
    tuned = Model(fine_tune(STORED, examples, 20, stored.card, tmp_path, 0))
    picture, fish = examples[-1]
    assert share_found(tuned.detect(picture), fish) > 0.6
    assert len(tuned.detect(picture)) < 1.2 * len(fish)
    with pytest.raises(FileError, match="start the run anew"):
        fine_tune(find_model("sonar-fish"), examples, 20, stored.card, tmp_path, 0)


@pytest.mark.parametrize(("wanted", "taken"), [([1], 1), ([1, 1], 2), ([1, 0], 1), ([], 0)])
def test_the_loss_asks_for_one_slot_a_fish(wanted, taken):
    torch = pytest.importorskip("torch")
    from aqua_sensing.training.sonar_fish.loss import slot_loss

    start = torch.tensor([-4, 0, 0, 2, 0.5, 1, 0]).repeat_interleave(4)
    output = start[None, :, None, None].repeat(1, 1, 6, 6).requires_grad_()
    fish = torch.tensor([(0, 10, 10, 15, 3, 0, each) for each in wanted], dtype=torch.float32).view(
        -1, 7
    )
    slot_loss([output], torch.tensor([8.0]), fish).backward()
    targets = output[0, :4].sigmoid() - output.grad[0, :4]
    assert targets.max() <= 1
    assert float(targets.detach().sum()) == pytest.approx(taken, abs=0.65 if 0 in wanted else 0.02)
