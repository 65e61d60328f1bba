import json
import subprocess
import sys

import pytest

from aqua_sensing.cli import main
from aqua_sensing.formats.bag import db3_file as bag_sqlite
from aqua_sensing.formats.bag import mcap_file as bag_mcap
from aqua_sensing.formats.oculus import file as oculus_file
from aqua_sensing.formats.recording import open_recording
from aqua_sensing.formats.sound_metrics import file as sound_metrics


def test_json(w, path, capsys):
    w.oculus_log(path, w.scenes())
    assert main(["info", str(path), "--json"]) == 0
    assert json.loads(capsys.readouterr().out) == {
        "format": "oculus-log",
        "frames": 6,
        "duration_s": 0.5,
        "beams": 48,
        "samples": 64,
        "range_m": [0, 3.2],
        "fov_deg": 60,
        "frames_estimated": False,
        "notes": [],
    }


def test_text_for_a_fan_video(w, path, capsys):
    w.PICTURED["avi"](path, w.scenes())
    assert main(["info", str(path)]) == 0
    assert "--range-m" in capsys.readouterr().out
    assert main(["info", str(path), "--range-m", "8", "--fov-deg", "60"]) == 0
    assert "range_m     0.000 to 8.000\nfov_deg     60.0" in capsys.readouterr().out


def test_a_bad_file_is_one_line(path, capsys):
    path.write_text("no sonar here")
    assert main(["info", str(path)]) == 1
    assert capsys.readouterr().err.count("\n") == 1


def test_a_sonar_log_needs_no_heavy_library(w, path):
    w.oculus_log(path, w.scenes())
    script = "import sys, aqua_sensing.cli as c; c.main(sys.argv[1:]); print(*sys.modules)"
    command = [sys.executable, "-c", script, "info", str(path)]
    loaded = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    assert not {"av", "cv2", "rosbags", "scipy", "PIL"} & set(loaded)


@pytest.mark.parametrize("cut", [False, True])
def test_a_file_too_large_to_count_is_estimated(w, polar_kind, path, monkeypatch, cut):
    for module in (oculus_file, sound_metrics):
        monkeypatch.setattr(module, "COUNTED_FRAMES", 50)
    monkeypatch.setattr(bag_mcap, "_COUNTED_RECORDS", 50)
    monkeypatch.setattr(bag_mcap, "_SAMPLED_RECORDS", 40)
    monkeypatch.setattr(bag_sqlite, "_SAMPLED_ROWS", 40)
    monkeypatch.setattr(bag_sqlite, "_COUNTED_ROWS", 50)
    w.POLAR[polar_kind](path, w.scenes(200))
    if cut:
        path.write_bytes(path.read_bytes()[:-20_001])
    info = open_recording(path).info()
    times = [frame.info.time_s for frame in open_recording(path).frames()]
    assert info.frames == pytest.approx(len(times), rel=0.08 if info.frames_estimated else 0)
    assert info.duration_s == pytest.approx(times[-1] - times[0], abs=0.11)
