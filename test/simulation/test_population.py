import math

import numpy as np
import pytest

from aqua_sensing.settings.site import Enclosure, Site
from aqua_sensing.simulation.pond.population import Population
from aqua_sensing.simulation.pond.stocking import Stocking
from aqua_sensing.simulation.pond.view import Reach, Viewpoint
from aqua_sensing.survey.water import Water

POND = Enclosure(shape="rectangle", length_m=4, width_m=3, depth_m=2)
ENCLOSURES = [
    POND,
    Enclosure(shape="round", diameter_m=4, depth_m=2),
    Enclosure(shape="sector", radius_m=2, angle_deg=80, depth_m=1),
]
every_shape = pytest.mark.parametrize("enclosure", ENCLOSURES, ids=lambda one: one.shape)


def whereabouts(enclosure, times, seed=0, **stocking):
    """Plan positions and depths, as times x fish."""
    population = Population(enclosure, Stocking(**stocking), seed)
    ids, moments = np.arange(stocking["count"]), np.array(times, float)[:, None]
    at = np.vstack([population.positions(moment, ids) for moment in moments])
    return at, population.depths(moments[:, 0], ids)


def wall_distance(enclosure, at):
    return Water(Site(enclosure=enclosure)).wall_distance(at.real, at.imag)


def even_spread(enclosure):
    x, y = np.random.default_rng(0).uniform(-2, 4, (2, 1_500_000))
    at = x + 1j * y
    return at[wall_distance(enclosure, at) > 0]


@every_shape
@pytest.mark.parametrize("school_size", [1, 20])
def test_density_is_even_right_up_to_the_walls(enclosure, school_size):
    at, depth = whereabouts(
        enclosure,
        np.arange(5, 120, 4.7),
        count=8000 * (1 + (school_size > 1)),
        school_size=school_size,
    )
    assert wall_distance(enclosure, at).min() > -1e-4

    def shares(points):
        bands = [-1, 0.02, 0.05, 0.1, 0.2, 0.4, 9]
        return np.histogram(wall_distance(enclosure, points), bands)[0] / points.size

    assert shares(at) == pytest.approx(shares(even_spread(enclosure)), rel=0.05)
    layers = np.histogram(depth, 5, (0, enclosure.depth_m))[0] / depth.size
    assert layers == pytest.approx(0.2, rel=0.08)


def test_one_school_comes_to_use_a_whole_round_pond():
    at, _ = whereabouts(ENCLOSURES[1], np.arange(0, 3000, 6), count=50, school_size=50)
    assert np.mean(np.abs(at) < 2 / math.sqrt(2)) == pytest.approx(0.5, abs=0.07)


@every_shape
@pytest.mark.parametrize("school_size", [1, 20])
def test_fish_swim_smoothly_at_their_pace(enclosure, school_size):
    at, depth = whereabouts(enclosure, np.arange(0, 6.5, 0.1), count=200, school_size=school_size)
    pace = np.abs(np.diff(at, axis=0)) / 0.1 / 0.152
    assert np.mean((pace > 0.45) & (pace < 2.1)) > 0.93
    assert np.percentile(pace, 99.8) < 4
    assert np.abs(np.diff(depth, axis=0)).max() < 0.003


def test_resting_fish_drift_two_centimetres_a_second():
    at, _ = whereabouts(POND, [0, 10], count=1000, resting_share=0.3, school_size=10)
    drift = at[1, :300] - at[0, :300]
    assert np.median(np.abs(drift)) == pytest.approx(0.2, rel=0.03)
    assert abs(np.mean(drift)) < 0.03


def test_a_layer_has_its_centre_and_spread():
    _, depth = whereabouts(POND, [0, 99], count=9000, layer_depth_m=0.9, layer_spread_m=0.25)
    assert depth.mean(axis=1) == pytest.approx(0.9, abs=0.01)
    assert depth.std(axis=1) == pytest.approx(0.25, abs=0.01)


def test_a_school_stays_together():
    at, _ = whereabouts(POND, [200], count=400, school_size=200, school_radius_m=0.4)
    for school in at.reshape(2, 200):
        assert 0.3 < np.abs(school - school[:, None]).max() <= 0.8


@every_shape
def test_density_is_halved_at_the_avoided_distance(enclosure):
    at, _ = whereabouts(
        enclosure, [10, 20, 30], count=20000, wall_distance_m=0.2, wall_softness_m=0.04
    )
    bands = [0, 0.08, 0.19, 0.21, 0.35, 9]
    found, even = (
        np.histogram(wall_distance(enclosure, points), bands)[0]
        for points in (at, even_spread(enclosure))
    )
    density = found / even / (found[-1] / even[-1])
    assert density[0] < 0.01
    assert density[2] == pytest.approx(0.47, abs=0.08)


def test_patchy_fish_favour_the_same_place_whatever_the_stock():
    middles = [whereabouts(POND, [30], seed, count=5000, patchiness=1)[0].mean() for seed in (1, 2)]
    assert abs(middles[0] - middles[1]) < 0.06 < 0.2 < abs(middles[0] - (2 + 1.5j))


def test_the_order_of_asking_does_not_matter():
    forward, _ = whereabouts(POND, [3, 50], count=50, school_size=5)
    backward, _ = whereabouts(POND, [50, 3], count=50, school_size=5)
    assert np.array_equal(forward, backward[::-1])
    assert not np.allclose(forward, whereabouts(POND, [3, 50], 1, count=50, school_size=5)[0])


@pytest.mark.parametrize("tilt_rad", [0, 0.4])
def test_the_prefilter_loses_no_fish_and_headings_follow_the_motion(tilt_rad):
    population = Population(POND, Stocking(count=4000, school_size=8, patchiness=0.3), 0)
    view, reach = Viewpoint(0.5, 1, 0.5, 0.7, tilt_rad), Reach(2, 0.7, 0.2)
    times, everyone = np.arange(0, 4.5, 0.3), np.arange(4000)
    for time, fish in zip(times[:, None], population.seen_from(view, reach, times), strict=True):
        at, depth = population.positions(time, everyone)[0], population.depths(time, everyone)[0]
        x, y, z = view.to_sonar(at, depth)
        flat = np.hypot(x, y)
        inside = (flat < 2) & (np.abs(np.arctan2(y, x)) < 0.7) & (np.abs(z) < 0.2 * flat)
        assert inside.sum() > 50
        assert set(everyone[inside]) <= set(fish.ids)
        assert fish.x_m == pytest.approx(x[fish.ids], abs=1e-4)
        assert fish.heading_rad == pytest.approx(np.arctan2(*fish.velocity_m_s.T[::-1]))
