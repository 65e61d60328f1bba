import numpy as np
import pytest

from aqua_sensing.imaging.quality import QualityMeter, quality_figures
from aqua_sensing.imaging.settings import ImagingSettings

EVERYWHERE = np.ones((60, 60), bool)


def test_an_unchanged_picture_scores_as_such():
    picture = np.random.default_rng(0).integers(0, 200, (60, 60), np.uint8)
    figures = quality_figures(picture, picture, EVERYWHERE)
    assert (figures["ssim"], figures["edge_preservation"]) == pytest.approx((1, 1))
    assert figures["variance_reduction_percent"] == figures["noise_reduction_percent"] == 0


def test_halved_noise_gives_the_figures_worked_by_hand():
    noise = np.indices((60, 60)).sum(axis=0) % 2 * 2 - 1
    raw, halved = ((100 + size * noise).astype(np.uint8) for size in (20, 10))
    figures = quality_figures(raw, halved, EVERYWHERE)
    assert figures["psnr_db"] == pytest.approx(20 * np.log10(255 / 10))
    assert figures["ssim"] == pytest.approx((400 + 58.5) / (500 + 58.5), abs=1e-3)
    assert figures["noise_reduction_percent"] == pytest.approx(50)


@pytest.mark.parametrize("wanted", [False, True])
def test_frames_pass_and_are_measured_only_on_request(pond, wanted):
    frames = [pond.ping(fish=[(1.0, 0.0, 1.0)]) for _ in range(2)]
    meter = QualityMeter(ImagingSettings(quality_figures=wanted))
    assert list(meter.watch(frames)) == frames
    if wanted:
        assert len(meter.summary()) == 5 and meter.summary()["variance_reduction_percent"] > 30
    else:
        assert meter.summary() is None
