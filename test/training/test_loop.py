import csv
import json
import os
import subprocess
import sys

import pytest

from aqua_sensing.core.errors import AquaError
from aqua_sensing.detection.runtime import Model
from aqua_sensing.training.datasets.dataset import read_picture
from aqua_sensing.training.jobs.train import train
from aqua_sensing.training.plan import TrainingPlan

# Refuses, and records, whatever would reach a network or start an installer.
WATCHED = """
import json, re, sys
attempts = []
def watch(event, details):
    online = re.fullmatch(r"socket\\.(connect|send.*|gethostby.*|get.*info)|urllib.*", event)
    started = re.match(r"subprocess|os\\.(system|exec|posix_spawn)", event)
    if online or (started and re.search(r"\\b(pip|uv|apt|curl|wget|conda)\\b", str(details[:2]))):
        attempts.append(f"{event} {details}")
        raise OSError("refused by the test")
sys.addaudithook(watch)
from aqua_sensing.cli import main
for words in json.loads(sys.argv[1]):
    assert main(words) == 0, words
    assert ("torch" in sys.modules) == (words[0] in ("train", "export")), words
assert not attempts, attempts
"""


def test_neither_analysis_nor_training_goes_online_or_installs(bars, learn, tmp_path):
    import numpy as np

    from aqua_sensing.core.context import FrameInfo
    from aqua_sensing.core.frames import SonarFrame
    from aqua_sensing.core.geometry import FanGeometry
    from aqua_sensing.formats.oculus.log import write_oculus_log

    fan = FanGeometry(np.linspace(0.5, -0.5, 64), 0.0, 0.01, 100)
    pings = np.random.default_rng(0).integers(0, 60, (5, 100, 64), np.uint8)
    frames = (SonarFrame(FrameInfo(n / 10, fan), echo) for n, echo in enumerate(pings))
    write_oculus_log(tmp_path / "pond.oculus", frames)
    source, start = bars("detect", ("train", "val", "test")), str(learn("yolo11n", 0.25)[2])
    before = sorted(source.rglob("*"))
    commands = [
        ["count", "pond.oculus", "--model", start, "--out", "counted"],
        ["dataset", "pond.oculus", "--model", start, "--out", "picked"],
        ["evaluate", start, str(source), "--json"],
        ["train", str(source), "--model", start, "--epochs", "1", "--out", "tuned"],
        ["export", "tuned/model.pt", "--out", "again.onnx", "--min-score", "0.4"],
    ]
    # A new user's environment: Ultralytics keeps quiet when it sees that it is under test.
    switches = ("YOLO_", "ULTRALYTICS_", "ORT_", "PYTEST_", "GITHUB_", "XDG_")
    fresh = {key: value for key, value in os.environ.items() if not key.startswith(switches)}
    run = subprocess.run(
        [sys.executable, "-c", WATCHED, json.dumps(commands)],
        cwd=tmp_path,
        env=fresh | {"XDG_CONFIG_HOME": str(tmp_path / "config")},
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0, run.stderr
    assert sorted(source.rglob("*")) == before
    card = Model(tmp_path / "again.onnx").card
    assert (card.min_score, card.classes, card.size) == (0.4, ["bar"], (64, 64))
    assert card.trained_on.startswith("8 pictures") and "before that: 320" in card.trained_on
    held_out = json.loads((tmp_path / "tuned" / "summary.json").read_text())["held_out"]
    assert held_out["split"] == "test"
    assert held_out["map50"] > 0.3  # One step could not have learnt this.


def test_an_export_holds_every_weight_needed_to_go_on(learn):
    import torch

    from aqua_sensing.training.weights import read_start

    _, checkpoint, onnx_file = learn("yolov8n-pose-msa", 0.25)
    (structure, weights, card), exported = read_start(checkpoint), read_start(onnx_file)
    assert (structure, card) == (exported[0], exported[2])
    for key, value in weights.items():
        if not key.endswith("num_batches_tracked"):
            assert torch.equal(exported[1][key].float(), value), key


def test_an_interrupted_run_resumes_where_it_stopped(bars, tmp_path):
    def interrupt(epoch, _):
        if epoch == 2:
            raise KeyboardInterrupt

    source, out, epochs = bars("obb"), tmp_path / "out", []
    plan = TrainingPlan(model="ar-yolov5n+triangle", width=0.25, epochs=4)
    with pytest.raises(KeyboardInterrupt):
        train(source, out, plan=plan, progress=interrupt)
    with pytest.raises(AquaError, match="add --resume or --overwrite"):
        train(source, out, plan=plan)
    summary = train(source, out, resume=True, progress=lambda epoch, _: epochs.append(epoch))
    assert epochs == [3, 4]
    rows = csv.DictReader((out / "epochs.csv").read_text().splitlines())
    assert [row["epoch"] for row in rows] == list("1234")
    assert summary["held_out"] is None
    assert Model(out / "model.onnx").card.network == "ar-yolov5n+triangle"
    assert not (out / "unfinished-training").exists()


@pytest.mark.parametrize(
    ("plan", "cause"),
    [
        ({"model": "yolo11n-pose"}, "learns keypoints, but the labels are upright boxes"),
        ({"model": "yolo12"}, "name a new network: yolo11n"),
        ({"preset": "reeef"}, "choose from general"),
        ({"arguments": {"degres": 5}}, "'degres' is not a valid"),
    ],
)
def test_a_plan_that_cannot_work_is_refused_and_leaves_nothing(bars, tmp_path, plan, cause):
    with pytest.raises(AquaError, match=cause):
        train(bars("detect"), tmp_path / "out", plan=TrainingPlan(**plan))
    assert not (tmp_path / "out").exists()


def test_the_bundled_sonar_model_is_fine_tuned_by_name(bars, tmp_path):
    source, out = bars("obb", ("train", "val")), tmp_path / "out"
    with pytest.raises(AquaError, match="has its own recipe"):
        train(source, out, plan=TrainingPlan(model="sonar-fish", size=64))
    summary = train(source, out, plan=TrainingPlan(model="sonar-fish", epochs=2))
    before, after = Model("sonar-fish"), Model(out / "model.onnx")
    assert after.card.trained_on.endswith(f"before that: {before.card.trained_on}")
    assert (after.card.recipe, after.card.sensor) == ("temporal", "sonar")
    assert summary["held_out"]["frames"] == 8
    picture = read_picture(next(source.rglob("*.png")))
    assert after.detect(picture, 1e-6).scores[0] != before.detect(picture, 1e-6).scores[0]
