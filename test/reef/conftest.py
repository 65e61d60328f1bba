import pytest

from aqua_sensing.core.settings import load
from aqua_sensing.simulation.reef.scene import ReefScene
from aqua_sensing.simulation.reef.survey import ReefSurvey

SMALL = ("sailing.lines=1", "sailing.crossing_lines=0", "reef.units_per_line=4")


@pytest.fixture(scope="session")
def small():
    """Settings for one short line."""
    return SMALL


@pytest.fixture(scope="session")
def survey():
    def make(*changes, seed=3):
        return ReefSurvey(load(ReefScene, None, [*SMALL, *changes]), seed)

    return make
