from dataclasses import replace

import cv2
import numpy as np
import pytest

from aqua_sensing.core.context import FrameInfo
from aqua_sensing.core.frames import SonarFrame
from aqua_sensing.core.geometry import FanGeometry
from aqua_sensing.core.stage import PerSegment
from aqua_sensing.imaging.preprocess import Preprocessor
from aqua_sensing.imaging.settings import ImagingSettings
from aqua_sensing.settings.site import Site


def test_the_first_picture_comes_at_once_and_is_black_outside_the_fan(pond):
    (fan,) = pond.prepare([pond.ping(5.0)])
    assert fan.age_s == 0 and fan.ground_motion is None
    assert np.array_equal(fan.previous, fan.image)
    assert fan.image[-1, 0] == fan.background[-1, 0] == 0
    assert np.median(fan.image[fan.image > 0]) == pytest.approx(34, abs=2)


@pytest.mark.parametrize(("gain", "kind"), [(0.3, np.uint8), (100, np.uint16), (1e-6, np.float32)])
def test_grey_levels_do_not_depend_on_gain_or_bit_depth(pond, gain, kind):
    frame = pond.ping(fish=[(1.2, 0.1, 1.0)])
    echo = frame.echo * gain if kind is np.float32 else np.rint(frame.echo * gain)
    (expected,) = pond.prepare([frame])
    (scaled,) = pond.prepare([replace(frame, echo=echo.astype(kind))])
    assert np.abs(scaled.image.astype(int) - expected.image).mean() < 0.6


def test_spikes_are_removed(pond):
    frame = pond.ping()
    clean = pond.prepare([frame])[0].image.max()
    frame.echo[::7, ::7] = 5000
    assert pond.prepare([frame])[0].image.max() < clean + 10


def test_the_grid_holds_while_the_row_count_drifts(pond):
    frames = []
    for index, rows in enumerate((300, 299, 301)):
        frame = pond.ping(index / 10, [(1.8, 0.0, 1.57)])
        fan = replace(pond.fan, samples=rows, step_m=2 / rows)
        echo = frame.echo[((np.arange(rows) + 0.5) * 300 / rows).astype(int)]
        frames.append(SonarFrame(replace(frame.info, geometry=fan), echo))
    fans = pond.prepare(frames)
    assert fans[0].grid == fans[2].grid and fans[2].age_s == pytest.approx(0.2)
    ahead = round(fans[0].grid.apex_u)
    rows = [cv2.blur(fan.image, (9, 3))[:, ahead].argmax() for fan in fans]
    assert rows == pytest.approx([fans[0].grid.to_pixels(1.8, 0.0)[1]] * 3, abs=1.5)


def test_a_new_range_restarts_the_background(pond):
    longer = FrameInfo(1.0, replace(pond.fan, step_m=0.01))
    first, second = pond.prepare([pond.ping(), SonarFrame(longer, pond.ping().echo)])
    assert second.age_s == 0 and second.grid.u_per_m < first.grid.u_per_m


def test_a_segment_does_not_depend_on_the_one_before(pond):
    bright, frame = pond.ping(ground=9.0), pond.ping(0.1, [(1.0, 0.0, 0.0)])
    frame = replace(frame, info=replace(frame.info, segment=1))
    after, alone = (
        list(PerSegment(Preprocessor(ImagingSettings(), Site())).run(frames))[-1]
        for frames in ([bright, frame], [frame])
    )
    assert np.array_equal(after.image, alone.image)
    assert np.array_equal(after.background, alone.background)


def test_a_blank_first_ping_does_not_set_the_grey_scale(pond):
    blank = replace(pond.ping(), echo=np.zeros(pond.x.shape, np.uint8))
    dark, lit = pond.prepare([blank, pond.ping(0.1)])
    assert not dark.image.any()
    assert np.median(lit.image[lit.image > 0]) == pytest.approx(34, abs=2)


@pytest.mark.parametrize("shape", [(3, 2), (4000, 2), (2, 1024)])
def test_odd_pings_give_a_picture(shape):
    geometry = FanGeometry(np.linspace(0.3, -0.3, shape[1]), 0.0, 5 / shape[0], shape[0])
    echo = np.full(shape, 9, np.uint16)
    frames = [SonarFrame(FrameInfo(float(second), geometry), echo) for second in range(3)]
    fans = list(Preprocessor(ImagingSettings(), Site()).run(frames))
    assert [fan.image.max() for fan in fans] == [32] * 3
