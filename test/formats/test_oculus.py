from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from aqua_sensing.core.errors import FileError
from aqua_sensing.formats.oculus.log import write_oculus_log
from aqua_sensing.formats.oculus.protocol import encode_ping, parse_ping
from aqua_sensing.formats.oculus.splitter import MessageSplitter
from aqua_sensing.formats.polar import DamagedFrame
from aqua_sensing.formats.recording import open_recording
from aqua_sensing.settings.site import Sonar
from aqua_sensing.survey.context import ContextStage


def times(recording):
    return np.array([frame.info.time_s for frame in recording.frames()])


def test_the_real_capture(shared_data):
    path = shared_data / "oculus-raw-pings" / "three_pings_8bit.raw"
    info = open_recording(path).info()
    assert (info.format, info.frames, info.beams, info.samples) == ("oculus-raw", 3, 256, 703)
    assert (*info.range_m, info.fov_deg) == pytest.approx((0, 703 * 0.00284219, 60), abs=1e-5)
    ping = parse_ping(path.read_bytes())
    assert (ping.head.ping_id, ping.head.device_id) == (415323, 7892)
    assert (ping.temperature_c, ping.pressure_bar) == (None, None)
    assert np.degrees(ping.geometry.bearings_rad[:2]) == pytest.approx([30, 29.74])


@pytest.mark.parametrize("version", [0, 1, 2])
@pytest.mark.parametrize("width", [1, 2, 4])
@pytest.mark.parametrize("gained", [False, True])
def test_every_layout_decodes_to_the_same_scene(w, version, width, gained):
    scene = w.scenes(1)[0] // 4
    gains = np.arange(64) % 4 * 5 + 1 if gained else None
    ping = parse_ping(w.ping(scene, 9, version, width, gains))
    assert np.abs(ping.echo - scene.astype(float)).max() < 0.3
    assert (ping.head.ping_id, ping.geometry.far_m) == (9, pytest.approx(3.2))

    frame = ping.frame(0.0)
    stored = replace(frame, echo=scene.astype(f"u{width}"))
    again = parse_ping(encode_ping(stored, version=version, row_gains=gains)).frame(0.0)
    assert np.array_equal(again.echo, frame.echo)
    assert again.info.sonar == frame.info.sonar
    assert again.info.geometry.matches(frame.info.geometry)


@pytest.mark.parametrize("gains", [[0] * 64, [2**32 - 1] * 64, [0, 2**32 - 1] * 32])
def test_extreme_gains_keep_finite_pixels_with_contrast(w, gains):
    echo = parse_ping(w.ping(w.scenes(1)[0], width=2, gains=np.array(gains))).echo
    assert np.isfinite(echo).all()
    assert echo.max() > 3 * np.median(echo) > 0


def test_bearings_come_from_the_pings_own_table(w, target):
    echo = np.zeros((64, 512), np.uint8)
    echo[40, np.abs(np.degrees(w.sine_bearings(512, 130)) - 35).argmin()] = 255
    x_m, y_m = target(parse_ping(w.ping(echo, fov_deg=130)).frame(0.0))
    assert np.degrees(np.arctan2(y_m, x_m)) == pytest.approx(-35, abs=0.13)


def test_sizes_past_the_limit_or_the_data_are_refused(w):
    with pytest.raises(DamagedFrame, match="limit"):
        parse_ping(w.ping(np.zeros((2, 2049), np.uint8)))
    with pytest.raises(DamagedFrame, match="shorter"):
        parse_ping(w.ping(w.scenes(1)[0])[:-1])


@settings(max_examples=60, derandomize=True, database=None, deadline=None)
@given(piece=st.integers(7, 5000), junk=st.binary(min_size=1, max_size=300), at=st.integers(0, 3))
def test_the_splitter_recovers_from_junk_whatever_the_piece_size(w, piece, junk, at):
    pings = [w.ping(echo, i) for i, echo in enumerate(w.scenes(4, samples=8))]
    ending = [w.other_message(), w.other_message(0x99, b"unknown")]
    stream = b"".join([*pings[:at], junk, *pings[at:], *ending])
    splitter = MessageSplitter()
    found = [m for i in range(0, len(stream), piece) for m in splitter.feed(stream[i : i + piece])]
    assert found == pings + ending
    assert (splitter.skipped, splitter.pending) == (1, 0)


def test_a_capture_may_start_in_the_middle_of_a_ping(w, path):
    w.oculus_raw(path, w.scenes())
    path.write_bytes(path.read_bytes()[500:])
    assert len(times(open_recording(path))) == 5


def test_a_raw_stream_is_timed_by_its_counter_and_says_so(w, path):
    path.write_bytes(b"".join(w.ping(w.scenes(1)[0], number) for number in (7, 8, 11, 0)))
    assert times(open_recording(path)) == pytest.approx([0, 0.1, 0.4, 0.5])
    assert "assume 10 frames a second" in open_recording(path).info().notes[0]
    told = open_recording(path, Sonar(fps=5))
    assert (told.info().duration_s, told.info().notes) == (pytest.approx(1), ())


def test_version_2_pings_bring_their_own_clock(w, path):
    path.write_bytes(b"".join(w.ping(w.scenes(1)[0], i, 2, uptime_s=80 + i / 4) for i in range(3)))
    info = open_recording(path).info()
    assert (info.duration_s, info.notes) == (0.5, ())


@pytest.mark.parametrize("per_second", [1, 1e3, 1e6, 1e9])
@pytest.mark.parametrize("start_s", [12.0, 1.79e9])
@pytest.mark.parametrize("container", ["log", "database"])
def test_the_time_unit_is_told_from_the_spacing(w, path, container, start_s, per_second):
    rows = [((start_s + i / 8) * per_second, 1, w.ping(e, i)) for i, e in enumerate(w.scenes())]
    if container == "log":
        path.write_bytes(w.log_header() + b"".join(w.log_item(p, stamp) for stamp, _, p in rows))
    else:
        w.database(path, rows)
    assert times(open_recording(path)) - start_s == pytest.approx(np.arange(6) / 8, abs=1e-5)


def test_pings_stamped_in_whole_seconds_are_spread_out(w, path):
    true_s = w.START_S + 0.6 + np.arange(100) / 12.5
    w.database(path, [(int(time_s), 1, w.ping(w.scenes(1, 4)[0])) for time_s in true_s])
    found_s = times(open_recording(path))
    assert np.abs(found_s - true_s).max() < 0.15
    assert np.diff(found_s).min() > 0.015


def test_other_records_in_a_log_are_passed_over(w, path, caplog):
    items = [w.log_item(b"settings", w.START_S, kind=1), w.log_item(w.other_message(), w.START_S)]
    for i, echo in enumerate(w.scenes(3)):
        items += [w.log_item(w.ping(echo), w.START_S + i), w.log_item(bytes(16), 0, kind=1010)]
    path.write_bytes(w.log_header() + b"".join(items))
    assert list(times(open_recording(path)) - w.START_S) == [0, 1, 2]
    assert not caplog.records


def test_a_database_with_other_names_and_two_sonars(w, path, caplog):
    first, second = w.scenes(2)
    rows = [(0, 0, b"view settings"), (0, 3, None)]
    for i in range(3):
        rows += [(100 * i, 1, w.ping(first)), (100 * i, 2, w.ping(second))]
    w.database(path, rows, names="a b c d e f")
    assert "--topic 2" in open_recording(path).info().notes[0]
    for topic, echo in ((None, first), ("2", second)):
        frames = open_recording(path, topic=topic).frames()
        assert np.array_equal([frame.echo for frame in frames], [echo] * 3)
    assert not caplog.records


def test_an_encrypted_log_is_refused(w, path):
    path.write_bytes(w.log_header(encryption=1) + bytes(100))
    with pytest.raises(FileError, match="encrypted"):
        open_recording(path).info()


def test_jitter_is_held_back_and_real_changes_are_not(w, path):
    echoes = iter(w.scenes(7, samples=701))
    pings = [
        w.ping(next(echoes)[:700], step_m=0.01),
        w.ping(next(echoes)[:701], step_m=0.009995, gain=50.2),
        w.ping(next(echoes)[:699], step_m=0.010005),
        w.ping(next(echoes)[:700], step_m=0.02),
        w.ping(next(echoes)[:700], step_m=0.02, gain=60),
        w.ping(next(echoes)[:700], step_m=0.02, gain=30, flags=0x19),
        w.ping(next(echoes)[:700], step_m=0.02, gain=45, flags=0x19),
    ]
    path.write_bytes(b"".join(pings))
    frames = list(ContextStage().run(open_recording(path).frames()))
    assert [frame.info.segment for frame in frames] == [0, 0, 0, 1, 2, 3, 3]
    assert frames[2].info.geometry is frames[0].info.geometry
    assert {frame.echo.shape for frame in frames} == {(700, 48)}
    assert frames[3].info.geometry.far_m == pytest.approx(14)


def test_a_written_log_reads_back(w, path):
    frames = [parse_ping(w.ping(e)).frame(w.START_S + i / 4) for i, e in enumerate(w.scenes())]
    write_oculus_log(path, frames)
    for read, frame in zip(open_recording(path).frames(), frames, strict=True):
        assert np.array_equal(read.echo, frame.echo)
        assert (read.info.time_s, read.info.sonar) == (frame.info.time_s, frame.info.sonar)


def test_a_750_khz_ping_is_read_with_its_own_opening(w):
    message = bytearray(w.ping(w.scenes(1)[0], fov_deg=130))
    info = parse_ping(w.put(message, {61: ("d", 750e3)})).frame(0.0).info
    assert (info.sonar.frequency_hz, round(np.degrees(info.geometry.fov_rad))) == (750e3, 130)
