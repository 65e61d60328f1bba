import av
import cv2
import numpy as np
import pytest

from aqua_sensing.cameras.sources import open_cameras
from aqua_sensing.cameras.thumbnails import thumbnail
from aqua_sensing.cameras.types import Health
from aqua_sensing.cameras.visibility import Visibility
from aqua_sensing.settings.site import Site


def judge(grey):
    return Visibility().judge(grey)


def noisy(picture, sigma=2):
    noise = np.random.default_rng(0).normal(0, sigma, picture.shape)
    return np.clip(picture + noise, 0, 255).astype(np.uint8)


def captioned(picture):
    return cv2.putText(picture.copy(), "2027-01-31 08:00", (8, 18), 0, 0.6, (255,) * 3, 2)


def barred(picture):
    return cv2.copyMakeBorder(picture, 80, 80, 0, 0, cv2.BORDER_CONSTANT)


LOOKS = {
    "clear": (lambda picture: picture, Health.OK),
    "murky": (lambda picture: noisy(0.25 * picture + 90, 1), Health.OK),
    "dim": (lambda picture: picture // 3, Health.OK),
    "night": (lambda picture: noisy(0.04 * picture), Health.DARK),
    "defocused": (lambda picture: noisy(cv2.GaussianBlur(picture, (0, 0), 4)), Health.BLURRED),
    "fouled": (lambda picture: noisy(np.full(picture.shape, 120)), Health.BLURRED),
    "dazzled": (lambda picture: np.full_like(picture, 255), Health.BLURRED),
}


@pytest.mark.parametrize("framing", [np.asarray, captioned, barred])
@pytest.mark.parametrize("look", LOOKS)
def test_a_picture_is_judged_by_its_water_not_by_captions_or_bars(pond, look, framing):
    change, health = LOOKS[look]
    assert judge(thumbnail(framing(change(pond[0])))) == health


@pytest.mark.parametrize("shape", [(1, 1), (2, 900, 3), (900, 3)])
def test_a_sliver_has_no_detail(shape):
    assert judge(thumbnail(np.full(shape, 99, np.uint8))) == Health.BLURRED


@pytest.mark.parametrize(
    ("last_u", "then", "health"),
    [(345, 120, Health.OK), (180, 120, Health.BLURRED), (345, 160, Health.BLURRED)],
    ids=["walked out", "vanished in the middle", "fogged"],
)
def test_a_bare_tray_is_empty_only_if_its_last_animal_was_seen_to_leave(last_u, then, health):
    tray = cv2.ellipse(np.full((216, 384), 120.0), (last_u, 100), (25, 5), 0, 0, 360, 200, -1)
    visibility = Visibility()
    assert visibility.judge(thumbnail(noisy(tray))) == Health.OK
    assert visibility.judge(thumbnail(noisy(np.full(tray.shape, then)))) == health


def test_a_lit_tray_may_be_bare_from_the_start_but_not_out_of_focus_or_covered():
    v, u = np.mgrid[-1:1:216j, -1:1:384j]
    tray = 60 + 70 * np.exp(-(u**2 + v**2))
    soft = cv2.GaussianBlur(
        cv2.ellipse(tray.copy(), (150, 90), (30, 5), 0, 0, 360, 200, -1), (0, 0), 8
    )
    views = (tray, soft, np.full(tray.shape, 120))
    found = [Visibility(over_tray=True).judge(thumbnail(noisy(view))) for view in views]
    assert found == [Health.OK, Health.BLURRED, Health.BLURRED]


def healths(path):
    return [frame.info.health for frame in open_cameras(path, Site())[0].frames()]


def test_a_freeze_is_dated_back_to_its_start_and_a_hiccup_is_none(pond, film, tmp_path):
    pictures = pond[:5] + [pond[5]] * 8 + pond[6:10] + [pond[10]] * 30 + pond[11:15]
    found = healths(film(tmp_path / "a.mp4", pictures))
    # The encoder goes on sharpening a picture for a few frames.
    assert found[:17] + found[23:] == [Health.OK] * 17 + [Health.FROZEN] * 24 + [Health.OK] * 4


def test_key_frames_do_not_thaw_a_frozen_picture(pond, tmp_path):
    writer = cv2.VideoWriter(
        str(tmp_path / "a.avi"), cv2.VideoWriter.fourcc(*"mp4v"), 25, (384, 216)
    )
    for _ in range(80):
        writer.write(pond[0])
    writer.release()
    assert set(healths(tmp_path / "a.avi")) == {Health.FROZEN}


@pytest.mark.parametrize(("noise", "health"), [(0, Health.FROZEN), (2, Health.OK)])
def test_a_starved_encoder_neither_hides_nor_feigns_a_freeze(pond, tmp_path, noise, health):
    grain = np.random.default_rng(0).normal(0, 1, (100, *pond[0].shape[:2], 1)) * noise
    with av.open(tmp_path / "a.mp4", "w") as video:
        stream = video.add_stream("mpeg4", 25, width=384, height=216)
        for picture in np.clip(pond[0] + grain, 0, 255).astype(np.uint8):
            video.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "bgr24")))
        video.mux(stream.encode())
    assert set(healths(tmp_path / "a.mp4")) == {health}


def test_a_slow_camera_in_a_fast_stream_is_not_frozen(pond, film, tmp_path):
    repeated = [picture for picture in pond[:15] for _ in range(6)]
    assert set(healths(film(tmp_path / "a.mp4", repeated, fps=30))) == {Health.OK}


@pytest.mark.parametrize("name", ["deepfish-yolo", "fish4knowledge-yolo", "prawn-pond-keypoints"])
def test_real_murky_water_passes_and_the_same_out_of_focus_does_not(shared_data, name):
    files = sorted((shared_data / name).rglob("*.jpg"))
    pictures = [cv2.imread(str(path)) for path in files[:: len(files) // 40]]
    assert {judge(thumbnail(picture)) for picture in pictures} == {Health.OK}
    small = [cv2.resize(picture[90:270], (360, 180)) for picture in pictures]
    blurred = [judge(thumbnail(cv2.GaussianBlur(picture, (0, 0), 4))) for picture in small]
    assert blurred.count(Health.OK) <= 2
