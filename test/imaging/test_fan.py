import numpy as np
import pytest

from aqua_sensing.core.geometry import FanGeometry
from aqua_sensing.imaging.fan import MAX_PIXELS, FanResampler, plan_grid


def fan_of(fov_deg, near_m, far_m, beams=512, samples=500):
    bearings = np.radians(np.linspace(fov_deg / 2, -fov_deg / 2, beams))
    return FanGeometry(bearings, near_m, (far_m - near_m) / samples, samples)


def test_the_picture_is_the_same_whatever_range_is_typed():
    near, far = plan_grid(fan_of(29, 0, 5)), plan_grid(fan_of(29, 0, 20))
    assert (near.width, near.height) == (far.width, far.height)
    assert near.u_per_m == pytest.approx(4 * far.u_per_m)


@pytest.mark.parametrize("pixels_per_m", [None, 300, 5])
@pytest.mark.parametrize("fan", [fan_of(130, 0, 120), fan_of(29, 5, 15), fan_of(180, 0, 0.5)])
def test_the_grid_holds_the_fan_and_stays_bounded(fan, pixels_per_m):
    grid = plan_grid(fan, pixels_per_m)
    edges = np.array([[fan.near_m], [fan.far_m]])
    u, v = grid.to_pixels(edges * np.cos(fan.bearings_rad), edges * np.sin(fan.bearings_rad))
    assert min(u.min(), v.min()) >= 0 and u.max() < grid.width and v.max() < grid.height
    assert grid.width * grid.height < 1.05 * MAX_PIXELS


@pytest.mark.parametrize(("x", "y"), [(1.5, -0.7), (0.5, 0.2), (1.9, 0.0)])
def test_a_target_lands_where_the_bearing_table_puts_it(pond, x, y):
    grid = plan_grid(pond.fan, 100)
    spot = np.exp(-((pond.x - x) ** 2 + (pond.y - y) ** 2) / 0.03**2).astype(np.float32)
    picture = FanResampler(pond.fan, grid).draw(spot)
    v, u = (np.average(axis, weights=picture) for axis in np.indices(picture.shape))
    assert grid.to_metres(u, v) == pytest.approx((x, y), abs=0.002)


def test_fine_beams_are_averaged_and_not_aliased():
    fan = fan_of(80, 0, 2)
    resampler = FanResampler(fan, plan_grid(fan, 50))
    stripes = np.tile(np.uint8([0, 200]), (fan.samples, fan.beams // 2))
    levels = resampler.draw(stripes)[resampler.inside > 0]
    assert levels.mean() == pytest.approx(100, abs=2)
    assert levels.std() < 15


def test_a_wall_stays_straight_over_130_degrees_of_uneven_beams():
    fan = FanGeometry(np.arcsin(np.linspace(0.906, -0.906, 512)), 0, 0.01, 500)
    grid = plan_grid(fan, 100)
    ahead_m = fan.ranges_m[:, None] * np.cos(fan.bearings_rad)
    resampler, wall = FanResampler(fan, grid), np.exp(-(((ahead_m - 2) / 0.05) ** 2))
    picture = resampler.draw(wall.astype(np.float32)) * (resampler.inside > 0)
    (u,) = np.nonzero(picture.max(axis=0) > 0.5)
    x_m, y_m = grid.to_metres(u, picture.argmax(axis=0)[u])
    assert np.ptp(y_m) > 8 and np.abs(x_m - 2).max() < 0.04
