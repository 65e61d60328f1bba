import csv
import json

import numpy as np
import pytest

from aqua_sensing.cli import main
from aqua_sensing.core.errors import FileError
from aqua_sensing.core.geometry import PictureMap
from aqua_sensing.formats.mot import MotFile, boxes_in_picture, mot_lines

CLEAN = """\
1,-1,10.5,20,40,12,0.9,-1,-1,-1
1,-1,90,20,40,12,0.8,-1,-1,-1
3,-1,12,20,40,12,0.7,-1,-1,-1
"""


@pytest.fixture
def read(tmp_path):
    def run(content):
        path = tmp_path / "det.txt"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return [(frame, each.xylwa.tolist(), each.scores.tolist()) for frame, each in MotFile(path)]

    return run


def test_tracks_a_file_and_counts_crossings(tmp_path):
    lines = [f"{n},-1,{10 * n},{y},40,12,0.9\n" for n in range(1, 31) for y in (0, 100) if n != 9]
    (tmp_path / "det.txt").write_text("".join(lines))
    words = ["track", str(tmp_path / "det.txt"), "--fps", "10", "--out", str(tmp_path / "out")]
    assert main([*words, "--set", "counting.lines={$gate: [[150, 50], [150, -50]]}"]) == 0
    rows = np.loadtxt(tmp_path / "out" / "tracks.mot.txt", delimiter=",")
    expected = [
        (n, i, 10 * n, 100 * (i - 1), 40, 12, 0.9, -1, -1, -1) for n in range(1, 31) for i in (1, 2)
    ]
    assert rows == pytest.approx(np.array(expected), abs=0.01)
    summary = json.loads((tmp_path / "out" / "summary.json").read_text())
    assert (summary["frames"], summary["tracks"], summary["bridged"]) == (30, 2, 2)
    assert summary["lines"] == {
        "$gate": {"forward": 1, "backward": 0, "net": 1, "directions": ["forward", "backward"]}
    }
    fish = list(csv.DictReader((tmp_path / "out" / "fish.csv").read_text().splitlines()))
    assert [float(each["speed_px_s"]) for each in fish] == pytest.approx([100, 100], 0.001)
    assert "2.0 fish in view" in (tmp_path / "out" / "report.html").read_text(encoding="utf-8")


def test_a_long_stretch_without_boxes_counts_as_empty_and_is_not_listed(tmp_path):
    frames = [900_000 * visit + step for visit in range(3) for step in range(1, 6)]
    (tmp_path / "det.txt").write_text("".join(f"{n},-1,10,10,40,12,0.9\n" for n in frames))
    assert (
        main(["track", str(tmp_path / "det.txt"), "--fps", "10", "--out", str(tmp_path / "out")])
        == 0
    )
    rows = np.loadtxt(tmp_path / "out/tracks.mot.txt", delimiter=",")
    assert rows[:, 0].tolist() == frames and len(set(rows[:, 1])) == 3
    summary = json.loads((tmp_path / "out/summary.json").read_text())
    assert summary["frames"] == frames[-1] and summary["in_view"]["mean"] == 0
    assert len((tmp_path / "out/per_frame.csv").read_text().splitlines()) < 3000


def test_an_empty_file_has_no_tracks_and_a_bad_rate_is_refused(tmp_path, capsys):
    (tmp_path / "det.txt").touch()
    words = ["track", str(tmp_path / "det.txt"), "--out", str(tmp_path / "out"), "--fps"]
    assert main([*words, "0"]) == 1 and not (tmp_path / "out").exists()
    assert main([*words, "10"]) == 0
    assert "No track was confirmed" in capsys.readouterr().out


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", " "),
        CLEAN.replace("0.9", '"0,9"'),
        "\ufeff" + CLEAN.replace(",", "\t").replace("\n", "\r\n\r\n"),
        "Tank 3\nFrame,ID,bb_left,bb_top,bb_width,bb_height,conf,x,y,z\n" + CLEAN,
        "".join(reversed(CLEAN.splitlines(keepends=True))),
        CLEAN.replace("0.9", "90").replace("0.8", "80").replace("0.7", "70"),
    ],
)
def test_other_spellings_read_the_same(read, content):
    assert read(content) == read(CLEAN)
    assert [frame for frame, *_ in read(content)] == [0, 2]


def test_scores_may_be_absent_and_frames_may_count_from_zero(read):
    assert read("0,-1,0,0,4,2\n") == read("1,-1,0,0,4,2,-1\n") == [(0, [[2, 1, 4, 2, 0]], [1])]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (CLEAN + "4,-1,12,20\n", "line 4: has 4 of at least 6 values"),
        (CLEAN + "4,-1,12,x,40,12\n", "line 4: 'x' is not a number"),
        (CLEAN + "4,-1,nan,20,40,12\n", "line 4: a value is missing"),
        ('1,-1,"1,103.5",20,40,12\n', "thousands separator"),
        ("1,-1,12,20,-40,12\n", "negative width"),
        ("0.5,-1,12,20,40,12\n", "frame 0.5 is not a whole number"),
        ("9000000,-1,12,20,40,12\n", "Is the first column a time"),
        ("frame,id,x1,y1,x2,y2,score\n" + CLEAN, "the columns must be"),
        ("not boxes\n", "holds no boxes"),
        ("1,-1,12,20,40,12\n" * 3001, "limit of 3000 boxes"),
        (b"\xff\xfe\x00", "not UTF-8"),
    ],
    ids=lambda value: str(value)[-24:],
)
def test_a_bad_file_names_the_cause(read, content, cause):
    with pytest.raises(FileError, match=cause):
        read(content)


def test_a_fish_to_starboard_is_exported_on_the_right(boxes):
    picture = PictureMap(200, 200, 99.5, 199.5, 100, 100)
    line = mot_lines(0, np.array([7]), boxes_in_picture(boxes([(1, -0.5, 0.2, 0.04, 0)]), picture))
    assert line == "1,7,148,90,4,20,0.9,-1,-1,-1\n"
