import cv2
import numpy as np
import pytest

from aqua_sensing.core.errors import FileError
from aqua_sensing.formats.pictures.fan_finder import NoFan
from aqua_sensing.formats.pictures.fan_unwrap import FanUnwrapper
from aqua_sensing.formats.pictures.palettes import Palette
from aqua_sensing.formats.pictures.pings import PictureFrames
from aqua_sensing.formats.recording import open_pictures, open_recording
from aqua_sensing.settings.site import Sonar


def first_frame(path, **sonar):
    return next(open_recording(path, Sonar(**sonar)).frames())


def where(fov_deg, range_m=10):
    """The target of `scenes(..., 200, 96)`."""
    bearing = -np.radians((72 / 95 - 0.5) * fov_deg)
    return 100.5 / 200 * range_m * np.array([np.cos(bearing), np.sin(bearing)])


def decorated(picture, number):
    picture = picture.copy()
    cv2.putText(picture, f"12:00:{number:02}", (5, 14), 0, 0.45, (255, 255, 255), 1)
    for row in range(60, 300, 60):
        cv2.putText(picture, "2.5 m", (60 + row // 3, row), 0, 0.4, (255, 255, 255), 1)
    picture[20:250, -18:-4] = np.linspace(255, 0, 230)[:, None, None]
    return picture


@pytest.mark.parametrize("fov_deg", [30, 70, 130])
@pytest.mark.parametrize(
    ("palette", "surround", "near", "turned"),
    [
        (cv2.COLORMAP_BONE, 0, 0.0, False),
        (cv2.COLORMAP_JET, 255, 0.2, False),
        (cv2.COLORMAP_HOT, 70, 0.1, True),
    ],
)
def test_a_labelled_fan_is_found_and_measured(
    w, path, target, fov_deg, palette, surround, near, turned
):
    look = {"near": near, "surround": surround, "palette": palette}
    fans = [
        w.fan_picture(e, fov_deg, (560, 320), (270, 300), 270, **look) for e in w.scenes(4, 200, 96)
    ]
    pictures = [decorated(fan, i) for i, fan in enumerate(fans)]
    w.video(path, [cv2.flip(picture, -1) for picture in pictures] if turned else pictures)
    frame = first_frame(path, range_m=10)
    fan = frame.info.geometry
    assert np.degrees(fan.fov_rad) == pytest.approx(fov_deg, abs=1)
    assert fan.near_m == pytest.approx(10 * near, abs=0.25)
    in_picture = np.array([270, 300]) - 27 * where(fov_deg)[::-1]
    u, v = np.rint([559, 319] - in_picture if turned else in_picture)
    assert fan.picture.to_metres(u, v) == pytest.approx(where(fov_deg), abs=0.15)
    x_m, y_m = where(fov_deg)
    row = np.abs(fan.ranges_m - np.hypot(x_m, y_m)).argmin()
    column = np.abs(fan.bearings_rad - np.arctan2(y_m, x_m)).argmin()
    assert frame.echo[row - 3 : row + 4, column].max() > 2.5 * np.median(frame.echo)


def test_an_apex_outside_the_picture_sets_the_near_range(w, path, target):
    w.images(
        path, [w.fan_picture(e, 30, (260, 340), (129.5, 479), 480) for e in w.scenes(2, 200, 96)]
    )
    frame = first_frame(path, range_m=10, fov_deg=30)
    assert frame.info.geometry.near_m == pytest.approx(10 * 140 / 480, abs=0.1)
    assert target(frame) == pytest.approx(where(30), abs=0.08)
    cropped = first_frame(path, range_m=10, near_m=4)
    assert cropped.info.geometry.near_m == 4
    assert target(cropped) == pytest.approx(where(30), abs=0.08)


def test_a_picture_resized_unevenly_is_read_by_the_given_opening(w, path, target):
    fans = [w.fan_picture(echo, 90, (440, 310)) for echo in w.scenes(2, 200, 96)]
    w.images(path, [cv2.resize(fan, (300, 310)) for fan in fans])
    assert target(first_frame(path, range_m=10, fov_deg=90)) == pytest.approx(where(90), abs=0.1)


def test_an_opening_that_contradicts_the_picture_is_not_used(w, path):
    w.images(path, [w.fan_picture(echo) for echo in w.scenes(2)])
    info = open_recording(path, Sonar(range_m=10, fov_deg=130, fps=5)).info()
    assert info.fov_deg == pytest.approx(60, abs=1)
    assert "not 130" in info.notes[0]


def test_a_fan_cut_by_the_sides_says_how_much_is_missing(w, path, target):
    w.images(path, [w.fan_picture(echo, 120, (380, 310)) for echo in w.scenes(2, 200, 96)])
    assert target(first_frame(path, range_m=10)) == pytest.approx(where(120), abs=0.1)
    assert "cuts off" in open_recording(path, Sonar(range_m=10, fps=5)).info().notes[0]


def test_a_fan_that_fades_into_the_surround_needs_its_opening(w, path, target):
    rng = np.random.default_rng(0)
    chance = np.linspace(1, 0.02, 200)[:, None] ** 3 * np.hanning(100)[2:-2] ** 0.5 + 0.001
    echoes = [
        np.where((rng.random(e.shape) < chance) | (e > 99), e, 0) for e in w.scenes(12, 200, 96)
    ]
    w.images(path, [w.fan_picture(echo, 30, (300, 420), near=0.1) for echo in echoes])
    assert target(first_frame(path, range_m=10, fov_deg=30)) == pytest.approx(where(30), abs=0.2)
    assert "far edge" in open_recording(path, Sonar(range_m=10, fov_deg=30, fps=5)).info().notes[0]


def test_targets_on_a_blank_fan_that_fills_the_picture(w, path, target):
    echoes = [np.where(echo > 99, echo, 0) for echo in w.scenes(2, 200, 96)]
    w.images(path, [w.fan_picture(e, 60, (300, 300), (149.5, 299.5), 300) for e in echoes])
    assert target(first_frame(path, range_m=10, fov_deg=60)) == pytest.approx(where(60), abs=0.05)


def scattered_fish(pictures, fish):
    rng, echoes = np.random.default_rng(0), np.zeros((pictures, 200, 96), np.uint8)
    for echo in echoes:
        for row, column in zip(rng.integers(0, 200, fish), rng.integers(0, 96, fish), strict=True):
            echo[row : row + 3, column : column + 4] = 180
    return echoes


def test_fish_in_black_water_show_the_fan_within_its_margins(w):
    fans = [w.fan_picture(e, 60, (340, 340), (169.5, 319.5), 300) for e in scattered_fish(12, 30)]
    fan = FanUnwrapper(fans, 5, 0, 60).fan
    assert (fan.apex_v, fan.far_px) == pytest.approx((319.5, 300), abs=6)


def test_one_school_in_black_water_is_given_no_fan():
    picture = cv2.circle(np.zeros((300, 500), np.uint8), (250, 150), 90, 200, -1)
    with pytest.raises(NoFan, match="--apex-px"):
        FanUnwrapper([picture], 5, 0, 60)


def test_a_half_circle_is_a_fan(w, path, target):
    w.images(path, [w.fan_picture(e, 180, (440, 220)) for e in w.scenes(2, 200, 96)])
    assert target(first_frame(path, range_m=10)) == pytest.approx(where(180), abs=0.1)


@pytest.mark.parametrize("kind", ["camera", "blank", "sideways"])
def test_pictures_with_no_upright_fan_are_refused(w, path, kind):
    echo = w.scenes(1, 200, 240)[0]
    picture = {"camera": echo * 3, "blank": echo * 0, "sideways": w.fan_picture(echo).T}[kind]
    w.images(path, [picture, picture[::-1]])
    with pytest.raises(FileError, match="no fan"):
        first_frame(path, range_m=10, fov_deg=60)


@pytest.mark.parametrize(
    "name", ["JET", "TURBO", "HOT", "BONE", "VIRIDIS", "INFERNO", "OCEAN", "PARULA"]
)
def test_palettes_become_a_rising_intensity(name):
    ramp = cv2.applyColorMap(np.arange(256, dtype=np.uint8)[None], getattr(cv2, f"COLORMAP_{name}"))
    seen = ramp[0, np.random.default_rng(0).gamma(3, 12, 3000).clip(0, 255).astype(int)]
    levels = Palette(seen).intensity(ramp)[0].astype(int)
    assert (np.diff(levels[::51]) > 0).all()
    assert (np.maximum.accumulate(levels) - levels).max() <= 6


def test_dark_echoes_on_white_are_turned_over(w, path, target):
    w.images(path, [255 - w.fan_picture(echo) for echo in w.scenes(2, 200, 96)])
    assert target(first_frame(path, range_m=10)) == pytest.approx(where(60), abs=0.1)


def test_a_video_is_described_without_a_range_but_not_read(w, path):
    w.PICTURED["avi"](path, w.scenes())
    recording = open_recording(path)
    assert (recording.info().frames, recording.info().range_m) == (6, None)
    with pytest.raises(FileError, match="--range-m"):
        next(recording.frames())
    assert [time_s for time_s, _ in open_pictures(path, fps=4).pictures()][-1] == 1.25


def test_a_folder_as_people_keep_it(w, path, caplog):
    fans = [w.fan_picture(echo).astype(np.uint16) * (4 + i) for i, echo in enumerate(w.scenes(12))]
    w.images(path, fans, ".PNG")
    (path / "._frame_1.PNG").write_bytes(b"resource fork")
    (path / "notes.txt").write_text("calm")
    (path / "frame_5.PNG").write_bytes((path / "frame_5.PNG").read_bytes()[:900])
    frames = list(open_recording(path, Sonar(range_m=5, fps=2)).frames())
    kept = np.delete(np.arange(12), 5)
    assert [frame.info.time_s for frame in frames] == list(kept / 2)
    assert [frame.echo.max() for frame in frames] == list(200 * (4 + kept))
    assert len(caplog.records) == 1
    assert "frame_5.PNG" in caplog.text


@pytest.mark.parametrize("clip", ["lamprey1", "lamprey2", "lamprey5"])
def test_the_real_didson_opening_is_measured(shared_data, clip):
    path = shared_data / "sonar-didson-fish-clips" / f"{clip}.avi"
    assert open_recording(path, Sonar(range_m=10)).info().fov_deg == pytest.approx(28.5, abs=0.4)


def test_the_real_pike_clip_agrees_with_its_burnt_in_labels(shared_data):
    path = shared_data / "sonar-didson-fish-clips" / "pike1.avi"
    frame = first_frame(path, range_m=5.42)
    for label_m, u, v in ((1.0, 297, 469), (3.0, 347, 271), (5.0, 397, 72)):
        assert np.hypot(*frame.info.geometry.picture.to_metres(u, v)) == pytest.approx(
            label_m, rel=0.04
        )
    assert frame.echo.max() < 200, "the white labels lie outside the fan"


def test_dark_water_before_a_bright_seabed_is_part_of_the_fan(w, path):
    brightness = np.where(np.arange(200) < 50, 0.2, 3)[:, None]
    echoes = [np.uint8(np.minimum(echo * brightness, 255)) for echo in w.scenes(2, 200, 96)]
    w.images(path, [w.fan_picture(echo) for echo in echoes])
    assert first_frame(path, range_m=10).info.geometry.near_m == 0


def graded(curve):
    table = np.clip(curve(np.arange(256.0)), 0, 255).astype(np.uint8)
    return lambda picture: cv2.LUT(picture, table)


EXPORTS = {
    "mirrored": lambda picture: cv2.flip(picture, 1),
    "halved": lambda picture: cv2.resize(picture, None, None, 0.5, 0.5, cv2.INTER_AREA),
    "gamma 0.5": graded(lambda grey: 255 * (grey / 255) ** 0.5),
    "gamma 2": graded(lambda grey: 255 * (grey / 255) ** 2),
    "clipped blacks": graded(lambda grey: (grey - 60) * 1.3),
    "jet": lambda picture: cv2.applyColorMap(picture, cv2.COLORMAP_JET),
}


@pytest.mark.parametrize(
    "clip", ["sonar-real-schools/smolts.mov", "sonar-didson-fish-clips/pike1.avi"]
)
def test_a_real_clip_has_one_fan_however_it_was_exported(shared_data, clip):
    pictures = [picture for _, picture in open_pictures(shared_data / clip).pictures()]
    pictures = pictures[:: len(pictures) // 8]
    plain = FanUnwrapper(pictures, 5, 0, None).fan
    for name, change in EXPORTS.items():
        fan = FanUnwrapper(map(change, pictures), 5, 0, 28.8).fan
        fan = fan.scaled(2 if name == "halved" else 1)
        assert fan.half_angle_rad == pytest.approx(plain.half_angle_rad, rel=0.01), name
        assert (fan.apex_v, fan.near_px, fan.far_px) == pytest.approx(
            (plain.apex_v, plain.near_px, plain.far_px), abs=0.01 * plain.far_px
        ), name


def test_a_video_and_a_folder_of_its_frames_give_the_same_pings(w, path, tmp_path):
    w.video(path, [w.fan_picture(echo, palette=cv2.COLORMAP_BONE) for echo in w.scenes(60)])
    w.images(tmp_path / "frames", [picture for _, picture in open_pictures(path).pictures()])
    video = open_recording(path, Sonar(range_m=5, fps=7, fov_deg=59))
    folder = open_recording(tmp_path / "frames", Sonar(range_m=5, fps=7, fov_deg=61))
    for one, other in zip(video.frames(), folder.frames(), strict=True):
        assert one.info.time_s == other.info.time_s
        assert np.array_equal(one.echo, other.echo)


@pytest.mark.parametrize("palette", ["JET", "HOT", "VIRIDIS"])
def test_a_known_palette_gives_back_the_greys(w, palette):
    grey = w.fan_picture(w.scenes(1)[0] * 3)
    coloured = cv2.applyColorMap(grey, getattr(cv2, f"COLORMAP_{palette}"))
    plain, back = (FanUnwrapper([p], 5, 0, None).echo(p) for p in (grey, coloured))
    assert np.percentile(back, [10, 50, 90]) == pytest.approx(
        np.percentile(plain, [10, 50, 90]), abs=3
    )


def test_echoes_two_pixels_apart_stay_apart(w):
    picture = w.fan_picture(np.full((64, 48), 100, np.uint8))
    picture[::4] //= 5
    echo = FanUnwrapper([picture], 5, 0, None).echo(picture)
    assert np.percentile(echo[20:], 15) < 50 < 95 < np.percentile(echo[20:], 60)


def test_black_water_is_placed_by_its_range_labels(w, path):
    picture = np.zeros((564, 520), np.uint8)
    for step in range(1, 11):
        row, half_gap = round(568 - 49.7 * step), round(12.5 * step + 20)
        for column in (260 - half_gap, 260 + half_gap):
            cv2.putText(picture, f"{step / 2:.1f}", (column - 9, row + 5), 0, 0.42, 255, 1)
    cv2.putText(picture, "meters", (238, 541), 0, 0.42, 255, 1)
    picture[300:304, 250:262] = 120
    w.images(path, [np.zeros_like(picture), *[picture] * 7])
    info = open_recording(path, Sonar(range_m=5.42, fps=8)).info()
    assert info.fov_deg == pytest.approx(28.2, abs=0.3)
    place = first_frame(path, range_m=5.42).info.geometry.picture
    assert (place.apex_v, place.v_per_m) == pytest.approx((568, 102.5), rel=0.01)


def test_a_screen_with_a_drawn_outline_and_a_grid(w, path, target):
    screen = np.zeros((360, 640, 3), np.uint8)
    screen[:140, :, 2] = np.random.default_rng(0).integers(0, 70, (140, 640))
    screen[40:90, 560:, 2] = np.linspace(0, 255, 80)
    screen[::40], screen[:, ::40], screen[250:275, 270:300] = 120, 120, 70
    cv2.ellipse(screen, (320, 330), (300, 300), 0, 195, 345, (255, 255, 255), 1, cv2.LINE_AA)
    for side in (-290, 290):
        cv2.line(screen, (320, 330), (320 + side, 252), (255, 255, 255), 2, cv2.LINE_AA)
    screen[176:185, 416:425] = (0, 0, 250)
    w.images(path, [screen])
    frame = first_frame(path, range_m=12)
    assert np.degrees(frame.info.geometry.fov_rad) == pytest.approx(150, abs=1)
    assert target(frame) == pytest.approx((6, -4), abs=0.1)


@pytest.mark.parametrize(
    ("name", "range_m", "apex", "px_per_m"),
    [("livescope_12m.mp4", 12, (640, 667), 55.5), ("livescope_18m.jpg", 18, (960, 991), 55.1)],
)
def test_real_livescope_screens(shared_data, name, range_m, apex, px_per_m):
    path = shared_data / "field-faults" / "livescope-screen" / name
    fan = first_frame(path, range_m=range_m).info.geometry
    assert np.degrees(fan.fov_rad) == pytest.approx(150, abs=1)
    assert (fan.picture.apex_u, fan.picture.apex_v) == pytest.approx(apex, abs=2)
    assert fan.picture.v_per_m == pytest.approx(px_per_m, rel=0.01)


def test_a_fan_that_cannot_be_found_can_be_stated(w, path, target):
    picture = np.random.default_rng(0).integers(20, 50, (200, 300), np.uint8)
    picture[98:103, 188:193] = 200
    w.images(path, [picture])
    with pytest.raises(FileError, match="together"):
        first_frame(path, range_m=10, apex_px=(150, 220))
    frame = first_frame(path, range_m=10, fov_deg=60, apex_px=(150, 220), px_per_m=20)
    assert target(frame) == pytest.approx((6, -2), abs=0.05)
    assert frame.info.geometry.near_m == pytest.approx(1, abs=0.05)


@pytest.mark.parametrize(("polar", "rows"), [("near-top", 1), ("near-bottom", -1)])
def test_polar_pictures_are_read_as_they_are(w, path, polar, rows):
    echoes = w.scenes(2, 100, 256)
    w.images(path, [echo[::rows] for echo in echoes])
    with pytest.raises(FileError, match="--polar"):
        first_frame(path, range_m=10, fov_deg=130)
    frame = first_frame(path, range_m=10, fov_deg=130, polar=polar)
    assert np.array_equal(frame.echo, echoes[0])
    assert frame.info.geometry.bearings_rad == pytest.approx(-w.sine_bearings(256, 130))
    live = PictureFrames(Sonar(range_m=10, fov_deg=130, polar=polar)).add(echoes[0][::rows], 1.0)
    assert np.array_equal(live.echo, echoes[0])


@pytest.mark.parametrize("fov_deg", [None, 28.8, 130])
def test_a_real_polar_picture_is_given_no_fan(shared_data, fov_deg):
    path = shared_data / "field-faults" / "polar-picture-as-fan"
    with pytest.raises(FileError, match="no fan"):
        first_frame(path, range_m=10, fov_deg=fov_deg)


def test_the_fan_of_a_long_video_is_found_after_a_blank_start(w, path, target, monkeypatch):
    monkeypatch.setattr("aqua_sensing.formats.pictures.video._DECODED_FRAMES", 50)
    fans = [w.fan_picture(echo) for echo in w.scenes(60, 200, 96)]
    w.video(path, [fans[0] * 0] * 60 + fans)
    *_, last = open_recording(path, Sonar(range_m=10)).frames()
    assert target(last) == pytest.approx(where(60), abs=0.1)


def test_lines_of_bearing_are_not_the_fans_sides(w):
    fans = [w.fan_picture(e, 60, (340, 340), (169.5, 319.5), 300) for e in scattered_fish(12, 30)]
    for picture in fans:
        cv2.ellipse(picture, (170, 320), (300, 300), 0, 240, 300, 160)
        for side in (-78, 78):
            cv2.line(picture, (170, 320), (170 + side, 30), 160)
    fan = FanUnwrapper(fans, 5, 0, 60).fan
    assert (np.degrees(fan.half_angle_rad), fan.far_px) == pytest.approx((30, 300), rel=0.03)
