"""What must hold for every job: whole results or none, and names that stay text."""

import csv
import json
import shutil
import sys
from pathlib import Path

import pytest

from aqua_sensing.detection import onnx_session
from aqua_sensing.report import folder

pytestmark = pytest.mark.usefixtures("unfitted_plots")

NAME = "=<img src=x onerror=alert(1)>"
SITE = {
    "name": NAME,
    "date": "2027-01-31",
    "enclosure": {"shape": "rectangle", "length_m": 5, "width_m": 5, "depth_m": 1},
    "sonar": {"vertical_aperture_deg": 12, "range_m": 2, "fov_deg": 80},
    "stations": {NAME: {"x_m": 0, "y_m": 2, "heading_deg": 0}},
}
JOBS = {
    "stock": ["stock", "counts"],
    "audit": ["audit", "logged", "--frames", "5"],
    "track": ["track", f"{NAME}.txt", "--fps", "10", "--settings", "zones.json"],
    "init": ["init", f"{NAME}.oculus", "--site", "counts/site.yaml", "--depths", "0.5", "--yes"],
    "trend": ["trend", NAME, "again"],
}


@pytest.fixture
def inputs(aqua, write_log):
    for survey in ("counts", "logged"):
        Path(survey).mkdir()
        Path(survey, "site.yaml").write_text(json.dumps(SITE))
    rows = [f"{depth},{20 + n % 5},{NAME}\n" for depth in (0.2, 0.5, 0.8) for n in range(12)]
    Path("counts/counts.csv").write_text("depth_m,count,station\n" + "".join(rows))
    Path("logged/tiers.csv").write_text(f"file,depth_m\n../{write_log(f'{NAME}.oculus')},0.5")
    Path(f"{NAME}.txt").write_text("".join(f"{n},-1,{5 * n},20,40,12\n" for n in range(1, 30)))
    zones = {"lines": {NAME: [[90, 0], [90, 50]]}, "regions": {NAME: [[0, 0], [99, 0], [0, 99]]}}
    Path("zones.json").write_text(json.dumps({"counting": zones}))


def contents(out):
    return {path: path.is_file() and path.read_bytes() for path in Path(out).rglob("*")}


@pytest.fixture
def on_a_full_disk(aqua):
    resource = pytest.importorskip("resource")

    def run(*words):
        before = resource.getrlimit(resource.RLIMIT_FSIZE)
        resource.setrlimit(resource.RLIMIT_FSIZE, (300, before[1]))
        try:
            return aqua(*words)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, before)

    return run


@pytest.mark.parametrize("job", JOBS)
def test_names_stay_text_and_a_failed_run_keeps_the_earlier_results(
    aqua, inputs, on_a_full_disk, monkeypatch, job
):
    if job == "trend":
        aqua("stock", "counts", "--out", NAME)
        shutil.copytree(NAME, "again")
    words = [*JOBS[job], "--out", "out", "--overwrite"]
    assert aqua(*words).status == 0
    (page,) = (path.read_text("utf-8") for path in Path("out").glob("*.html"))
    assert "<img src=x" not in page and "&lt;img src=x" in page
    for table in Path("out").glob("*.csv"):
        cells = [cell for row in csv.reader(table.read_text("utf-8").splitlines()) for cell in row]
        assert not any(cell.startswith("=") for cell in cells)

    earlier, run = contents("out"), on_a_full_disk(*words)
    assert (run.status, run.err.splitlines()[-1]) == (1, "error: File too large")
    assert contents("out") == earlier

    def interrupt(descriptor):
        raise KeyboardInterrupt

    monkeypatch.setattr(folder.os, "fsync", interrupt)
    assert aqua(*words).status == 130
    assert contents("out") == earlier


def test_a_full_disk_costs_no_census(aqua, inputs, on_a_full_disk):
    words = ["calibrate", "counts", "--known", "700", "--out", "out/pond.yaml", "--overwrite"]
    assert aqua(*words).status == 0
    earlier = contents("out")
    assert "File too large" in on_a_full_disk(*words).err
    assert contents("out") == earlier


def test_a_missing_extra_says_how_to_install_it(aqua, inputs, monkeypatch):
    monkeypatch.setattr(onnx_session, "find_spec", lambda name: None)
    monkeypatch.setitem(sys.modules, "distributed", None)
    Path("model.pt").write_bytes(b"PK")
    assert "pip install '.[train]'" in aqua("count", f"{NAME}.oculus", "--model", "model.pt").err
    assert "[cluster]" in aqua("batch", ".", "--scheduler", "tcp://127.0.0.1:1").err
