import datetime
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from aqua_sensing.cameras.sources import open_cameras
from aqua_sensing.core.errors import AquaError
from aqua_sensing.formats.bag.foreign_messages import image_pixels
from aqua_sensing.formats.pictures.dates import date_in, without_date
from aqua_sensing.settings.cameras import without_secrets
from aqua_sensing.settings.site import Site, load_site

MORNING = datetime.datetime(2027, 1, 31, 8, 5, 9)


@pytest.mark.parametrize(
    "name",
    ["tray1_2027-01-31_08-05-09", "tray1-20270131T080509", "2027.01.31 08h05m09 tray1"],
)
def test_dates_as_recorders_write_them(name):
    assert (date_in(name).time_s, without_date(name)) == (MORNING.timestamp(), "tray1")


@pytest.mark.parametrize("name", ["GX010123", "frame_20271341", "31-01-2027", "9202701311"])
def test_other_numbers_are_not_dates(name):
    assert (date_in(name), without_date(name)) == (None, name)


def test_a_day_alone_has_no_time_of_day_and_z_is_utc():
    assert not date_in("pond 2027-01-31.mp4").timed
    assert not date_in("20270131_995012.jpg").timed
    utc = MORNING.replace(tzinfo=datetime.timezone.utc).timestamp()
    assert date_in("2027-01-31T08:05:09.250000Z").time_s == utc + 0.25


@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(st.text("@:/?#&=% é\n", max_size=8), st.text("@:/?#&=%", max_size=4))
def test_no_password_survives(before, after):
    assert (
        without_secrets(f"rtsp://me:{before}SECRET{after}@10.0.0.5:554/a") == "rtsp://10.0.0.5:554"
    )
    assert "SECRET" not in without_secrets("rtsp://10.0.0.5/user=me&password=SECRET")


@pytest.mark.parametrize(
    "cameras", ["{pond: ADDRESS}", "[ADDRESS]", "{pond: [ADDRESS]}", "{pond: {source: [ADDRESS]}}"]
)
def test_a_site_never_shows_its_passwords(tmp_path, cameras):
    (tmp_path / "site.yaml").write_text(
        f"cameras: {cameras}".replace("ADDRESS", "'rtsp://me:SECRET@127.0.0.1/a'")
    )
    try:
        site = load_site(tmp_path / "site.yaml")
        assert site.cameras["pond"].source.endswith("SECRET@127.0.0.1/a")
        shown = site.model_dump_json() + repr(site)
    except AquaError as error:
        shown = str(error)
    assert "cameras" in shown and "SECRET" not in shown


def test_recordings_are_grouped_by_camera_and_ordered_by_date(pond, film, tmp_path):
    names = ("b/2027-01-31/09-00-00", "b/2027-01-31/08-05-09", "a_20270201", "c/v", "d/v")
    for first, name in enumerate(names):
        film(tmp_path / f"{name}.mp4", pond[first:][:2])
    cameras = {camera.name: camera for camera in open_cameras(tmp_path, Site())}
    assert cameras.keys() == {"a", "b", "c v", "d v"}
    infos = [frame.info for frame in cameras["b"].frames()]
    assert [(info.sequence, info.segment) for info in infos] == [(0, 0), (1, 0), (2, 1), (3, 1)]
    assert infos[0].when.replace(tzinfo=None) == MORNING
    assert not next(cameras["c v"].frames()).info.dated


def test_a_file_that_starts_where_the_last_one_ended_continues_it(pond, film, tmp_path):
    for second in (0, 1):
        film(tmp_path / f"tray_2027-01-31_08-00-0{second}.mp4", pond[10 * second :][:10])
    (camera,) = open_cameras(tmp_path, Site())
    assert [frame.info.segment for frame in camera.frames()] == [0] * 20


def test_gopro_chapters_are_one_unbroken_recording_of_one_camera(pond, film, tmp_path):
    card = tmp_path / "left/DCIM/100GOPRO"
    for first, name in enumerate(("GH010198", "GH020198", "GH010199")):
        film(card / f"{name}.MP4", pond[3 * first :][:3])
    film(card / "preview.mp4", [one[::2, ::2].copy() for one in pond[:3]]).rename(
        card / "GL010198.LRV"
    )
    (camera,) = open_cameras(tmp_path, Site())
    infos = [frame.info for frame in camera.frames()]
    assert (camera.name, [info.segment for info in infos]) == ("left", [0] * 6 + [1] * 3)
    assert [info.time_s for info in infos[:6]] == pytest.approx(np.arange(6) / 10)


def test_a_scale_goes_only_to_its_own_camera(pond, film, tmp_path):
    ruler = {"ruler_px": [[0, 0], [30, 40]], "ruler_mm": 100}
    site = Site.model_validate({"cameras": {"tray1": ruler, "tray10": {"mm_per_px": 3}}})
    names = enumerate(("TRAY1_a", "tray10", "tray11"))
    files = [film(tmp_path / f"{name}.mp4", pond[first:][:2]) for first, name in names]
    cameras = open_cameras(files, site)
    assert [camera.mm_per_px for camera in cameras] == [2, 3, None]
    assert "no scale" in cameras[2].notes()[0]
    assert open_cameras(f"tray1={files[2]}", site)[0].mm_per_px == 2

    single = Site.model_validate({"cameras": {"tank": ruler}})
    assert open_cameras(files[2], single)[0].mm_per_px == 2
    assert [camera.mm_per_px for camera in open_cameras(files, single)] == [None] * 3


def test_a_time_lapse_takes_its_times_from_its_names_and_deep_pictures_stay_dark(pond, tmp_path):
    grey = cv2.cvtColor(pond[0], cv2.COLOR_BGR2GRAY).astype(np.uint16)
    cv2.imwrite(str(tmp_path / "IMG_20270131_080509.png"), grey * 16)
    cv2.imwrite(str(tmp_path / "IMG_20270131_200509.png"), grey)
    (camera,) = open_cameras(tmp_path, Site())
    infos = [frame.info for frame in camera.frames()]
    assert [(info.when.hour, info.health.name) for info in infos] == [(8, "OK"), (20, "DARK")]
    assert not camera.notes()


def test_a_real_bag_gives_a_frame_for_each_picture(shared_data):
    bag = next((shared_data / "rosbag2-samples").rglob("images.bag"))
    (camera,) = open_cameras(bag, Site())
    assert len(list(camera.frames())) == camera.frame_count > 0


@pytest.mark.parametrize(
    ("encoding", "rows"),
    [
        ("yuv422", [[90, 81, 240, 81] * 2] * 4),
        ("yuv422_yuy2", [[81, 90, 81, 240] * 2] * 4),
        ("bayer_rggb8", [[255, 0] * 2, [0] * 4] * 2),
        ("bayer_gbrg8", [[0] * 4, [255, 0] * 2] * 2),
        ("bayer_grbg8", [[0, 255] * 2, [0] * 4] * 2),
    ],
)
def test_red_stays_red_in_the_encodings_of_camera_drivers(encoding, rows):
    data = np.uint8(rows)
    message = SimpleNamespace(
        encoding=encoding, width=4, height=4, step=len(data[0]), is_bigendian=0, data=data.tobytes()
    )
    assert image_pixels(message)[1, 1] == pytest.approx((0, 0, 255), abs=2)


@pytest.mark.parametrize(
    ("sources", "cause"),
    [
        ([], "name a recording"),
        (["http://me:SECRET@127.0.0.1/"], "rtsp://"),
        (["a=0", "a=1"], "one name"),
    ],
)
def test_what_cannot_be_watched_is_refused(sources, cause):
    with pytest.raises(AquaError, match=cause) as raised:
        open_cameras(sources, Site())
    assert "SECRET" not in str(raised.value)


def test_of_two_copies_the_one_named_for_its_date_is_kept(pond, film, tmp_path):
    dated = film(tmp_path / "tray_2027-01-31_08-00-00.mp4", pond[:3])
    (tmp_path / "a.mp4").write_bytes(dated.read_bytes())
    (camera,) = open_cameras(tmp_path, Site())
    assert camera.shown == [str(dated)]
