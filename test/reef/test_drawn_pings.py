"""Pings drawn without the simulator: the seabed is a bright line, and units are squares of 3 m."""

import math

import cv2
import numpy as np
import pytest

from aqua_sensing.core.context import FrameInfo
from aqua_sensing.core.detections import Boxes
from aqua_sensing.core.frames import SonarFrame
from aqua_sensing.core.geometry import FanGeometry
from aqua_sensing.reef.ping.measuring import ReefMeasurer
from aqua_sensing.reef.ping.seabed import find_seabed
from aqua_sensing.reef.types import BOTTOM, PIT, REEF, MarkedPing, Seabed

FAN = FanGeometry(np.linspace(1, -1, 256), 0.0, 0.07, 500)
USUAL_PIT = [(7.5, 0), (8.5, -0.4), (11.5, -0.4), (12.5, 0)]
DEEP_PIT = [(7, 0), (8.4, -0.9), (11.6, -0.9), (13, 0)]


def square(middle, foot):
    left, right = middle - 1.5, middle + 1.5
    return [(left, foot), (left, foot + 3), (right, foot + 3), (right, foot)]


def placed(points, way):
    return Seabed(20.0, -way * math.pi / 4).to_sonar(np.array(points, float) * (way, 1))


def drawn(lines, way=1):
    echo = np.zeros((500, 256))
    for line in lines:
        x, y = placed(np.linspace(line[:-1], line[1:], 400, axis=1).reshape(-1, 2), way).T
        beams = (1 - np.arctan2(y, x)) * 255 / 2
        echo[(np.hypot(x, y) / FAN.step_m).astype(int), np.rint(beams).astype(int)] = 1
    echo = cv2.GaussianBlur(echo, (0, 0), 0.8) + np.random.default_rng(0).rayleigh(0.02, echo.shape)
    return SonarFrame(FrameInfo(0.0, FAN), echo.astype(np.float32))


def subsidences(lines, units, pit, way=1):
    marks = [(BOTTOM, [(0, 0), (25, 0)] * 2), *((REEF, each) for each in units)]
    marks += [(PIT, pit)] if pit else []
    points = np.array([np.column_stack([placed(each, way), np.ones(4)]) for _, each in marks])
    kinds = np.array([kind for kind, _ in marks])
    boxes = Boxes(np.zeros((len(marks), 5)), np.ones(len(marks)), kinds, points)
    (ping,) = ReefMeasurer().step(MarkedPing(drawn(lines, way), boxes))
    return [unit.subsidence_m2 for unit in ping.units[::way]]


@pytest.mark.parametrize("way", [1, -1])
@pytest.mark.parametrize("marked", [USUAL_PIT, None])
def test_a_pit_that_is_marked_too_small_or_missed_is_traced(marked, way):
    unit = square(10, -0.9)
    found = subsidences([[(-2, 0), *DEEP_PIT, (28, 0)], unit], [unit], marked, way)
    assert found == [pytest.approx(4.6 * 0.9, rel=0.15)]


def test_the_foot_of_a_unit_gives_the_depth_of_a_pit_in_shadow():
    unit = square(10, -0.9)
    found = subsidences([[(-2, 0), (7.5, 0)], unit[:3], [(15, 0), (28, 0)]], [unit], USUAL_PIT)
    # As marked it would be 1.6.
    assert found == [pytest.approx(4 * 0.9, rel=0.25)]


def test_a_buried_base_in_a_level_seabed_is_no_pit():
    unit = square(10, -0.4)
    assert subsidences([[(-2, 0), (28, 0)], unit + unit[:1]], [unit], USUAL_PIT) == [0]


def test_a_long_row_on_a_level_seabed_has_no_subsidence():
    row = [square(middle, 0) for middle in (9, 13, 17, 21, 25)]
    assert subsidences([[(-2, 0), (28, 0)], *row], row, None) == [0, 0, 0, 0, None]


def test_the_seabed_is_found_between_rows_that_shade_most_of_it():
    corners = [[(at, 0.8), (at, 2.6), (at + 3, 2.6)] for at in (3.5, 7.9, 18, 22.4)]
    seabed = find_seabed(drawn([[(13, 0), (18, 0)], *corners]))
    assert seabed.distance_m == pytest.approx(20, abs=0.4)
