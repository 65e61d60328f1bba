import os

import numpy as np
import pytest

from aqua_sensing.core.errors import FileError
from aqua_sensing.formats.recording import is_recording, open_pictures, open_recording
from aqua_sensing.settings.site import Sonar


def test_every_format_puts_starboard_at_negative_y(w, any_kind, path, target, caplog):
    (w.POLAR | w.PICTURED)[any_kind](path, w.scenes())
    recording = open_recording(path, Sonar(range_m=3.2))
    info, frames = recording.info(), list(recording.frames())
    assert (info.frames, info.frames_estimated, len(frames)) == (6, False, 6)
    assert info.duration_s == pytest.approx(0.5, abs=1e-4)
    assert np.diff([frame.info.time_s for frame in frames]) == pytest.approx(0.1, abs=1e-4)
    assert frames[0].echo.shape == (info.samples, info.beams)
    for frame in frames:
        x_m, y_m = target(frame)
        assert y_m < -0.1 * x_m < 0
        assert frame.info.geometry is frames[0].info.geometry
        assert frame.info.sonar is frames[0].info.sonar
    assert not caplog.records
    assert list(path.parent.iterdir()) == [path]


def test_polar_formats_are_lossless(w, polar_kind, path):
    w.POLAR[polar_kind](path, w.scenes())
    assert np.array_equal([frame.echo for frame in open_recording(path).frames()], w.scenes())


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.oculus", b"", "is empty"),
        ("a.avi", b"SOme notes\n" * 200, "not a recording"),
        ("a.mp4", b"ffconcat version 1.0\nfile other.mp4\n", "not a recording"),
        ("a.aris", np.random.default_rng(0).bytes(200_000), "not a recording"),
        ("a.DAT", bytes(range(256)), "Hanjie.*not public.*video"),
        ("a.bag", b"#ROSBAG V2.0\n", "ROS 1"),
        ("a.ddf", b"DDF\2" + bytes(2000), "version 2"),
        ("a.aris", b"DDF\5", "cut off before"),
        ("a.mp4", b"\0\0\0\x18ftypisom" + bytes(100), "damaged video"),
        ("a.png", b"\x89PNG\r\n\x1a\n", "not a whole picture"),
        ("a.db3", b"SQLite format 3\0" + bytes(200), "damaged SQLite"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_no_recording_gets_one_clear_error(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(FileError, match=f"{name}: .*{cause}"):
        open_recording(tmp_path / name).info()


def test_missing_files_empty_folders_and_pipes_are_refused(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    for name, cause in (("gone", "No such file"), (".", "neither images nor"), ("pipe", "pipe")):
        with pytest.raises(FileError, match=cause):
            open_recording(tmp_path / name)
        assert not is_recording(tmp_path / name)


def test_a_camera_job_refuses_pings(w, path):
    w.aris(path, w.scenes())
    with pytest.raises(FileError, match="not pictures"):
        open_pictures(path)


def test_pressure_readings_carry_the_frames_stamps(w, path):
    w.aris(path, w.scenes(2), {524: ("f", 14.5038)})
    assert is_recording(path)
    readings = np.array(list(open_recording(path).pressures()))
    assert readings - (w.START_S, 0) == pytest.approx(np.array([(0, 1), (0.1, 1)]), abs=1e-4)
    pings = [w.put(bytearray(w.ping(w.scenes(1)[0])), {77: ("d", bar)}) for bar in (-1e194, 0.2)]
    path.write_bytes(b"".join(pings))
    assert list(open_recording(path).pressures()) == [(0.1, 0.2)]
