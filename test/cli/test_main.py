import json
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import aqua_sensing
from aqua_sensing.cli import COMMANDS

AQUA = [sys.executable, "-m", "aqua_sensing.cli"]


def test_help_lists_every_command_and_loads_no_heavy_library():
    script = "import sys, aqua_sensing.cli as c; c.main(['--help']); print(*sys.modules)"
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    *text, modules = run.stdout.splitlines()
    assert set(COMMANDS) <= {line.split()[0] for line in text if line.strip()}
    assert not {"numpy", "pydantic", "cv2", "matplotlib", "rclpy"} & set(modules.split())


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_explains_itself(aqua, command):
    run = aqua(command, "--help")
    assert run.status == 0
    assert f"aqua {command}" in run.out


@pytest.mark.parametrize("name", aqua_sensing.__all__)
def test_the_python_api_has_its_names(name):
    assert getattr(aqua_sensing, name).__module__.startswith("aqua_sensing.")


def test_a_failure_is_one_plain_line_with_the_name_as_typed(aqua):
    Path("[bold]a\x1b.oculus").write_text("not a recording")
    run = aqua("count", "[bold]a\x1b.oculus")
    assert (run.status, run.out, run.err.count("\n")) == (1, "", 1)
    assert run.err.startswith("error: [bold]a\\x1b.oculus: is not a recording")
    assert not Path("results").exists()


def test_the_default_folder_is_new_each_time_and_a_named_one_is_protected(aqua, write_log):
    log = write_log("pond.oculus")
    assert aqua("count", log).out.endswith("Report: results/pond-count/report.html\n")
    assert aqua("count", log).out.endswith("Report: results/pond-count-2/report.html\n")
    assert "--overwrite" in aqua("count", log, "--out", "results/pond-count").err
    assert aqua("count", log, "--out", "results/pond-count", "--overwrite").status == 0


def test_settings_come_from_the_file_and_then_from_set(aqua, write_log):
    Path("s.yaml").write_text("imaging: {gaussian_px: 1, background_s: 5}")
    words = ["count", write_log("a.oculus"), "--out", "o", "--settings", "s.yaml", "--quality"]
    assert "did you mean 'gaussian_px'" in aqua(*words, "--set", "imaging.gausian_px=2").err
    assert aqua(*words, "--set", "imaging.gaussian_px=2").status == 0
    summary = json.loads(Path("o/summary.json").read_text())
    imaging = summary["settings"]["imaging"]
    assert (imaging["gaussian_px"], imaging["background_s"]) == (2, 5)
    assert len(summary["image_quality"]) == 5


def test_kill_leaves_no_results(tmp_path, write_log):
    log, out = write_log("long.oculus", [i / 10 for i in range(1500)]), tmp_path / "out"
    with subprocess.Popen([*AQUA, "count", log, "--out", out], cwd=tmp_path) as process:
        while process.poll() is None and not list(out.glob("*/per_frame.csv")):
            time.sleep(0.02)
        time.sleep(0.1)
        process.send_signal(signal.SIGTERM)
    assert process.returncode == 130
    assert not out.exists()


def test_a_write_that_fails_is_one_line_and_leaves_no_results(tmp_path, write_log):
    resource = pytest.importorskip("resource")
    run = subprocess.run(
        [
            sys.executable,
            "-B",
            *AQUA[1:],
            "count",
            write_log("a.oculus"),
            "--out",
            "out",
            "--video",
        ],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4000, 4000)),
    )
    assert (run.returncode, run.stderr.count("\n")) == (1, 1)
    assert "File too large" in run.stderr
    assert not (tmp_path / "out").exists()


def test_doctor_names_what_is_missing_and_its_fix(aqua, monkeypatch):
    monkeypatch.setitem(sys.modules, "serial", None)
    run = aqua("doctor", "--json")
    report = json.loads(run.out)
    checks = {check["name"]: check for check in report["checks"]}
    assert (run.status, report["ready"], checks["Video export"]["ok"]) == (1, False, True)
    assert "serial" in checks["Libraries"]["detail"]
    assert all(check["ok"] or check["fix"] for check in checks.values())
