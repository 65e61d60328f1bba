import json

import numpy as np
import pytest

from aqua_sensing.cli import main
from aqua_sensing.core.estimate import StockEstimate
from aqua_sensing.simulation.study.design import pond_series
from aqua_sensing.simulation.study.scores import score
from aqua_sensing.simulation.study.trials import TrialResult

pytestmark = pytest.mark.usefixtures("unfitted_plots")


def test_surveys_stay_within_the_stated_ranges():
    for seed in range(12):
        series = pond_series(seed, 4, 20, 4, rendered=False)
        census = series.census.scene
        assert [trial.walls_changed for trial in series.surveys] == [False] * 3 + [True]
        for trial in series.surveys:
            assert 1000 <= trial.scene.fish.count <= 20_000
            assert 0.399 < trial.scene.fish.count / census.fish.count < 2.501
            assert 1 <= trial.scene.fish.length_m / census.fish.length_m <= 1.3
            assert trial.scene.echo == census.echo


def test_a_survey_without_a_number_counts_as_a_miss():
    estimates = [
        StockEstimate("ok", 110, 95, 125),
        StockEstimate("ok", 70, 60, 80),
        StockEstimate("insufficient"),
    ]
    found = score(
        [TrialResult("pond", False, 0, 100, 1, 1, 1, False, 0, {"a": e}) for e in estimates], "a"
    )
    assert (found.surveys, found.refused) == (3, 1)
    assert found.holds_truth == pytest.approx(1 / 3)
    assert found.mean_absolute_error == pytest.approx(0.2)


def test_a_small_accuracy_study_scores_both_methods(tmp_path):
    size = "--seed 0 --rendered 0 --unrendered 1 --cages 0 --sweeps 2 --stations 2 --workers 1"
    assert main(["study", *size.split(), "--out", str(tmp_path)]) == 0
    scores = json.loads((tmp_path / "summary.json").read_text())["scores"]["All ponds"]
    assert scores["calibrated"]["surveys"] == scores["published method"]["surveys"] == 4
    assert scores["calibrated"]["mean_absolute_error"] < 0.15
    assert (
        scores["one station, calibrated"]["median_half_width"]
        > scores["calibrated"]["median_half_width"]
    )


def test_the_overlap_study_tests_observed_frames(tmp_path):
    observed = tmp_path / "frames.csv"
    areas = np.random.default_rng(0).uniform(0.1, 0.6, 50)
    observed.write_text("covered_m2\n" + "\n".join(f"{area:.2f}" for area in areas))
    out = tmp_path / "out"
    assert (
        main(["study", "overlap", "--scenes", "10", "--observed", str(observed), "--out", str(out)])
        == 0
    )
    summary = json.loads((out / "summary.json").read_text())
    departure = summary["mean_departure"]
    assert departure["Tight schools"] < departure["Loose schools"] < departure["Independent"]
    assert abs(departure["Independent"]) < 0.02
    assert len(summary["kolmogorov_smirnov"]) == 3
