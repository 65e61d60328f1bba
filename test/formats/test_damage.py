from contextlib import suppress

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from aqua_sensing.core.errors import FileError
from aqua_sensing.formats.recording import open_recording
from aqua_sensing.settings.site import Sonar

QUICK = settings(
    max_examples=20,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
# These store each ping's bytes in one piece, so a test can say which frame an offset is in.
PLAIN = ["oculus-log", "oculus-raw", "aris", "didson-3", "didson-4", "mcap", "mcap-chunked"]


def written(w, kind, path, echoes):
    path.unlink(missing_ok=True)
    (w.POLAR | w.PICTURED)[kind](path, echoes)
    return path.read_bytes()


def image_offsets(data, echoes):
    return [max(data.find(echo.tobytes()), data.find(echo[:, ::-1].tobytes())) for echo in echoes]


def numbers(frames, echoes):
    return [[np.array_equal(frame.echo, echo) for echo in echoes].index(True) for frame in frames]


@pytest.mark.parametrize("kind", PLAIN)
@QUICK
@given(whole=st.integers(1, 5), further=st.integers(1, 3072))
def test_a_cut_gives_every_whole_frame_and_one_warning(w, kind, path, caplog, whole, further):
    echoes = w.scenes()
    data = written(w, kind, path, echoes)
    path.write_bytes(data[: image_offsets(data, echoes)[whole - 1] + echoes[0].size + further])
    caplog.clear()
    recording = open_recording(path)
    assert recording.info().frames == whole
    for _ in range(2):
        assert numbers(recording.frames(), echoes) == list(range(whole))
    assert len(caplog.records) == 1
    assert "cut off" in caplog.text
    assert "damaged" not in caplog.text


@pytest.mark.parametrize(
    "kind", ["oculus-log-compressed", "oculus-sqlite", "mcap-zstd", "mcap-lz4", "db3", "avi", "mkv"]
)
@pytest.mark.parametrize("share", [0.57, 0.81])
def test_a_cut_in_a_packed_format_keeps_what_came_before(w, kind, path, caplog, share):
    echoes = w.scenes(24, samples=200)
    data = written(w, kind, path, echoes)
    whole = [frame.echo for frame in open_recording(path, Sonar(range_m=3)).frames()]
    path.write_bytes(data[: int(share * len(data))])
    recording = open_recording(path, Sonar(range_m=3))
    info, frames = recording.info(), list(recording.frames())
    assert share * 24 - 3 <= len(frames) == info.frames < 24
    if kind in w.POLAR:
        assert numbers(frames, whole) == list(range(len(frames)))
    assert len(caplog.records) == 1
    assert "cut off" in caplog.text


@pytest.mark.parametrize("kind", PLAIN)
@pytest.mark.parametrize("accident", ["overwritten header", "lost bytes"])
def test_frames_around_a_damaged_one_are_delivered(w, kind, path, caplog, accident):
    echoes = w.scenes()
    data = bytearray(written(w, kind, path, echoes))
    offsets = image_offsets(data, echoes)
    if accident == "lost bytes":
        del data[offsets[2] + 100 : offsets[2] + 1100]
    else:
        start = offsets[1] + echoes[0].size
        data[start : offsets[2]] = b"\xff" * (offsets[2] - start)
    path.write_bytes(data)
    recording = open_recording(path)
    recording.info()
    assert numbers(recording.frames(), echoes) == [0, 1, 3, 4, 5]
    assert (recording.losses.damaged, recording.losses.cut) == (1, False)
    assert len(caplog.records) == 1
    assert "1 damaged frame skipped" in caplog.text


@pytest.mark.parametrize("kind", ["oculus-sqlite", "db3", "mcap-zstd", "oculus-log-compressed"])
def test_a_ruined_page_costs_only_its_own_frames(w, kind, path, caplog):
    echoes = w.scenes(24, samples=200)
    data = bytearray(written(w, kind, path, echoes))
    page = len(data) // 2 // 4096 * 4096
    data[page : page + 8192] = b"\xff" * 8192
    path.write_bytes(data)
    times = [frame.info.time_s - w.START_S for frame in open_recording(path).frames()]
    delivered = np.rint(np.multiply(times, 10))
    assert len(delivered) >= 20
    assert (delivered[0], delivered[-1]) == (0, 23)
    assert len(caplog.records) == 1


@QUICK
@given(seed=st.integers(0, 2**32))
def test_any_accident_gives_sound_frames_or_a_clear_error(w, polar_kind, path, seed):
    data = written(w, polar_kind, path, w.scenes(4, samples=16))
    path.write_bytes(w.mutate(data, np.random.default_rng(seed)))
    with suppress(FileError):
        recording = open_recording(path)
        assert recording.info().duration_s >= 0
        for frame in recording.frames():
            fan = frame.info.geometry
            assert frame.echo.shape == (fan.samples, fan.beams)
            assert np.isfinite(frame.echo).all()
            assert 0 < fan.area_m2 < 1e8
            assert 0 <= frame.info.time_s < 1e10
