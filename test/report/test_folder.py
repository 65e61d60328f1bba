import json
import math
import os
import time

import numpy as np
import pytest

from aqua_sensing.core.errors import AquaError
from aqua_sensing.report.folder import ResultsFolder
from aqua_sensing.report.results import JobResults
from aqua_sensing.report.summary import write_summary


def write(out, *names, text="new", **options):
    with ResultsFolder(out, **options) as folder:
        for name in names:
            folder.write_text(name, text)


def contents(out):
    files = (path for path in out.rglob("*") if path.is_file() and path.name[0] != ".")
    return {path.relative_to(out).as_posix(): path.read_text() for path in files}


def test_nothing_shows_before_the_commit(tmp_path):
    with ResultsFolder(tmp_path) as folder:
        folder.write_text("summary.json", "{}")
        assert not (tmp_path / "summary.json").exists()
    assert contents(tmp_path) == {"summary.json": "{}"}
    assert not list(tmp_path.glob(".unfinished*"))


def test_earlier_results_are_refused_at_once(tmp_path):
    write(tmp_path, "summary.json", text="old")
    with pytest.raises(AquaError, match="--overwrite"):
        ResultsFolder(tmp_path)
    assert contents(tmp_path) == {"summary.json": "old"}


def test_overwrite_replaces_our_results_and_nothing_else(tmp_path):
    write(tmp_path, "site.yaml", text="survey", kind="survey")
    write(tmp_path, "summary.json", "annotated.mp4", "frames/1.png", text="old")
    (tmp_path / "frames/mine.png").write_text("mine")
    write(tmp_path, "summary.json", overwrite=True)
    assert contents(tmp_path) == {
        "site.yaml": "survey",
        "frames/mine.png": "mine",
        "summary.json": "new",
    }


@pytest.mark.parametrize("name", ["report.html", "tracks.csv"])
def test_a_users_file_of_the_same_name_survives_even_overwrite(tmp_path, name):
    (tmp_path / name).write_text("mine")
    with pytest.raises(AquaError, match=f"{name}: is in the way"):
        write(tmp_path, name, overwrite=True)
    assert contents(tmp_path) == {name: "mine"}


def test_an_edited_file_list_cannot_reach_outside_the_folder(tmp_path):
    out = tmp_path / "out"
    write(out, "summary.json")
    (tmp_path / "mine.txt").write_text("mine")
    (out / ".aqua-results.json").write_text('{"files": ["summary.json", "../mine.txt"]}')
    write(out, "summary.json", overwrite=True)
    assert (tmp_path / "mine.txt").exists()


@pytest.mark.parametrize("fault", [KeyboardInterrupt(), OSError(28, "No space left on device")])
def test_a_failed_run_keeps_the_earlier_results_and_leaves_none_of_its_own(tmp_path, fault):
    write(tmp_path / "old", "summary.json", text="old")
    for out in ("old", "new"):
        with pytest.raises(type(fault)), ResultsFolder(tmp_path / out, overwrite=True) as folder:
            folder.write_text("summary.json", "half")
            raise fault
    assert contents(tmp_path) == {"old/summary.json": "old"}
    assert not (tmp_path / "new").exists()


def test_of_two_runs_into_one_folder_the_first_to_finish_wins(tmp_path):
    with pytest.raises(AquaError, match="already holds"), ResultsFolder(tmp_path) as slow:
        slow.write_text("summary.json", "slow")
        write(tmp_path, "summary.json", text="quick")
    assert contents(tmp_path) == {"summary.json": "quick"}


def test_summary_is_strict_json(tmp_path):
    with ResultsFolder(tmp_path) as folder:
        values = {"a": math.nan, "b": np.array([np.inf, 1.5]), "c": np.int64(3)}
        returned = write_summary(
            folder, "job", frames=2, inputs=[tmp_path], model=None, settings={}, values=values
        )
    stored = json.loads((tmp_path / "summary.json").read_text(), parse_constant=pytest.fail)
    assert stored == returned
    assert stored["values"] == {"a": None, "b": [None, 1.5], "c": 3}
    assert (stored["format_version"], stored["inputs"]) == (1, [str(tmp_path)])


def test_tables_keep_text_as_text_and_numbers_as_numbers(tmp_path):
    with ResultsFolder(tmp_path) as folder:
        table = folder.table("t.csv", ["=name", "value"])
        table.add_row(" @sum(1)", -1.23456)
        table.add_row("a\r=b", None)
        table.add_columns("+x", np.array([0.1, np.nan], np.float32))
        table.add_columns(["-a,b"], np.array([-0.00001]))
    assert (tmp_path / "t.csv").read_text().splitlines() == [
        "'=name,value",
        "' @sum(1),-1.2346",
        "a =b,",
        "'+x,0.1",
        "'+x,",
        '"\'-a,b",0.0',
    ]


def test_overwriting_spares_a_file_that_the_user_has_edited(tmp_path):
    write(tmp_path, "summary.json", "sheet.csv", text="7")
    (tmp_path / "sheet.csv").write_text("8")
    with pytest.raises(AquaError, match=r"sheet\.csv: has been edited"):
        write(tmp_path, "summary.json", overwrite=True)
    assert (tmp_path / "sheet.csv").read_text() == "8"


def test_overwriting_spares_an_input(tmp_path):
    write(tmp_path, "summary.json", "tracks.mot.txt")
    with pytest.raises(AquaError, match="is an input"):
        write(tmp_path, "summary.json", overwrite=True, inputs=[tmp_path / "tracks.mot.txt"])
    assert (tmp_path / "tracks.mot.txt").exists()


def test_results_of_0_4_0_are_overwritten_unless_edited_later(tmp_path):
    write(tmp_path, "summary.json", "a.csv")
    manifest = {"format_version": 1, "files": ["a.csv", "summary.json"]}
    (tmp_path / ".aqua-results.json").write_text(json.dumps(manifest))
    ResultsFolder(tmp_path, overwrite=True).abort()
    os.utime(tmp_path / "a.csv", (time.time() + 3600,) * 2)
    with pytest.raises(AquaError, match="has been edited"):
        ResultsFolder(tmp_path, overwrite=True)


def test_overwriting_never_removes_the_model_in_use(tmp_path):
    with ResultsFolder(tmp_path) as trained:
        trained.write_text("model.onnx", "weights")
    model = {"name": str(tmp_path / "model.onnx")}
    with pytest.raises(AquaError, match="onnx: is an input"):
        JobResults("count", tmp_path, {}, inputs=[], model=model, overwrite=True)
