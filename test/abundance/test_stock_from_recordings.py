import csv
import json
import shutil
from dataclasses import replace

import cv2
import numpy as np
import pytest
import yaml

from aqua_sensing.abundance.calibration import load_calibration
from aqua_sensing.abundance.estimator import StockEstimator
from aqua_sensing.abundance.jobs.calibrate import calibrate
from aqua_sensing.abundance.jobs.recalibrate import calibration_of
from aqua_sensing.abundance.jobs.stock import stock
from aqua_sensing.abundance.jobs.trend import trend
from aqua_sensing.abundance.report.stock_page import headline
from aqua_sensing.cli import main
from aqua_sensing.core.errors import AquaError
from aqua_sensing.core.frames import SonarFrame
from aqua_sensing.counting.pipeline import context_stage, detection_stage, imaging_stage
from aqua_sensing.detection.stage import DetectionStage
from aqua_sensing.formats.oculus.log import write_oculus_log
from aqua_sensing.formats.recording import open_recording
from aqua_sensing.settings import Settings
from aqua_sensing.simulation.pond.echo import Echo
from aqua_sensing.simulation.pond.job import simulate
from aqua_sensing.simulation.pond.renderer import Renderer
from aqua_sensing.simulation.pond.shoal import Shoal
from aqua_sensing.simulation.pond.view import Viewpoint
from aqua_sensing.simulation.presets import load_scene
from aqua_sensing.simulation.simulation import Simulation
from aqua_sensing.survey.source import open_survey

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
    assert found["low"] < 4000 < found["high"] <= 4.5 * found["low"]
    assert summary["frames"] == summary["frames_used"] == 75
    assert summary["stock_length_m"]["mean"] == pytest.approx(0.152, rel=0.06)


def test_the_independently_rendered_example_holds_its_truth(shared_data, tmp_path):
    found = stock(shared_data / "pond-survey-example", tmp_path / "out")["abundance"]
    assert found["low"] < 4000 < found["high"] <= 4.5 * found["low"]


def test_a_pond_of_pipe_bracket_and_bubbles_is_about_empty(tmp_path):
    found = stock(short_survey(tmp_path / "empty", "fish.count=0"), tmp_path / "out")["abundance"]
    assert found["status"] == "ok"
    assert found["low"] == 0 <= found["estimate"] < 40


def test_test_echoes_are_found_less_often_in_a_crowd_and_change_no_box():
    def recovered(fish):
        scene = load_scene(
            "pond", [*SMALL, "plan.tiers=[0.9]", "plan.dwell_s=5", f"fish.count={fish}"]
        )
        simulation, settings = Simulation(scene, 2), Settings()
        frames = context_stage(settings, simulation.site).run(f for f, _ in simulation.frames())
        plain = DetectionStage(settings, simulation.site)
        probing, gains = detection_stage(settings, simulation.site, plain), []
        for image in imaging_stage(settings, simulation.site).run(frames):
            (found,) = probing.step(image)
            assert np.array_equal(found.boxes.xylwa, plain.step(image)[0].boxes.xylwa)
            gains += list(found.crowding.probes[:, 2])
        return np.mean(gains)

    sparse, dense = recovered(1000), recovered(40_000)
    assert sparse > 0.8
    assert 0.2 < dense < sparse - 0.15


@pytest.fixture(scope="module")
def calibration(survey):
    calibrate(survey, 4000, survey.parent / "calibration.yaml")
    return survey.parent / "calibration.yaml"


@pytest.mark.parametrize("fish_db", [17, 28])
def test_calibrated_tiers_correct_for_changed_echoes_and_say_so(calibration, tmp_path, fish_db):
    later = short_survey(tmp_path / "later", f"echo.fish_db={fish_db}")
    found = stock(later, tmp_path / "out", calibration=calibration)
    assert found["abundance"]["estimate"] == pytest.approx(4000, rel=0.15)
    assert any("stand out" in note for note in found["notes"])


def outdated(calibration, file, **census):
    stored = yaml.safe_load(calibration.read_text())
    stored["conditions"]["counting_version"], stored["software_version"] = [3], "0.4.0"
    stored["censuses"][0] |= census
    file.write_text(yaml.safe_dump(stored))
    return file


def rewritten(survey, folder, change, tiers=slice(None)):
    """A copy of the survey, with `change` applied to the list of pings of these tiers."""
    shutil.copytree(survey, folder)
    for log in sorted(folder.rglob("*.oculus"))[tiers]:
        write_oculus_log(log, change(list(open_recording(log).frames())))
    return folder


def test_a_calibration_is_refused_with_another_range(calibration, tmp_path):
    one_tier = short_survey(tmp_path / "far", "sonar.range_m=3", "plan.tiers=1", "plan.dwell_s=1")
    with pytest.raises(AquaError, match=r"sonar\.range_m is now 3, and was 2"):
        stock(one_tier, tmp_path / "out", calibration=calibration)


def test_an_outdated_calibration_is_remade_from_where_its_census_was(survey, calibration, tmp_path):
    found = stock(
        survey, tmp_path / "out", calibration=outdated(calibration, tmp_path / "old.yaml")
    )
    assert found["calibrated"]
    assert found["abundance"]["estimate"] == pytest.approx(4000, rel=0.01)
    assert "remade" in found["notes"][0]
    assert load_calibration(tmp_path / "out/calibration-remade.yaml") == load_calibration(
        calibration
    )


def test_without_its_census_an_outdated_calibration_is_set_aside(
    survey, summary, calibration, tmp_path
):
    old = outdated(calibration, tmp_path / "old.yaml", survey="gone", path="")
    found = stock(survey, tmp_path / "out", calibration=old)
    assert (found["calibrated"], found["abundance"]) == (False, summary["abundance"])
    assert "release 0.4.0" in found["notes"][0]
    assert "--census" in found["notes"][0]
    other = rewritten(survey, tmp_path / "other", lambda pings: pings[1:], slice(1))
    with pytest.raises(AquaError, match="other: is not the census 'gone'"):
        stock(survey, tmp_path / "again", calibration=old, censuses=[other])


def test_a_bags_calibration_from_release_0_4_0_is_set_aside(shared_data):
    survey = open_survey(shared_data / "stored-by-0.4.0/bag")
    survey.calibration_yaml = (shared_data / "stored-by-0.4.0/calibration.yaml").read_text()
    detector = DetectionStage(survey.settings, survey.site).describe()
    stored = calibration_of(survey, None)
    estimator = StockEstimator(survey.settings, survey.site, stored, detector=detector)
    assert estimator.calibration is None
    assert "not calibrated" in estimator.notes[0]


def test_one_changed_setting_leaves_the_others_of_a_bag(survey, tmp_path, monkeypatch):
    opened = open_survey(survey)
    opened.settings = Settings(detection={"model": "echo"})
    monkeypatch.setattr("aqua_sensing.abundance.jobs.stock.open_survey", lambda *_: opened)
    assert main(["stock", "bag", "--set", "abundance.probe_every=9", "--out", str(tmp_path)]) == 0
    used = json.loads((tmp_path / "summary.json").read_text())["settings"]
    assert (used["detection"]["model"], used["abundance"]["probe_every"]) == ("echo", 9)


def test_the_calibration_of_release_0_4_0_is_remade_from_its_census(shared_data, tmp_path):
    example, old = shared_data / "pond-survey-example", shared_data / "stored-by-0.4.0"
    found = stock(example, tmp_path, calibration=old / "calibration.yaml", censuses=[example])
    assert found["calibrated"]
    assert found["abundance"]["estimate"] == pytest.approx(4000, rel=0.01)


def test_a_dead_sonar_gives_no_number_and_no_loss(survey, summary, tmp_path):
    def blank(pings):
        return [SonarFrame(ping.info, 0 * ping.echo) for ping in pings]

    dead = stock(rewritten(survey, tmp_path / "dead", blank), tmp_path / "out")
    assert (dead["abundance"]["status"], dead["abundance"]["estimate"]) == ("insufficient", None)
    assert dead["reason"].startswith("75 of the 75 pings are blank")
    found = trend([survey.parent / "results", tmp_path / "out"], tmp_path / "trend")
    assert found["loss"]["value"] is None


def test_a_ball_of_fish_makes_the_estimate_a_lower_bound(survey, tmp_path):
    def ball(pings):
        renderer = Renderer(pings[0].info.geometry, Echo(), seed=int(pings[0].info.time_s))
        shoal = Shoal(400, 0.15, 1.2 + 0j, (0.5, 0.5), milling=True)
        return [
            SonarFrame(ping.info, renderer.render(shoal.at(n / 5), Viewpoint(), n / 5)[0])
            for n, ping in enumerate(pings)
        ]

    found = stock(rewritten(survey, tmp_path / "ball", ball, slice(1, 3)), tmp_path / "out")
    assert (found["abundance"]["status"], found["abundance"]["high"]) == ("lower_bound", None)
    assert headline(found)[0].startswith("At least")


def test_frozen_sweeps_and_swapped_stamps_leave_the_stock_as_it_was(survey, summary, tmp_path):
    def swapped(pings):
        one, other = pings[4:6]
        pings[4:6] = SonarFrame(other.info, one.echo), SonarFrame(one.info, other.echo)
        return pings

    folder = rewritten(survey, tmp_path / "faulty", swapped)
    rows = (folder / "tiers.csv").read_text("utf-8-sig").splitlines()
    for row in rows[1:]:
        name = row.partition(",")[0]
        pings = list(open_recording(folder / name).frames())
        frozen = [
            SonarFrame(replace(p.info, time_s=p.info.time_s + 99), pings[7].echo) for p in pings
        ]
        write_oculus_log(folder / f"{name}.again", frozen)
        rows.append(row.replace(name, f"{name}.again"))
    (folder / "tiers.csv").write_text("\n".join(rows))
    found = stock(folder, tmp_path / "out")
    assert found["abundance"]["estimate"] == summary["abundance"]["estimate"]
    assert found["sonar_health"]["frozen"] == 75
    assert any("75 of 150 pings were left out" in note for note in found["notes"])


def test_a_typed_length_ten_times_too_long_changes_neither_count_nor_biomass(
    survey, summary, tmp_path
):
    site = yaml.safe_load((survey / "site.yaml").read_text())
    site["stock"]["length_m"] = 1.52
    (tmp_path / "site.yaml").write_text(yaml.safe_dump(site))
    found = stock(survey, tmp_path / "out", site=tmp_path / "site.yaml")
    assert found["abundance"]["estimate"] == pytest.approx(summary["abundance"]["estimate"], 0.02)
    assert found["stock_length_m"]["mean"] == pytest.approx(summary["stock_length_m"]["mean"], 0.02)
    assert "site.yaml says 152 cm" in found["notes"][-1]


def test_an_audit_sheet_goes_out_blank_and_comes_back_into_the_estimate(
    survey, summary, tmp_path, capsys
):
    options = ["--frames", "8", "--calibration", "a.yaml", "--out", str(tmp_path / "audit")]
    assert main(["audit", str(survey), *options]) == 0
    assert "--calibration a.yaml" in (tmp_path / "audit/report.html").read_text()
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
    assert "Without them it would be" in capsys.readouterr().out
    assert read_back("other", shift_s=86_400) == 1
    assert "another survey" in capsys.readouterr().err

    filled = sheet.read_text()
    assert main(["audit", str(survey), "--out", str(sheet.parent), "--overwrite"]) == 1
    assert "holds your counts" in capsys.readouterr().err
    assert sheet.read_text() == filled
