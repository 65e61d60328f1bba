import json
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import av
import pytest

from aqua_sensing.cameras.job import FishJob
from aqua_sensing.cameras.loop import watch
from aqua_sensing.cameras.sources import open_cameras
from aqua_sensing.cameras.types import Health
from aqua_sensing.cli import main
from aqua_sensing.devices import camera as device
from aqua_sensing.report.running_folder import RunningFolder
from aqua_sensing.report.video import VideoWriter
from aqua_sensing.settings import Settings
from aqua_sensing.settings.site import Site

PATIENCE_S = 60


@pytest.fixture
def serve(pond, film, tmp_path):
    """serve(port) starts a real RTSP server, and gives its process and its port."""
    video, started = film(tmp_path / "pond.mp4", pond), []

    def start(port=0):
        script = Path(__file__).with_name("rtsp_server.py")
        try:
            server = subprocess.Popen(
                ["/usr/bin/python3", script, video, str(port), "SECRET"],
                stdout=subprocess.PIPE,
                env={"HOME": str(tmp_path)},
            )
            started.append(server)
            return server, int(server.stdout.readline())
        except (OSError, ValueError):
            pytest.skip(
                "needs python3-gi, gir1.2-gst-rtsp-server-1.0 and gstreamer1.0-plugins-good"
            )

    yield start
    for server in started:
        server.kill()
        server.communicate()


def test_a_camera_that_drops_out_is_reported_and_picked_up_again(
    serve, tmp_path, monkeypatch, caplog, rows
):
    server, port = serve()
    monkeypatch.setattr(device, "RETRY_S", 0.1)
    monkeypatch.setattr(device, "SILENCE_S", 1.5)
    cameras = open_cameras(f"rtsp://me:SECRET@127.0.0.1:{port}/pond", Site())
    out, stop, seen, steps = tmp_path / "out", threading.Event(), threading.Condition(), []

    def note(view):
        with seen:
            steps.append(view.info.health)
            seen.notify()

    def reach(health, frames):
        with seen:
            assert seen.wait_for(lambda: steps[-frames:] == [health] * frames, PATIENCE_S), steps

    settings = Settings.model_validate({"tracking": {"lag_s": 0}})
    with FishJob(out, cameras, settings, Site()) as job, ThreadPoolExecutor(1) as thread:
        watching = thread.submit(watch, job, stop=stop, on_result=note)
        try:
            reach(Health.OK, 6)
            server.kill()
            reach(Health.OFFLINE, 1)
            assert json.loads((out / "summary.json").read_text())["running"]
            assert len(rows(out / "per_frame.csv")) >= 6
            serve(port)
            reach(Health.OK, 2)
        finally:
            stop.set()
        summary = watching.result()

    assert (summary["max_n"], summary["running"]) == (3, False)
    assert summary["inputs"] == [f"rtsp://127.0.0.1:{port}"]
    assert [row["health"] for row in rows(out / "health.csv")][-3:] == ["ok", "offline", "ok"]
    assert "is offline" in caplog.text
    assert "SECRET" not in caplog.text + "".join(path.read_text() for path in out.iterdir())


def test_a_wrong_password_ends_the_run_at_once(serve, tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    assert main(["camera", f"rtsp://me:WRONG@127.0.0.1:{serve()[1]}/pond"]) == 1
    said = capfd.readouterr().err
    assert "refused the user name or password" in said and "WRONG" not in said
    assert not list(tmp_path.glob("results/*"))


def test_an_absent_device_gives_no_count(tmp_path, monkeypatch, capfd):
    monkeypatch.setattr(device, "SILENCE_S", 0.5)
    words = ["camera", "/dev/v4l/by-id/absent", "--minutes", "0.001", "--out", str(tmp_path)]
    assert main(words) == 0
    said = capfd.readouterr()
    assert "No count. Camera camera1 was offline" in said.out and "is absent" in said.err
    assert json.loads((tmp_path / "summary.json").read_text())["max_n"] is None


def test_a_slow_reader_loses_the_oldest_pictures_and_says_how_many():
    feed = device.Feed()
    for number in range(device.WAITING_PICTURES + 3):
        feed.put((number, None))
    assert (next(feed.pictures(threading.Event()))[0], feed.dropped) == (3, 3)


def test_a_live_run_that_fails_to_start_keeps_the_results_that_it_would_replace(tmp_path):
    with RunningFolder(tmp_path) as folder:
        folder.table("a.csv", ["earlier"])
        folder.write_text("summary.json", "{}")
    earlier = {path: path.read_bytes() for path in tmp_path.iterdir()}
    with pytest.raises(KeyError), RunningFolder(tmp_path, overwrite=True) as folder:
        folder.table("a.csv", ["later"])
        folder.table("b.csv", ["later"])
        raise KeyError
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == earlier


def test_a_growing_video_plays_before_it_is_closed(pond, tmp_path):
    writer = VideoWriter(tmp_path / "a.mp4", growing=True)
    for number, picture in enumerate(pond):
        writer.add(picture, number / 2)
    with av.open(tmp_path / "a.mp4") as video:
        assert sum(1 for _ in video.decode(video=0)) >= 8
    writer.close()
