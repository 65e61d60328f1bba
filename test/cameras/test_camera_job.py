import json
import re
import shlex
from pathlib import Path

import av
import cv2
import numpy as np
import pytest
import yaml

import aqua_sensing
from aqua_sensing.cameras.foreground import Motion
from aqua_sensing.cli import main
from aqua_sensing.detection.runtime import Model
from aqua_sensing.settings.site import Site
from aqua_sensing.training.camera_fish.data import public_sets
from aqua_sensing.training.datasets.dataset import Dataset
from aqua_sensing.training.jobs.evaluate import score

MANUAL = Path(__file__).resolve().parents[2] / "docs/reference/cameras.md"


def test_the_manual_runs_as_written(pond, film, tmp_path, monkeypatch, rows):
    monkeypatch.chdir(tmp_path)
    large = [cv2.resize(picture, None, fx=2, fy=2) for picture in pond[:12]]
    film(Path("pond.mp4"), large)
    film(Path("season/north_2027-01-31_08-00-00.mp4"), pond[:4])
    film(Path("season/south_2027-01-31_08-00-00.mp4"), pond[4:8])
    for line in re.search(r"```sh\n(.*?)```", MANUAL.read_text(), re.S)[1].splitlines():
        words = shlex.split(line, comments=True)[1:]
        assert main(words + ["--workers", "1"] * (words[0] == "batch")) == 0, line
    (site,) = re.findall(r"```yaml\n(.*?)```", MANUAL.read_text(), re.S)
    assert Site.model_validate(yaml.safe_load(site)).cameras

    out = Path("results/pond-camera")
    summary = json.loads((out / "summary.json").read_text())
    assert (summary["frames"], summary["max_n"], summary["tracks"]) == (12, 3, 3)
    lanes = sorted(float(row["v_px"]) for row in rows(out / "fish.csv"))
    assert lanes == pytest.approx(432 * np.array([0.2, 0.4, 0.6]), abs=15)
    with av.open(out / "annotated.mp4") as video:
        assert video.streams.video[0].frames == 12
    assert len((out / "tracks.mot.txt").read_text().splitlines()) == len(rows(out / "tracks.csv"))
    minutes = rows(Path("results/season-camera/per_minute.csv"))
    assert [(row["camera"], row["time"][:16]) for row in minutes] == [
        (name, "2027-01-31T08:00") for name in ("north", "south")
    ]


def test_frames_that_show_nothing_are_not_zero_fish(pond, film, tmp_path, rows):
    name, out = "=<img src=x>", tmp_path / "out"
    dusk = film(tmp_path / f"{name}.mp4", pond[:8] + [one // 20 for one in pond[:4]] + pond[8:16])
    (tmp_path / "stuck").mkdir()
    for number in range(5):
        cv2.imwrite(str(tmp_path / f"stuck/{number}.png"), pond[0])
    summary = aqua_sensing.camera([dusk, tmp_path / "stuck"], out)
    assert (summary["frames"], summary["usable_frames"]) == (25, 16)
    assert summary["in_view"]["mean"] == pytest.approx(3, abs=0.3)
    assert summary["cameras"]["stuck"]["max_n"] is None
    blank = [row["in_view"] == "" for row in rows(out / "per_frame.csv")]
    assert blank == [False] * 8 + [True] * 4 + [False] * 8 + [True] * 5
    fish = rows(out / "fish.csv")
    assert len({row["track_id"] for row in fish}) == 6 and fish[0]["camera"] == f"'{name}"
    page = (out / "report.html").read_text("utf-8")
    assert "Camera stuck was frozen" in page and "<img src=x" not in page


@pytest.mark.parametrize("fault", ["dark", "blurred"])
def test_a_faulty_camera_gives_no_count(pond, film, tmp_path, capsys, fault):
    spoil = {"dark": lambda one: one // 20, "blurred": lambda one: cv2.blur(one, (25, 25))}[fault]
    video = film(tmp_path / "pond.mp4", map(spoil, pond[:6]))
    assert main(["camera", str(video), "--out", str(tmp_path / "out")]) == 0
    assert f"No count. Camera pond was {fault}." in capsys.readouterr().out
    summary = json.loads((tmp_path / "out/summary.json").read_text())
    assert summary["max_n"] is summary["tracks"] is summary["in_view"]["mean"] is None


@pytest.mark.parametrize("fps", [1, None])
def test_stills_are_counted_one_by_one(pond, tmp_path, rows, fps):
    for number, picture in enumerate([pond[0], pond[20][::, ::-1], pond[39]]):
        cv2.imwrite(str(tmp_path / f"{number}.png"), picture)
    aqua_sensing.camera(tmp_path, tmp_path / "out", fps=fps)
    assert [row["in_view"] for row in rows(tmp_path / "out/per_frame.csv")] == ["3"] * 3


@pytest.mark.parametrize(
    ("model", "why"), [("sonar-fish", "trained on sonar"), ("shrimp-simulated", "use aqua shrimp")]
)
def test_another_jobs_model_is_refused_and_nothing_is_left(
    pond, film, tmp_path, capsys, model, why
):
    video, out = film(tmp_path / "a.mp4", pond[:2]), tmp_path / "out"
    assert main(["camera", str(video), "--model", model, "--out", str(out)]) == 1
    assert why in capsys.readouterr().err and not out.exists()


def test_the_bundled_model_is_small_and_finds_real_fish_in_unseen_clips(shared_data):
    model, sets = Model("camera-fish"), public_sets(shared_data)
    assert model.path.stat().st_size < 10e6
    trained = {sample.recording for sample in sets["deepfish"]}
    late = {sample.recording for sample in sets["late-habitats"]}
    assert not {name[:4] for name in late} & {name[:4] for name in trained}  # For held-out.onnx.
    assert not (trained | late) & {sample.recording for sample in sets["unseen-clips"]}
    unseen = Dataset("clips", sets["unseen-clips"][::6], ["fish"], "detect")
    alone = score(model, unseen, "all", stills=True).figures()["map50"]
    assert score(model, unseen, "all").figures()["map50"] > alone > 0.7


def test_a_video_gives_the_detections_that_its_frames_score_with_their_motion(pond, tmp_path, rows):
    model, motion = Model("camera-fish"), Motion()
    for number, picture in enumerate(pond[:12]):
        cv2.imwrite(str(tmp_path / f"{number:02}.png"), picture)
        expected = model.detect(picture, moved=motion.step(picture)).scores
    aqua_sensing.camera(tmp_path, tmp_path / "out", detections=True)
    found = [row for row in rows(tmp_path / "out/detections.csv") if row["frame"] == "11"]
    assert [float(row["score"]) for row in found] == pytest.approx(expected, abs=0.002)
    assert model.detect(pond[11]).scores != pytest.approx(expected, abs=0.002)
