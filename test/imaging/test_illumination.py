import cv2
import numpy as np
import pytest

from aqua_sensing.imaging import illumination
from aqua_sensing.imaging.illumination import GREY, level
from aqua_sensing.training.datasets.axis import along_axis
from aqua_sensing.training.datasets.reading import read_dataset


def test_it_equals_a_full_size_butterworth_high_pass():
    across = np.arange(384) + 0.5
    waves = {cycles: 20 * np.cos(2 * np.pi * cycles * across / 384) for cycles in (1, 3, 12)}
    picture = np.tile(120 + sum(waves.values()), (216, 1)).round().astype(np.uint8)
    gains = {
        n: 1 / (1 + (illumination.CUTOFF_CYCLES / n) ** (2 * illumination.ORDER)) for n in waves
    }
    high = sum(gains[n] * wave for n, wave in waves.items())
    expected = high / (picture[0] - high + illumination.DARKNESS)
    assert np.corrcoef(level(picture, (216, 384))[100], expected)[0, 1] > 0.999


def test_a_mark_in_the_shade_gets_the_contrast_of_one_under_the_lamp():
    tray = np.full((720, 1280), 0.5)
    tray[340:380, 200:240] = tray[340:380, 1040:1080] = 0.9
    levelled = level((tray * np.linspace(80, 255, 1280)).astype(np.uint8), (216, 384)).astype(int)
    assert levelled[108, 66] - GREY == pytest.approx(levelled[108, 318] - GREY, rel=0.15)
    assert np.abs(levelled[20, 30:-30] - GREY).max() < 6


@pytest.mark.parametrize("shape", [(1, 1), (2, 900), (300, 7, 3)])
def test_any_plain_picture_becomes_grey(shape):
    assert (level(np.zeros(shape, np.uint8), shape[:2]) == np.full(shape, GREY)).all()


def test_rostrum_and_tail_give_an_oriented_box(tmp_path):
    cv2.imwrite(str(tmp_path / "a_1.png"), np.zeros((100, 200), np.uint8))
    (tmp_path / "a_1.txt").write_text(
        "0 .5 .5 .6 .9 .35 .1 2 .65 .9 2\n0 .5 .5 .1 .1 .5 .5 2 0 0 0"
    )
    (tmp_path / "data.yaml").write_text("names: [prawn]\nkpt_shape: [2, 3]")
    dataset = along_axis(read_dataset(tmp_path), "0", "1")
    (box,) = dataset.boxes(dataset.samples[0]).xylwa
    assert box == pytest.approx([100, 50, 100, 20, np.arctan2(80, 60)], abs=0.01)
