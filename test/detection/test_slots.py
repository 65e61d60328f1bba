import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from aqua_sensing.detection.slots import LARGE_EXCESS_LOGIT, PLANES, TEMPERATURE, candidates, merge


def decode_slots(output, min_score):
    return merge(candidates([output], 32), min_score)


def planes(*slots):
    """Slots of (row, column, chance, x, y, angle) in an empty 32 px picture, for 16 px fish."""
    output = np.zeros((PLANES, 4, 8, 8), np.float32)
    output[0] = -20
    for at, (row, column, chance, x, y, angle) in enumerate(slots):
        logit = TEMPERATURE * np.log(chance / (1 - chance))
        offset = (np.array([x, y]) - 4 * np.array([column, row]) - 2) / 2
        shape = np.log(8), np.log(1.5), np.cos(2 * angle), np.sin(2 * angle)
        output[:, at % 4, row, column] = logit, *offset, *shape
    return output.reshape(-1, 8, 8)


def test_a_fish_shared_by_two_cells_is_one_sure_box():
    boxes = decode_slots(planes((3, 3, 0.3, 15, 14, 0.2), (3, 4, 0.6, 18, 14, 0.2)), 0.7)
    assert boxes.scores == pytest.approx([0.9], abs=1e-4)
    assert boxes.xylwa[0] == pytest.approx([17, 14, 16, 3, 0.2], abs=1e-3)


@pytest.mark.parametrize(("chance", "angle"), [(0.9, 0.2), (0.5, 1.4)])
def test_fish_that_lie_on_each_other_or_cross_stay_two(chance, angle):
    output = planes((3, 3, chance, 14, 14, 0.2), (3, 3, chance, 15, 14, angle))
    assert sorted(decode_slots(output, 0.4).xylwa[:, 4]) == pytest.approx([0.2, angle], abs=1e-3)


def test_a_fish_between_two_sizes_is_one_box_from_both_levels():
    coarse = np.full((PLANES, 4, 2, 2), -20, np.float32)
    coarse[:, 0, 0, 0] = LARGE_EXCESS_LOGIT, 1, 0.75, np.log(2), np.log(0.4), 1, 0
    both = candidates([planes((3, 3, 0.5, 16, 14, 0)), coarse.reshape(-1, 2, 2)], 32)
    assert merge(both, 0.5).xylwa == pytest.approx(np.array([[16, 14, 16, 3.1, 0]]), abs=0.01)


def test_nothing_gives_no_boxes():
    assert decode_slots(planes(), 0.4).xylwa.shape == (0, 5)


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.lists(st.tuples(st.floats(0.11, 0.99), st.floats(8, 24), st.floats(0, 3)), max_size=8))
def test_merging_loses_no_sure_fish_and_invents_none(slots):
    output = planes(*((at, 3, chance, x, 14, angle) for at, (chance, x, angle) in enumerate(slots)))
    boxes, chances = decode_slots(output, 0.1), [slot[0] for slot in slots]
    assert sum(chance > 0.76 for chance in chances) <= len(boxes) <= len(slots)
    assert boxes.scores.sum() <= sum(chances) + 1e-3
    assert (np.diff(boxes.scores) <= 0).all()
