import cv2
import numpy as np
import pytest

from aqua_sensing.imaging.contrast import clarify
from aqua_sensing.imaging.illumination import GREY


@pytest.fixture
def reef():
    rocks = np.random.default_rng(0).integers(40, 160, (27, 48, 3), dtype=np.uint8)
    return cv2.resize(rocks, (384, 216))


def test_the_colour_of_the_water_is_taken_off(reef):
    green = reef + np.uint8([30, 90, 0])
    assert np.abs(clarify(green).astype(int) - clarify(reef)).mean() < 0.5


def test_murk_is_partly_undone(reef):
    assert clarify(reef // 3 + 100).std() > 0.45 * clarify(reef).std()


def test_black_bars_stay_black_and_change_nothing_else(reef):
    clear = clarify(np.pad(reef, ((80, 80), (8, 0), (0, 0)), constant_values=2))
    np.testing.assert_array_equal(clear[80:-80, 8:], clarify(reef))
    assert not clear[:80].any() and not clear[:, :8].any()


def test_a_dim_fish_in_black_water_is_not_taken_for_a_bar():
    night = cv2.ellipse(np.ones((216, 384), np.uint8), (90, 20), (25, 8), 0, 0, 360, 12, -1)
    assert clarify(night)[20, 90] > GREY + 12


@pytest.mark.parametrize("shape", [(1, 1), (1, 384, 3), (5, 3, 3), (216, 384)])
@pytest.mark.parametrize("shade", [0, 255])
def test_a_blank_picture_of_any_shape_turns_grey(shape, shade):
    clear = clarify(np.full(shape, shade, np.uint8))
    assert clear.shape[:2] == shape[:2] and (clear == GREY).all()
