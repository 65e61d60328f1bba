import numpy as np
import pytest
import zstandard
from mcap.reader import make_reader

from aqua_sensing.core.errors import FileError
from aqua_sensing.formats.bag import foreign_messages as foreign
from aqua_sensing.formats.bag.mcap_file import McapFile
from aqua_sensing.formats.bag.message_types import decoder
from aqua_sensing.formats.polar import DamagedFrame
from aqua_sensing.formats.reader import Losses
from aqua_sensing.formats.recording import open_pictures, open_recording


def echoes(path, **options):
    return [frame.echo for frame in open_recording(path, **options).frames()]


def test_real_mcap_files_agree_with_the_reference_reader(shared_data):
    paths = list((shared_data / "rosbag2-samples").glob("mcap/*/*.mcap"))
    assert paths
    for path in paths:
        with path.open("rb") as file:
            stored = list(make_reader(file).iter_messages(log_time_order=False))
        bag, losses = McapFile(path), Losses()
        for name, topic in bag.topics(thorough=False).items():
            expected = [(m.log_time, m.data) for _, channel, m in stored if channel.topic == name]
            assert list(bag.messages(name, losses)) == expected
            assert bag.last_message(name) == (expected[-1] if expected else None)
            assert topic.count == len(expected)
        assert losses == Losses()


def test_the_real_image_bag(shared_data):
    recording = open_pictures(shared_data / "rosbag2-samples" / "sqlite3" / "images.bag")
    assert [time_s for time_s, _ in recording.pictures()] == [0, 1, 2]


@pytest.mark.parametrize("storage", ["MCAP", "SQLITE3"])
def test_a_bag_written_by_rosbags(w, tmp_path, storage):
    from rosbags.rosbag2 import StoragePlugin, Writer

    with Writer(tmp_path / "bag", version=9, storage_plugin=StoragePlugin[storage]) as writer:
        link = writer.add_connection("/sonar", w.PROJECTED, typestore=w.store())
        for _, time_s, message in w.on_topic(w.projected, w.scenes()):
            writer.write(link, int(time_s * 1e9), w.store().serialize_cdr(message, w.PROJECTED))
    assert np.array_equal(echoes(tmp_path / "bag"), w.scenes())
    assert open_recording(tmp_path / "bag").site_yaml is None


@pytest.mark.parametrize("suffix", ["mcap", "db3"])
def test_a_split_bag_without_metadata_whose_last_file_is_empty(w, tmp_path, suffix, caplog):
    entries = list(w.on_topic(w.ensta_ping, w.scenes(12)))
    for i, entry in enumerate(entries):
        getattr(w, suffix)(tmp_path / f"bag_{i}.{suffix.upper()}", [entry])
    (tmp_path / f"bag_12.{suffix}").touch()
    assert np.array_equal(echoes(tmp_path), w.scenes(12))
    assert len(caplog.records) == 1
    info = open_recording(tmp_path).info()
    assert (info.frames, info.duration_s) == (12, pytest.approx(1.1))


def test_the_choice_of_topic(w, path):
    first, second, third = w.scenes(3)
    entries = [*w.on_topic(w.image, [first], "/camera"), *w.on_topic(w.projected, [second], "/a")]
    w.mcap(path, entries)
    assert np.array_equal(echoes(path), [second])
    assert np.array_equal(next(open_pictures(path).pictures())[1], first)
    w.mcap(path, [*entries, *w.on_topic(w.projected, [third], "/b")])
    assert np.array_equal(echoes(path, topic="b"), [third])
    with pytest.raises(FileError, match="--topic: /a, /b"):
        echoes(path)
    with pytest.raises(FileError, match=r"on /c\. It holds /camera \(sensor_msgs/msg/Image\)"):
        echoes(path, topic="/c")


def test_blank_stamps_give_way_to_the_time_of_recording(w, path):
    w.mcap(path, [("/sonar", 50 + i, w.projected(e, 0)) for i, e in enumerate(w.scenes(3))])
    assert [frame.info.time_s for frame in open_recording(path).frames()] == pytest.approx(
        [50, 51, 52]
    )


def test_messages_compressed_one_by_one(w, path):
    w.db3(path, w.on_topic(w.projected, w.scenes()), pack=zstandard.compress)
    assert np.array_equal(echoes(path), w.scenes())


@pytest.mark.parametrize("dtype", ["u1", ">u2", "i2", "u4", "f4", ">f8"])
def test_projected_images_of_any_sample_type(w, dtype):
    scene = w.scenes(1)[0]
    frame = foreign.projected_sonar_frame(w.projected(scene, 0, dtype=dtype), 0)
    assert np.array_equal(frame.echo, scene)
    assert frame.echo.dtype in (np.uint8, np.uint16, np.float32)
    assert frame.info.geometry.far_m == pytest.approx(3.2)


def test_uneven_ranges_are_resampled(w, target):
    ranges = np.geomspace(1, 8, 64)
    frame = foreign.projected_sonar_frame(w.projected(w.scenes(1)[0], 0, ranges=ranges), 0)
    assert np.hypot(*target(frame)) == pytest.approx(ranges[32], abs=0.06)


@pytest.mark.parametrize("whole_message", [False, True])
def test_an_oculus_ping_with_row_gains(w, whole_message):
    scene = w.scenes(1)[0] // 2
    message = w.ensta_ping(scene, 0, np.full(64, 4), whole_message)
    data = bytes(w.store().serialize_cdr(message, w.PING))
    assert np.array_equal(foreign.oculus_frame(decoder(w.PING)(data), 0).echo, scene)


def test_image_encodings(w):
    bgr = np.dstack(w.scenes(3))
    rgba = np.dstack([bgr[..., ::-1], bgr[..., 0]])
    for stored, encoding in ((bgr, "bgr8"), (bgr[..., ::-1], "rgb8"), (rgba, "rgba8")):
        assert np.array_equal(foreign.image_pixels(w.image(stored, 0, encoding, padding=3)), bgr)
    deep = (bgr[..., 0].astype(int) * 200).astype(">u2")
    assert np.array_equal(foreign.image_pixels(w.image(deep, 0, "16UC1")), deep)
    assert np.array_equal(foreign.image_pixels(w.compressed(bgr, 0)), bgr)
    with pytest.raises(DamagedFrame, match="nv21"):
        foreign.image_pixels(w.image(bgr, 0, "nv21"))


def survey_entries(w, version=1):
    def dwell(tier, start_s, status):
        span = (w.START_S + start_s, w.START_S + start_s + 0.2)
        return w.own("Dwell", w.header(0), "", 0, tier, 0.4 * tier, *span, status, "")

    site = w.own("SiteSettings", w.header(0), version, "1.0", "name: Étang", "", "")
    dwells = [dwell(1, 0.05, "planned"), dwell(1, 0.05, "finished"), dwell(2, 0.35, "planned")]
    pings = w.on_topic(w.own_ping, w.scenes(), "/pond/pings")
    return [("/pond/site", 0, site), *pings, *(("/pond/dwells", 0, each) for each in dwells)]


@pytest.mark.parametrize("storage", ["killed mcap", "db3 without definitions"])
def test_only_the_finished_dwells_of_our_own_bag_place_pings(w, path, storage):
    if storage == "killed mcap":
        w.mcap(path, survey_entries(w), finished=False)
    else:
        w.db3(path, survey_entries(w))
    recording = open_recording(path)
    assert recording.site_yaml == "name: Étang"
    placements = [frame.info.placement for frame in recording.frames()]
    assert [place.tier for place in placements] == [None, 1, 1, None, None, None]
    assert [place.settled for place in placements] == [False, True, True, False, False, False]


def test_without_dwells_pings_keep_their_placement_and_gaps_are_told(w, path, caplog):
    entries = list(w.on_topic(w.own_ping, w.scenes()))
    w.mcap(path, entries[:2] + entries[4:])
    assert [frame.info.placement.tier for frame in open_recording(path).frames()] == [7] * 4
    assert "missed 2" in caplog.text


def test_a_bag_from_a_later_release_is_refused(w, path):
    w.mcap(path, survey_entries(w, version=2))
    with pytest.raises(FileError, match="newer"):
        echoes(path)


@pytest.mark.parametrize("storage", ["killed mcap", "db3"])
def test_a_sonar_that_starts_late_in_a_large_bag_is_found(w, path, monkeypatch, storage):
    for module, unit in (("mcap_file", "RECORDS"), ("db3_file", "ROWS")):
        for limit in ("COUNTED", "SAMPLED"):
            monkeypatch.setattr(f"aqua_sensing.formats.bag.{module}._{limit}_{unit}", 5)
    entries = [*w.on_topic(w.image, w.scenes(12), "/camera"), *survey_entries(w)]
    if storage == "db3":
        w.db3(path, entries)
    else:
        w.mcap(path, entries, finished=False)
    recording = open_recording(path)
    assert (recording.info().frames, recording.site_yaml) == (6, "name: Étang")
