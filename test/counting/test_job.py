import csv
import json
import re
from pathlib import Path

import numpy as np
import pytest

import aqua_sensing as aqua
from aqua_sensing.core.context import FrameInfo
from aqua_sensing.core.frames import SonarFrame
from aqua_sensing.core.geometry import FanGeometry
from aqua_sensing.formats.oculus.log import write_oculus_log
from aqua_sensing.simulation.presets import load_scene
from aqua_sensing.simulation.simulation import Simulation

SCENE = ["sonar.beams=128", "sonar.samples=200", "plan.tiers=[0.8]", "plan.dwell_s=4"]


@pytest.fixture(scope="module")
def pond(tmp_path_factory):
    simulation = Simulation(load_scene("pond", [*SCENE, "fish.count=1000"]), seed=3)
    frames, truths = zip(*simulation.frames(), strict=True)
    path = tmp_path_factory.mktemp("pond") / "étang 1.OCULUS"
    write_oculus_log(path, frames)
    return path, simulation.site, truths


def test_tracks_lie_on_the_simulated_fish(pond, tmp_path):
    path, site, truths = pond
    steps = []
    summary = aqua.count(path, tmp_path, site=site, progress=lambda *step: steps.append(step))
    assert summary == json.loads((tmp_path / "summary.json").read_text())
    assert (summary["frames"], steps[-1]) == (40, (40, 40))
    assert summary["model"]["name"]
    assert summary["settings"] == aqua.Settings().model_dump(mode="json")
    misses_m = []
    for row in csv.DictReader((tmp_path / "tracks.csv").read_text().splitlines()):
        truth = truths[int(row["frame"])]
        misses_m.append(
            np.hypot(truth.x_m - float(row["x_m"]), truth.y_m - float(row["y_m"])).min()
        )
    in_view = round(40 * summary["in_view"]["mean"])
    assert len(misses_m) == in_view - summary["detections"]["brief"] > 40
    assert np.median(misses_m) < 0.03


def test_several_files_are_one_count_in_order_of_time_and_a_copy_is_left_out(pond, tmp_path):
    frames = list(aqua.open_recording(pond[0]).frames())
    for name, part in (("late", frames[25:]), ("early", frames[:25]), ("early (1)", frames[:25])):
        write_oculus_log(tmp_path / f"{name}.oculus", part)
    settings = aqua.Settings(counting={"lines": {"gate": [(0.2, 0), (2, 0)]}})
    whole = aqua.count(pond[0], tmp_path / "whole", settings=settings)
    files = sorted(tmp_path.glob("*.oculus"), reverse=True)
    parts = aqua.count(files, tmp_path / "parts", settings=settings)
    assert (parts["in_view"], parts["lines"]) == (whole["in_view"], whole["lines"])
    assert "early (1).oculus is a copy" in parts["notes"][0]
    passages = list(csv.DictReader((tmp_path / "parts/crossings.csv").read_text().splitlines()))
    names = ["early.oculus" if int(row["frame"]) < 25 else "late.oculus" for row in passages]
    assert names and [row["file"] for row in passages] == names


def test_a_cut_recording_is_counted_and_the_report_says_so(pond, tmp_path, caplog):
    whole = pond[0].read_bytes()
    (tmp_path / "cut.oculus").write_bytes(whole[: round(len(whole) * 10.5 / 40)])
    summary = aqua.count(tmp_path / "cut.oculus", tmp_path / "out")
    assert (summary["frames"], len(caplog.records)) == (10, 1)
    assert "cut.oculus is cut off" in (tmp_path / "out/report.html").read_text()


def test_an_interrupted_count_leaves_nothing(pond, tmp_path):
    def interrupt(done, total):
        if done == 5:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        aqua.count(pond[0], tmp_path / "out", video=True, mot=True, progress=interrupt)
    assert not (tmp_path / "out").exists()


def test_a_survey_folder_brings_its_site_and_its_tiers(pond, tmp_path):
    (tmp_path / "site.yaml").write_text(pond[1].model_dump_json())
    (tmp_path / "tiers.csv").write_text(f"file,depth_m,start_s,end_s\n{pond[0]},0.8,1,2\n")
    summary = aqua.count(tmp_path, tmp_path / "out")
    assert (summary["frames"], summary["site"]["name"]) == (10, "Simulated pond")


@pytest.mark.parametrize(
    ("name", "frames"),
    [("aris-raw-sample/sample.aris", 6), ("oculus-raw-pings/three_pings_8bit.raw", 3)],
)
def test_real_recordings_are_counted(shared_data, tmp_path, name, frames):
    assert aqua.count(shared_data / name, tmp_path)["frames"] == frames


def test_the_examples_of_the_python_page_run(pond, tmp_path, monkeypatch, capsys):
    page = (Path(__file__).resolve().parents[2] / "docs/reference/python.md").read_text()
    (tmp_path / "pond.oculus").symlink_to(pond[0])
    monkeypatch.chdir(tmp_path)
    for example in re.findall(r"```python\n(.*?)```", page, re.DOTALL):
        exec(example, {})
    mean, *_, last = capsys.readouterr().out.splitlines()
    assert float(mean) > 1
    assert last.endswith("m ahead")


def test_a_range_switched_in_mid_file_keeps_places_and_makes_no_burst(tmp_path):
    def ping(number):
        """A fish swims away at 0.2 m/s beside a post, seen at 5 m and then at 10 m."""
        step_m = 5 / 300 if number < 30 else 10 / 300
        fan = FanGeometry(np.linspace(0.5, -0.5, 128), 0.0, step_m, 300)
        x, y = (fan.ranges_m[:, None] * side(fan.bearings_rad) for side in (np.cos, np.sin))
        echo = np.random.default_rng(number).rayleigh(8, x.shape)
        echo += 150 * (((x - 2.5 - 0.02 * number) / 0.2) ** 2 + ((y + 0.6) / 0.05) ** 2 < 1)
        echo += 150 * (np.hypot(x - 4, y - 1) < 0.1)
        return SonarFrame(FrameInfo(1.8e9 + number / 10, fan), echo.astype(np.uint8))

    write_oculus_log(tmp_path / "log", map(ping, range(60)))
    site = aqua.Site(stock={"length_m": 0.4})
    summary = aqua.count(tmp_path / "log", tmp_path / "out", site=site)
    assert summary["in_view"]["max"] == 1 and summary["in_view"]["frames_with_fish"] > 54
    for row in csv.DictReader((tmp_path / "out/tracks.csv").read_text().splitlines()):
        expected = (2.5 + 0.02 * int(row["frame"]), -0.6)
        assert (float(row["x_m"]), float(row["y_m"])) == pytest.approx(expected, abs=0.08)
