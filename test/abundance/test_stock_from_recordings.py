import csv
import json

import cv2
import numpy as np
import pytest
import yaml

from aqua_sensing.abundance.jobs.calibrate import calibrate
from aqua_sensing.abundance.jobs.stock import stock
from aqua_sensing.cli import main
from aqua_sensing.core.errors import AquaError
from aqua_sensing.counting.pipeline import context_stage, imaging_stage
from aqua_sensing.counting.probes import ProbingStage
from aqua_sensing.detection.stage import DetectionStage
from aqua_sensing.settings import Settings
from aqua_sensing.simulation.pond.job import simulate
from aqua_sensing.simulation.presets import load_scene
from aqua_sensing.simulation.simulation import Simulation

pytestmark = pytest.mark.usefixtures("unfitted_plots")

SMALL = ["sonar.beams=256", "sonar.samples=250", "plan.ping_rate_hz=5", "fish.school_size=1"]


def short_survey(folder, *changes, seed=1):
    simulate(
        load_scene("pond", [*SMALL, "plan.tiers=5", "plan.dwell_s=3", *changes]), folder, seed=seed
    )
    return folder


@pytest.fixture(scope="module")
def survey(tmp_path_factory):
    return short_survey(tmp_path_factory.mktemp("pond") / "survey")


@pytest.fixture(scope="module")
def summary(survey):
    return stock(survey, survey.parent / "results")


def test_a_rendered_survey_holds_its_truth_and_measures_its_fish(summary):
    found = summary["abundance"]
    assert found["low"] < 4000 < found["high"] <= 4 * found["low"]
    assert summary["frames"] == summary["frames_used"] == 75
    assert summary["stock_length_m"]["mean"] == pytest.approx(0.152, rel=0.06)


def test_the_independently_rendered_example_holds_its_truth(shared_data, tmp_path):
    found = stock(shared_data / "pond-survey-example", tmp_path / "out")["abundance"]
    assert found["low"] < 4000 < found["high"] <= 4 * found["low"]


def test_a_pond_of_pipe_bracket_and_bubbles_is_about_empty(tmp_path):
    found = stock(short_survey(tmp_path / "empty", "fish.count=0"), tmp_path / "out")["abundance"]
    assert found["status"] == "ok"
    assert found["estimate"] < 40


def test_test_echoes_are_found_less_often_in_a_crowd_and_change_no_box():
    def recovered(fish):
        scene = load_scene(
            "pond", [*SMALL, "plan.tiers=[0.9]", "plan.dwell_s=5", f"fish.count={fish}"]
        )
        simulation, settings = Simulation(scene, 2), Settings()
        frames = context_stage(settings, simulation.site).run(f for f, _ in simulation.frames())
        plain = DetectionStage(settings, simulation.site)
        probing, gains = ProbingStage(plain, plain.detector.detect, 1), []
        for image in imaging_stage(settings, simulation.site).run(frames):
            (found,) = probing.step(image)
            assert np.array_equal(found.boxes.xylwa, plain.step(image)[0].boxes.xylwa)
            gains += list(found.crowding.probes[:, 2])
        return np.mean(gains)

    sparse, dense = recovered(1000), recovered(40_000)
    assert sparse > 0.8
    assert 0.2 < dense < sparse - 0.15


def test_a_calibration_is_refused_with_another_detector_range_or_release(survey, tmp_path):
    calibrate(survey, 4000, tmp_path / "calibration.yaml")
    one_tier = short_survey(tmp_path / "far", "sonar.range_m=3", "plan.tiers=1", "plan.dwell_s=1")
    with pytest.raises(AquaError, match=r"sonar\.range_m is now 3, and was 2"):
        stock(one_tier, tmp_path / "out", calibration=tmp_path / "calibration.yaml")
    with pytest.raises(AquaError, match=r"detector\.name is now echo, and was sonar-fish"):
        stock(
            survey,
            tmp_path / "out",
            calibration=tmp_path / "calibration.yaml",
            settings=Settings(detection={"model": "echo"}),
        )
    earlier = yaml.safe_load((tmp_path / "calibration.yaml").read_text())
    earlier["conditions"]["counting_version"], earlier["software_version"] = [1], "0.1.0"
    (tmp_path / "earlier.yaml").write_text(yaml.safe_dump(earlier))
    with pytest.raises(AquaError, match=r"release 0\.1\.0.*no new census is needed"):
        stock(survey, tmp_path / "out", calibration=tmp_path / "earlier.yaml")


def test_an_audit_sheet_goes_out_blank_and_comes_back_into_the_estimate(
    survey, summary, tmp_path, capsys
):
    assert main(["audit", str(survey), "--frames", "8", "--out", str(tmp_path / "audit")]) == 0
    sheet = tmp_path / "audit" / "audit.csv"
    with sheet.open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert [row["count"] for row in rows] == [""] * 8
    assert cv2.imread(str(sheet.parent / rows[0]["picture"])).std() > 5

    def read_back(name, shift_s=0):
        lines = [f"{row['frame']};{float(row['time_s']) + shift_s};60" for row in rows]
        sheet.write_text("\n".join(["Frame;time_s;Count", *lines]))
        return main(["audit", str(survey), "--counts", str(sheet), "--out", str(tmp_path / name)])

    assert read_back("out") == 0
    audited = json.loads((tmp_path / "out" / "summary.json").read_text())
    expected = summary["abundance"]["estimate"] * audited["audit"]["ratio"]
    assert audited["audit"]["ratio"] > 1.2
    assert audited["abundance"]["estimate"] == pytest.approx(expected, abs=3)
    assert read_back("other", shift_s=86_400) == 1
    assert "another survey" in capsys.readouterr().err
