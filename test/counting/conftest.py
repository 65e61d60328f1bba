from types import SimpleNamespace

import numpy as np
import pytest

from aqua_sensing.core.context import FrameInfo
from aqua_sensing.core.detections import Boxes, Detections
from aqua_sensing.core.geometry import FanGeometry
from aqua_sensing.counting.pipeline import analyse, clutter_stage, tracking_stage
from aqua_sensing.settings import Settings
from aqua_sensing.settings.site import Site

FAN = FanGeometry(np.radians(np.linspace(45, -45, 128)), 0.0, 0.01, 400)


def make_boxes(rows, score=0.9):
    xylwa = np.array(rows, np.float32).reshape(-1, 5)
    return Boxes(xylwa, np.full(len(xylwa), score, np.float32))


@pytest.fixture
def detections():
    """Sonar detections at 10 Hz from each frame's boxes, with a detector's jitter."""

    def make(frames, seed=0, motion=None, **info):
        rng = np.random.default_rng(seed)
        for number, rows in enumerate(frames):
            found = make_boxes(rows)
            found.xylwa[:] += rng.normal(0, (0.004, 0.004, 0.01, 0.003, 0.05), found.xylwa.shape)
            yield Detections(FrameInfo(number / 10, FAN, sequence=number, **info), found, motion)

    return make


@pytest.fixture
def analysed():
    """Runs pings through the whole pipeline, and gives each one's tracks."""

    def run(frames, site=None):
        tracks = []
        results = SimpleNamespace(add_image=lambda image: None, add_tracks=tracks.append)
        analyse(frames, Settings(), site or Site(), results)
        return tracks

    return run


@pytest.fixture
def confirm():
    """Runs detections through the tracker and the clutter filter."""

    def run(found, site=None, **settings):
        site, settings = site or Site(stock={"length_m": 0.15}), Settings(**settings)
        return list(clutter_stage(settings, site).run(tracking_stage(settings, site).run(found)))

    return run
