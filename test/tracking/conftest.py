import numpy as np
import pytest

from aqua_sensing.core.detections import Boxes


def make_boxes(rows, score=0.9):
    xylwa = np.array(rows, np.float32).reshape(-1, 5)
    return Boxes(xylwa, np.full(len(xylwa), score, np.float32))


@pytest.fixture
def boxes():
    return make_boxes
