import csv
import gc
import tracemalloc
from dataclasses import replace
from datetime import datetime

import av
import numpy as np
import pytest

from aqua_sensing.core.context import FrameInfo
from aqua_sensing.core.detections import Boxes
from aqua_sensing.core.frames import FanImage
from aqua_sensing.core.geometry import FanGeometry, PictureMap
from aqua_sensing.core.tracks import Tracks, Verdict
from aqua_sensing.counting.job import CountResults
from aqua_sensing.counting.report.annotate import annotate
from aqua_sensing.counting.report.echogram import ROWS, Echogram
from aqua_sensing.counting.report.page import headline
from aqua_sensing.settings import Settings
from aqua_sensing.settings.site import Site

FAN = FanGeometry(np.radians(np.linspace(40, -40, 64)), 0.0, 0.02, 100)
GRID = PictureMap(131, 101, 65, 100, 50, 50)
COUNTING = {
    "regions": {"=port": [(0, 0), (2, 0), (2, 2), (0, 2)]},
    "lines": {"gate": [(0.5, 0), (2, 0)]},
    "directions": {"gate": ["upstream", "downstream"]},
}


def frame(index, fan=FAN, track_id=1):
    """A fish at 1.2 m swims from port to starboard, past a fixture."""
    info = FrameInfo(1.8e9 + index / 10, fan, sequence=index)
    y_m = 0.49 - 0.05 * (index % 20)
    picture = np.zeros((GRID.height, GRID.width), np.uint8)
    u, v = (round(value) for value in GRID.to_pixels(1.2, y_m))
    picture[v - 1 : v + 2, u - 4 : u + 5] = 200
    xylwa = np.float32([[1.2, y_m, 0.2, 0.05, np.pi / 2], [1.8, 0, 0.1, 0.1, 0]])
    tracks = Tracks(
        info,
        Boxes(xylwa, np.float32([0.9, 0.8])),
        np.array([track_id, 0]),
        np.float32([[0, -0.5], [0, 0]]),
        np.array([True, True]),
        np.array([Verdict.FISH, Verdict.STATIC]),
    )
    return FanImage(info, GRID, picture, np.zeros_like(picture), picture, 1.0), tracks


def collector(out, **options):
    return CountResults(
        out, Settings(counting=COUNTING), Site(), inputs=["a.oculus"], model=None, **options
    )


def run(out, frames, lead=0, **options):
    """With `lead`, images come that many frames before their tracks; negative, after."""
    results = collector(out, **options)
    events = [(i - lead, results.add_image, image) for i, (image, _) in enumerate(frames)]
    events += [(i, results.add_tracks, tracks) for i, (_, tracks) in enumerate(frames)]
    for _, add, item in sorted(events, key=lambda event: event[0]):
        add(item)
    return results.finish()


def rows(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def test_tables_and_summary_describe_the_fish_and_not_the_clutter(tmp_path):
    summary = run(tmp_path, [frame(i) for i in range(20)], detections=True)
    assert (tmp_path / "tracks.csv").read_text().splitlines()[:3] == [
        "frame,time_s,track_id,x_m,y_m,length_m,speed_m_s,score",
        "0,0.0,1,1.2,0.49,0.2,0.5,0.9",
        "1,0.1,1,1.2,0.44,0.2,0.5,0.9",
    ]
    assert [row["in_region_=port"] for row in rows(tmp_path / "per_frame.csv")] == list(
        "1" * 10 + "0" * 10
    )
    (fish,) = rows(tmp_path / "fish.csv")
    assert (fish["length_m"], fish["duration_s"], fish["heading_deg"]) == ("0.2", "1.9", "-90.0")
    assert [row["net"] for row in rows(tmp_path / "crossings.csv")] == ["1"]
    assert [row["verdict"] for row in rows(tmp_path / "detections.csv")] == ["fish", "static"] * 20
    assert (summary["frames"], summary["in_view"]["mean"], summary["tracks"]) == (20, 1, 1)
    assert summary["regions"] == {"=port": {"mean": 0.5, "max": 1}}
    directions = COUNTING["directions"]["gate"]
    assert summary["lines"] == {
        "gate": {"forward": 1, "backward": 0, "net": 1, "directions": directions}
    }
    assert "not a number of fish" in (tmp_path / "report.html").read_text()


def test_each_passage_has_a_row_and_totals_are_by_hour_and_size(tmp_path):
    frames = [frame(i + 36_000 * (i // 40), track_id=1 + i // 20) for i in range(60)]
    summary = run(tmp_path, frames)
    first, _, last = rows(tmp_path / "crossings.csv")
    assert (first["track_id"], first["direction"], first["length_m"]) == ("1", "upstream", "0.2")
    assert float(first["range_m"]) == pytest.approx(1.2, abs=0.01) and last["forward"] == "3"
    assert datetime.fromisoformat(first["clock_time"]).timestamp() == pytest.approx(
        1.8e9 + 1.1, abs=0.01
    )
    totals = rows(tmp_path / "crossing_totals.csv")
    assert [(row["size"], row["fish"]) for row in totals] == [("20 to 40 cm", n) for n in "21"]
    assert "Across gate: 3 upstream and 0 downstream" in headline(summary)[1]


def test_a_fish_that_cannot_be_followed_is_in_view_but_has_no_track(tmp_path):
    unfollowed = np.array([Verdict.BRIEF, Verdict.NOISE])
    frames = [(image, replace(t, verdicts=unfollowed)) for image, t in map(frame, range(40))]
    summary = run(tmp_path, frames)
    assert (summary["in_view"]["mean"], summary["regions"]["=port"]["mean"]) == (1, 0.5)
    assert (summary["tracks"], summary["lines"]["gate"]["forward"]) == (0, 0)
    assert summary["length_m"]["median"] == 0.2 and "could not be followed" in summary["notes"][0]


def test_outputs_are_the_same_whichever_stream_leads(tmp_path):
    frames = [frame(i) for i in range(12)]
    run(tmp_path / "a", frames, lead=7, mot=True)
    run(tmp_path / "b", frames, lead=-7, mot=True)
    assert len((tmp_path / "a/tracks.mot.txt").read_text().splitlines()) == 12
    for path in (tmp_path / "a").iterdir():
        assert path.read_bytes() == (tmp_path / "b" / path.name).read_bytes(), path.name


def test_video_has_every_frame_at_its_time_across_a_change_of_picture_size(tmp_path):
    frames = [frame(i) for i in (0, 1, 2, 6)]
    image, tracks = frames[-1]
    narrow = np.ascontiguousarray(image.image[:, :60])
    frames[-1] = FanImage(image.info, replace(GRID, width=60), narrow, narrow, narrow), tracks
    summary = run(tmp_path, frames, video=True)
    with av.open(str(tmp_path / "annotated.mp4")) as video:
        assert [shown.time for shown in video.decode()] == pytest.approx([0, 0.1, 0.2, 0.6])
    assert "3 frames were dropped" in summary["notes"][0]


def test_video_input_adds_places_in_the_original_picture(tmp_path):
    run(tmp_path, [frame(0, replace(FAN, picture=PictureMap(800, 600, 400, 590, 100, 100)))])
    (row,) = rows(tmp_path / "tracks.csv")
    assert (row["u_px"], row["v_px"]) == ("351.0", "470.0")


def test_a_run_without_frames_still_reports(tmp_path):
    summary = run(tmp_path, [], video=True, mot=True)
    assert (summary["frames"], summary["in_view"]["mean"]) == (0, None)
    assert rows(tmp_path / "tracks.csv") == []


def test_the_box_is_drawn_around_the_echo_with_port_on_the_left():
    image, tracks = frame(0)
    shown = annotate(image.image, GRID, tracks)[60:].astype(int)
    bare = annotate(np.zeros_like(image.image), GRID, tracks)[60:].astype(int)
    echo = np.argwhere((shown - bare)[..., 0] > 150).mean(axis=0)
    box_u = np.flatnonzero((bare[..., 1] - bare[..., 2] > 60)[round(echo[0])])
    assert (box_u.min() + box_u.max()) / 2 == pytest.approx(echo[1], abs=4)
    assert box_u.max() < shown.shape[1] / 2


def test_the_echogram_keeps_an_echo_at_its_range_when_the_range_grows():
    echogram, (image, _) = Echogram(), frame(10)
    echogram.add_image(image)
    longer = replace(image.info, geometry=replace(FAN, samples=200), segment=1)
    echogram.add_image(replace(image, info=longer))
    for column in echogram.timeline.means:
        assert np.average(np.arange(ROWS) + 0.5, weights=column) * 4 / ROWS == pytest.approx(
            1.2, abs=0.02
        )


def test_memory_does_not_grow_with_the_run(tmp_path):
    results, held = collector(tmp_path, mot=True), []
    tracemalloc.start()
    for index in range(600):
        image, tracks = frame(index, track_id=1 + index // 20)
        results.add_image(image)
        results.add_tracks(tracks)
        if index in (299, 599):
            gc.collect()
            held.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    results.abort()
    assert held[1] - held[0] < 80_000
