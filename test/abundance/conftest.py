import math

import numpy as np
import pytest
import yaml

from aqua_sensing.abundance.tally import SurveyTally
from aqua_sensing.simulation.presets import load_scene
from aqua_sensing.simulation.simulation import Simulation
from aqua_sensing.simulation.study.modelled_detector import modelled_tracks

SITE = {
    "name": "Pond <A>",
    "enclosure": {"shape": "rectangle", "length_m": 7.5, "width_m": 7.5, "depth_m": 2.0},
    "stock": {"length_m": 0.15, "width_m": 0.05, "species": "Largemouth Bass"},
    "sonar": {"vertical_aperture_deg": 12, "range_m": 2, "fov_deg": 80},
}
BEAM_M3 = 2**3 / 3 * math.radians(80) * 2 * math.sin(math.radians(6))


@pytest.fixture
def counts_survey(tmp_path):
    """Writes the counts that a sonar would make of evenly spread fish, overlap included."""

    def write(fish, name="survey", depths=(0.3, 0.65, 1.0, 1.35, 1.7), frames=40, sweeps=4, **site):
        folder = tmp_path / name
        folder.mkdir()
        (folder / "site.yaml").write_text(yaml.safe_dump(SITE | site))
        random = np.random.default_rng(fish)
        lines = ["depth_m,count"]
        for depth in list(depths) * sweeps:
            present = random.poisson(fish / 112.5 * BEAM_M3, frames)
            lines += [f"{depth},{seen:.2f}" for seen in 474.07 * -np.expm1(-present / 474.07)]
        (folder / "counts.csv").write_text("\n".join(lines))
        return folder

    return write


@pytest.fixture(scope="session")
def tally_of():
    """Surveys a simulated pond without rendering it."""

    def survey(*changes, seed=0):
        usual = ["plan.ping_rate_hz=0.5", "plan.dwell_s=6", "plan.travel_s=0", "plan.sweeps=5"]
        simulation = Simulation(load_scene("pond", [*usual, "fish.school_size=1", *changes]), seed)
        tally, random = SurveyTally(simulation.site), np.random.default_rng(seed)
        for info, truth in simulation.truths():
            tally.add_tracks(modelled_tracks(info, truth, random))
        return tally

    return survey
