import csv
import json
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import psutil
import pytest

import aqua_sensing as aqua
from aqua_sensing.inputs import finding

NAMES = ["day_2.oculus", "day_10.oculus", "étang/=a.OCULUS"]


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """A scheduler and a worker, each a process of its own on loopback."""
    folder = tmp_path_factory.mktemp("cluster")
    note = folder / "scheduler.json"
    common = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    common += ["--scheduler-file", str(note)]
    worker = ["worker", "--nthreads", "1", "--no-nanny", "--local-directory", str(folder)]
    processes = [
        subprocess.Popen([sys.executable, "-m", "dask", *words, *common], cwd=folder)
        for words in (["scheduler", "--port", "0"], worker)
    ]
    try:
        from distributed import Client

        with Client(scheduler_file=str(note), timeout=120, set_as_default=False) as client:
            client.wait_for_workers(1, 120)
        yield json.loads(note.read_text())["address"]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_a_cluster_gives_the_single_runs_results_and_skips_them_next_time(season, cluster):
    out, address = season / "results", cluster
    (season / "bad.aris").write_text("not a recording")
    summary = aqua.batch(season, out, scheduler=address, video=True)
    table = list(csv.DictReader((out / "batch.csv").read_text().splitlines()))
    assert [(row["input"], row["status"]) for row in table] == [
        ("bad.aris", "failed"),
        *((name, "finished") for name in NAMES),
    ]
    assert "not a recording in a known format" in table[0]["message"]
    assert summary["frames"] == 45
    assert 'href="./runs/%C3%A9tang/%3Da.OCULUS/report.html"' in (out / "report.html").read_text()
    for name, row in zip(NAMES, table[1:], strict=True):
        single = season.parent / "single" / name
        assert float(row["in_view_mean"]) == aqua.count(season / name, single)["in_view"]["mean"]
        for file in ("tracks.csv", "summary.json"):
            assert (out / "runs" / name / file).read_text() == (single / file).read_text()

    (season / "bad.aris").unlink()
    again = aqua.batch(season, out, scheduler=address, video=True)
    assert (again["skipped"], again["runs"]) == (3, summary["runs"][1:])

    (season / NAMES[0]).replace(season / NAMES[1])
    with pytest.raises(aqua.AquaError, match=r"day_10.oculus \(1 in all\).*--overwrite"):
        aqua.batch(season, out, scheduler=address, video=True)
    redone = aqua.batch(season, out, scheduler=address, video=True, overwrite=True)
    assert redone["skipped"] == 1
    assert redone["runs"][0]["in_view.mean"] == again["runs"][0]["in_view.mean"]
    with pytest.raises(aqua.AquaError, match="2 in all"):
        aqua.batch(season, out, scheduler=address)


def test_a_copy_gets_no_row_and_chapters_share_one(cluster, tmp_path):
    card = tmp_path / "in/card"
    card.mkdir(parents=True)
    for seed, name in enumerate(("GH010007", "GH020007", "GH010008")):
        video = cv2.VideoWriter(
            str(card / f"{name}.MP4"), cv2.VideoWriter.fourcc(*"mp4v"), 10, (96, 64)
        )
        for picture in np.random.default_rng(seed).integers(0, 255, (3, 64, 96, 3), "u1"):
            video.write(picture)
        video.release()
    shutil.copy(card / "GH020007.MP4", card.parent / "best bit.mp4")
    summary = aqua.batch(card.parent, tmp_path / "out", job="camera", scheduler=cluster)
    rows = [(run["input"], run["frames"]) for run in summary["runs"]]
    assert rows == [("card/GH010007.MP4", 6), ("card/GH010008.MP4", 3)]
    assert summary["notes"] == ["best bit.mp4 is a copy of GH020007.MP4, and was left out."]


def test_a_change_to_a_recording_outside_the_surveys_folder_is_noticed(season, cluster, tmp_path):
    survey = tmp_path / "surveys/may"
    survey.mkdir(parents=True)
    (survey / "site.yaml").write_text(
        "enclosure: {shape: round, diameter_m: 8, depth_m: 2}\nsonar: {vertical_aperture_deg: 12}"
    )
    (survey / "tiers.csv").write_text(f"file,depth_m\n../../season/{NAMES[0]},0.8\n")
    words = {"folder": survey.parent, "out": tmp_path / "out", "scheduler": cluster}
    assert aqua.batch(job="stock", **words)["finished"] == 1
    assert aqua.batch(job="stock", **words)["skipped"] == 1
    shutil.copy(season / NAMES[1], season / NAMES[0])
    with pytest.raises(aqua.AquaError, match="have since changed"):
        aqua.batch(job="stock", **words)


def test_the_stock_and_track_jobs_fill_their_columns(cluster, tmp_path):
    survey = tmp_path / "in/pond 1"
    survey.mkdir(parents=True)
    (survey / "site.yaml").write_text(
        "enclosure: {shape: round, diameter_m: 8, depth_m: 2}\n"
        "sonar: {vertical_aperture_deg: 12, range_m: 2, fov_deg: 80}"
    )
    counts = (f"{tier / 5 + 0.1:.1f},{10 + i % 3}\n" for tier in range(10) for i in range(100))
    (survey / "counts.csv").write_text("depth_m,count\n" + "".join(counts))
    boxes = (f"{frame},-1,{10 + frame},10,20,10,0.9\n" for frame in range(1, 31))
    (survey / "det.txt").write_text("".join(boxes))
    common = {"folder": tmp_path / "in", "scheduler": cluster}
    (stock,) = aqua.batch(out=tmp_path / "s", job="stock", **common)["runs"]
    assert 0 < stock["abundance.low"] < stock["abundance.estimate"] < stock["abundance.high"]
    (track,) = aqua.batch(out=tmp_path / "t", job="track", pattern="*.txt", fps=10, **common)[
        "runs"
    ]
    assert (track["input"], track["frames"], track["in_view.max"]) == ("pond 1/det.txt", 30, 1)


def test_local_workers_need_no_dask_and_a_killed_one_loses_nothing(
    season, kill_one, tmp_path, monkeypatch
):
    for module in ("dask", "distributed"):
        monkeypatch.setitem(sys.modules, module, None)
    me, out = psutil.Process(), tmp_path / "out"
    others = set(me.children())
    with ThreadPoolExecutor() as pool:
        running = pool.submit(aqua.batch, season, out, workers=2)
        kill_one(lambda: set(me.children()) - others, lambda: not running.done())
        summary = running.result(120)
    assert (summary["finished"], summary["frames"]) == (3, 45)
    assert not list(out.rglob(".unfinished-*"))
    assert set(me.children()) == others


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"job": "weigh"}, "choose .*count, .*stock"),
        ({"job": "stock"}, "holds nothing for the stock job"),
        ({"job": "track"}, "track job needs --fps"),
        ({"calibration": "a.yaml"}, "count job takes no --calibration"),
        ({"site": "absent.yaml"}, "absent.yaml"),
    ],
)
def test_a_wrong_request_is_refused_before_any_work(season, tmp_path, options, cause):
    with pytest.raises(aqua.AquaError, match=cause):
        aqua.batch(season, tmp_path / "out", **options)
    assert not (tmp_path / "out").exists()


def test_finding_tells_recordings_from_other_files_and_from_our_results(season):
    aqua.count(season / NAMES[0], season / "earlier", video=True)
    (season / NAMES[1]).rename(season / "no suffix")
    for name in ("a.png", "b.png", "fan/1.png", "fan/2.png", "._day_2.oculus", "x/TIERS.csv"):
        (season / name).parent.mkdir(exist_ok=True)
        (season / name).write_text("some content")
    found = [path.relative_to(season).as_posix() for path in finding.recordings(season)]
    assert found == [NAMES[0], "no suffix", "fan", NAMES[2]]
    assert list(finding.surveys(season)) == [season / "x"]
