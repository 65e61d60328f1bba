import cv2
import numpy as np
import pytest

from aqua_sensing.shrimp.types import Gut

LEVELS = [0, 0.25, 0.375, 0.5, 0.625, 1]


@pytest.fixture
def read(follow, drawn):
    def run(fullnesses, settings=None, **look):
        views = follow([drawn(fullnesses, **look)] * 4, **settings or {})
        return [animal.gut for animal in views[-1].left]

    return run


@pytest.mark.parametrize("method", ["otsu", "ratio"])
@pytest.mark.parametrize(
    ("tray", "shell", "food"), [(50, 120, 200), (40, 170, 90), (190, 110, 30), (190, 90, 160)]
)
def test_both_methods_read_the_scale_in_any_polarity(read, method, tray, shell, food):
    guts = read(LEVELS, {"gut_method": method}, tray=tray, shell=shell, food=food)
    assert [gut.fullness for gut in guts] == LEVELS
    assert [gut.state for gut in guts] == [Gut.EMPTY] * 3 + [Gut.FULL] * 3


def test_the_brightness_ratio_rises_with_fullness(read):
    ratios = [gut.brightness_ratio for gut in read(LEVELS)]
    assert ratios == sorted(ratios)


@pytest.mark.parametrize(("fullness", "state"), [(0, Gut.EMPTY), (1, Gut.FULL)])
def test_otsu_does_not_split_an_even_patch(read, fullness, state):
    assert [(gut.fullness, gut.state) for gut in read([fullness] * 3)] == [(fullness, state)] * 3


def test_the_threshold_can_be_set(read):
    assert [gut.state for gut in read([0.25, 0.125], {"full_from": 0.25})] == [Gut.FULL, Gut.EMPTY]


def test_an_opaque_shell_is_unknown_beside_others_or_alone(read):
    assert [gut.doubt for gut in read([1, 0, 1], opaque=[2])] == ["", "", "opaque"]
    assert [(gut.state, gut.doubt) for gut in read([1], opaque=[0])] == [(Gut.UNKNOWN, "opaque")]


@pytest.mark.parametrize("murk", [{"blur": 6}, {"tray": 110, "shell": 120, "food": 130}])
def test_murk_hides_full_and_empty_guts_alike(read, murk):
    assert {(gut.state, gut.doubt) for gut in read([0, 1], **murk)} == {(Gut.UNKNOWN, "murky")}


def test_sizes_come_from_the_picture(follow, drawn):
    picture, boxes = drawn([0.5])
    narrow = [(*boxes[0][:2], 131, 21, 0.03)]
    (animal,) = follow([(picture, narrow)] * 4)[-1].left
    assert animal.length_px == pytest.approx(141, rel=0.01)
    assert animal.width_px == pytest.approx(26, rel=0.06)


@pytest.mark.parametrize("degrees", [130, 180, 220])
def test_a_curled_animal_is_measured_along_its_bend_and_its_gut_is_not_read(follow, degrees):
    picture, radius = np.full((240, 400), 50, np.uint8), 70
    for turn in np.linspace(0, 1, 200):
        place = 200 + 90j + radius * np.exp(1j * np.radians(90 + degrees * (turn - 0.5)))
        half_width = round(1 + 11 * np.sin(np.pi * turn))
        cv2.circle(picture, (round(place.real), round(place.imag)), half_width, 120, -1)
    left, top, length, width = cv2.boundingRect(np.uint8(picture > 50))
    box = (left + length / 2, top + width / 2, length, width, 0)
    (animal,) = follow([(picture, [box])] * 4)[-1].left
    # A round bend is a little longer than a shrimp's, which is sharp.
    assert animal.length_px == pytest.approx(radius * np.radians(degrees), rel=0.15)
    assert animal.length_px > 1.1 * length
    assert (animal.gut.state, animal.gut.doubt) == (Gut.UNKNOWN, "curled")


def test_an_animal_lying_on_its_side_is_measured_around_its_bend(follow):
    """Its back is sharp and its belly fades into its legs, so it has no line of symmetry."""
    y, x = np.mgrid[:240, :400]
    below_back = y - 100 - 0.35 * np.abs(x - 200)
    tone = 130 * np.exp(-below_back / 9) * (below_back > 0) * (np.abs(x - 200) < 80)
    (animal,) = follow([((50 + tone).astype(np.uint8), [(200, 123, 160, 46, 0)])] * 4)[-1].left
    assert animal.length_px == pytest.approx(160 * np.hypot(1, 0.35), rel=0.02)
