"""Whole simulated passes through the bundled model, measured on their stacks."""

import math
from types import SimpleNamespace

import numpy as np
import pytest

from aqua_sensing.core.settings import load
from aqua_sensing.reef.heading import heading_and_side
from aqua_sensing.reef.section.bodies import attitudes
from aqua_sensing.simulation.reef.scene import ReefScene
from aqua_sensing.simulation.study.reef import trial

pytestmark = pytest.mark.usefixtures("unfitted_plots")


def tried(folder, *changes, seed):
    return trial(load(ReefScene, None, [*changes, "sailing.ping_rate_hz=2"]), folder, seed=seed)


def test_steep_hollow_frames_in_pits(small, tmp_path):
    steep = ("reef.frames=1", "reef.tilted=1", "reef.max_tilt_deg=30", "reef.least_tilt=1")
    _, score = tried(tmp_path, *small, *steep, "reef.scoured=1", "reef.clustered=0", seed=1)
    assert (score.once, score.false) == (4, 0)
    assert np.abs(score.errors("tilt_deg")).max() < 2.5
    assert np.abs(score.errors("size_m", relative=True)).max() < 0.1
    sds = [match.listed["subsidence_sd_m2"] for match in score.matches]
    assert (np.abs(score.errors("subsidence_m2")) < 2 * np.array(sds)).all() and max(sds) < 0.7
    assert score.median_errors()["subsidence"] < 0.15


def test_boulders_as_large_as_the_units_are_not_listed(small, tmp_path):
    rocky = ("seabed.rocks=10", "seabed.rock_m=[2,3]", "reef.spacing_m=[9,12]")
    # The network passes over every boulder of the first survey, and marks one of the second.
    _, unmarked = tried(tmp_path / "unmarked", *small, *rocky, seed=2)
    summary, marked = tried(tmp_path / "marked", *small, *rocky, seed=6)
    assert (unmarked.once, unmarked.false) == (marked.once, marked.false) == (4, 0)
    assert summary["reefs"]["boulders"] > 0 and "boulders" in " ".join(summary["notes"])


def seen_from(bearing_deg, heading, lean_deg, mirror):
    """A pass over a unit that leans to the north."""
    angles = np.radians([[0, 0, 0, lean_deg, 0, 0, -heading]])
    turn = math.radians(bearing_deg)
    ahead = np.array([math.sin(turn), math.cos(turn)])
    ways = np.array(
        [[ahead[1], -ahead[0], 0], [mirror * ahead[0], mirror * ahead[1], 0], [0, 0, 1]]
    )
    cube = SimpleNamespace(axes=ways @ attitudes(angles)[0], side_m=2.0)
    return SimpleNamespace(cube=cube, located=SimpleNamespace(axis=ahead))


@pytest.mark.parametrize("mirror", [1, -1])
@pytest.mark.parametrize(
    ("crossing_deg", "lean_deg", "expected"), [(60, 0, 20), (90, 20, 20), (90, 0, math.nan)]
)
def test_crossing_passes_give_a_heading_unless_its_mirror_fits_too(
    crossing_deg, lean_deg, expected, mirror
):
    passes = [seen_from(0, 20, lean_deg, 1), seen_from(crossing_deg, 20, lean_deg, mirror)]
    found, side_m = heading_and_side(passes, np.array([0, math.sin(math.radians(lean_deg))]))
    assert found.value == pytest.approx(expected, abs=3, nan_ok=True)
    assert side_m == pytest.approx(2, rel=0.02)


def test_a_pass_that_misses_the_turn_does_not_spoil_the_heading_or_the_side():
    """It takes the cube's whole width for its side."""
    passes = [seen_from(0, 0, 0, 1), seen_from(60, 45, 0, 1), seen_from(120, 45, 0, 1)]
    passes[0].cube.side_m *= math.sqrt(2)
    found, side_m = heading_and_side(passes, np.zeros(2))
    assert (found.value, side_m) == pytest.approx((45, 2), rel=0.05)
