import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from aqua_sensing.abundance import factors, occlusion
from aqua_sensing.abundance.monte_carlo import Scatter, same_distribution
from aqua_sensing.abundance.occlusion import Ellipse

BASS = Ellipse(0.15, 0.05)
FAN = occlusion.sector_area(2.0, 80)


@pytest.mark.parametrize(
    ("count", "occupancy", "published"),
    [
        (7.78, 0.475, 16.50),
        (24.15, 0.685, 36.17),
        (36.48, 0.732, 51.83),
        (42.67, 0.751, 59.52),
        (45.69, 0.765, 62.78),
    ],
)
def test_table_2(count, occupancy, published):
    fish = occlusion.fish_from_count(count, BASS.area_m2, FAN) / occupancy
    assert fish == pytest.approx(published, rel=0.002)


def test_pond_a_trial_1():
    point, extrapolation = Ellipse(1e-4, 1e-4), 210.14
    for body, occupancy, published in ((BASS, 0.569, 5014), (point, 1, 2813)):
        fish = occlusion.fish_from_count(13.39, body.area_m2, FAN) / occupancy * extrapolation
        assert fish == pytest.approx(published, rel=0.002)


def test_fish_that_cover_nine_tenths_of_the_fan():
    assert occlusion.fish_without_overlap(0.9, BASS.area_m2, FAN) == pytest.approx(426, rel=0.002)
    assert occlusion.fish_from_coverage(0.9, BASS.area_m2, FAN) == pytest.approx(1091, rel=0.002)


def test_the_published_coefficients_do_not_give_the_published_factor():
    horizontal = factors.horizontal_coefficient(2.10, 56.25)
    assert horizontal == pytest.approx(0.246, abs=0.001)
    beam = factors.beam_volume(2.0, 80, 12)
    assert factors.extrapolation_factor(112.5, beam, horizontal, 0.5) == pytest.approx(
        17.9, abs=0.1
    )


def test_the_coverage_form_does_not_give_the_published_cage():
    fan = occlusion.sector_area(5.0, 80)
    scale = factors.extrapolation_factor(2200, factors.beam_volume(5.0, 80, 12), 0.60, 0.46)
    fish = occlusion.fish_from_coverage(0.2149, 136.18e-4, fan) * scale
    assert fish == pytest.approx(15_600, rel=0.01)


def test_vertical_coefficient_is_the_shortest_run_with_four_fifths():
    assert factors.vertical_coefficient([1, 20, 20, 20, 10, 10, 9, 5, 3, 2]) == 0.5
    assert factors.vertical_coefficient([1] * 10) == 0.8


def test_eccentricity():
    assert BASS.eccentricity == pytest.approx(0.94, abs=0.005)
    assert Ellipse.from_eccentricity(0.15, BASS.eccentricity).width_m == pytest.approx(0.05)


def test_the_guard_keeps_an_impossible_count_finite():
    most = occlusion.fish_from_coverage(0.95, BASS.area_m2, FAN)
    assert occlusion.fish_from_count(5000, BASS.area_m2, FAN) == most


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.floats(0, 1000))
def test_inversion_undoes_coverage(fish):
    coverage = occlusion.expected_coverage(fish, BASS.area_m2, FAN)
    assert occlusion.fish_from_coverage(coverage, BASS.area_m2, FAN) == pytest.approx(fish)


def test_delta_variance_agrees_with_sampling():
    random = np.random.default_rng(0)
    counts, areas = random.normal(200, 3, 4000), random.normal(BASS.area_m2, 2e-4, 4000)
    sampled = occlusion.fish_from_count(counts, areas, FAN).var()
    assert occlusion.corrected_variance(200, 9, BASS.area_m2, 4e-8, FAN) == pytest.approx(
        sampled, rel=0.08
    )


def test_scattered_ellipses_follow_the_model_and_tight_schools_do_not():
    independent = Scatter(BASS).covered_areas(100, scenes=40)
    expected = FAN * occlusion.expected_coverage(100, BASS.area_m2, FAN)
    assert independent.mean() == pytest.approx(expected, rel=0.02)
    schooled = Scatter(BASS, school_spread_m=0.15).covered_areas(100, scenes=40)
    assert schooled.mean() < 0.9 * expected
    assert same_distribution(independent, schooled)[1] < 0.001
    assert same_distribution(independent, Scatter(BASS).covered_areas(100, 40, seed=1))[1] > 0.05
