import numpy as np
import pytest

from aqua_sensing.cameras.thumbnails import halved
from aqua_sensing.cameras.types import CameraFrame, CameraInfo


@pytest.mark.parametrize("shape", [(181, 323, 3), (323, 90), (3, 400), (1, 1)])
def test_a_frame_makes_each_smaller_copy_once(shape):
    picture = np.random.default_rng(0).integers(0, 255, shape, dtype=np.uint8)
    frame = CameraFrame(CameraInfo("pond", 0), picture)
    for least_px in (30, 400, 80, 10):
        np.testing.assert_equal(frame.halved(least_px), halved(picture, least_px))
        assert frame.halved(least_px)[0] is frame.halved(least_px)[0]
