import cmath
import itertools
import math

import numpy as np
import pytest

from aqua_sensing.reef.ping.attitude import corner_tilt, faces_of, square_tilt
from aqua_sensing.reef.ping.subsidence import pit_area, subsidences

TILTS = [0.0, *np.random.default_rng(0).uniform(-0.75, 0.75, 20)]
PIT = np.array([-3, -2 - 0.5j, 2 - 0.5j, 3])


def corners(tilt, height=2.0):
    """Clockwise from the top left."""
    upright = [-1 + height * 1j, 1 + height * 1j, 1, -1]
    return [7 + corner * cmath.rect(1, tilt) for corner in upright]


@pytest.mark.parametrize("height", [2.0, 1.1])
def test_a_square_gives_its_tilt_in_any_order_of_corners(height):
    for tilt in TILTS:
        true = corners(tilt, height)
        for order in itertools.permutations(true):
            assert square_tilt(*order) == pytest.approx(tilt, abs=1e-9)
            assert faces_of(order).top == (true[0], true[1])


def test_either_corner_gives_the_same_tilt_and_top():
    for tilt in TILTS:
        a, b, c, d = corners(tilt)
        for points in ((d, a, b), (b, a, d), (a, b, c), (c, b, a)):
            assert corner_tilt(*points) == pytest.approx(tilt, abs=1e-9)
            assert faces_of(points).top == (a, b)


def test_an_acute_corner_follows_the_edge_further_from_the_normal():
    top = cmath.rect(2, math.radians(10))
    assert math.degrees(corner_tilt(0.8 - 2j, 0, top)) == pytest.approx(10)


def test_the_area_is_that_of_the_polygon_with_its_projections():
    assert pit_area(PIT) == pytest.approx(2.5)
    assert pit_area(PIT[::-1]) == pytest.approx(2.5)
    assert pit_area(PIT - 0.4j) == pytest.approx(2.5 + 6 * 0.4)
    # A small offset of both rims is the seabed line's error.
    assert pit_area(PIT - 0.1j) == pytest.approx(2.5)


def test_units_divide_their_pit_and_others_have_none():
    units = [(-2, -0.5), (0, 1.5), (8, 10)]
    assert subsidences(units, [PIT], (-20, 20)) == pytest.approx([1.125, 1.375, 0])


def test_a_row_that_runs_out_of_view_cannot_tell():
    row = [(-9, -7), (0, 2), (3, 5), (6, 8)]
    assert subsidences(row, [], (-20, 9)) == [0, None, None, None]


def test_a_pit_that_is_cut_off_gives_no_area_for_its_last_unit():
    assert subsidences([(-2, -0.5), (0, 1.5)], [PIT], (-20, 3)) == [pytest.approx(1.125), None]
