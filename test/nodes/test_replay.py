import json

import pytest
from rosgraph_msgs.msg import Clock

from aqua_sensing import msg
from aqua_sensing.abundance.jobs.stock import stock
from aqua_sensing.counting.job import count
from aqua_sensing.report.folder import ResultsFolder
from aqua_sensing.settings import Settings

APART = ["source", "preprocessing", "detection", "tracking", "clutter abundance", "report"]


def assert_same_results(graph, command):
    names = sorted(path.name for path in command.iterdir())
    assert sorted(path.name for path in graph.iterdir()) == names
    for table in command.glob("*.csv"):
        assert (graph / table.name).read_text() == table.read_text(), table.name
    ours, theirs = (json.loads((out / "summary.json").read_text()) for out in (graph, command))
    assert ours | {"created": None} == theirs | {"created": None}
    assert len((command / "tracks.csv").read_text().splitlines()) > 100


def test_separate_processes_give_the_commands_results(launch, layout, peer, small_survey, tmp_path):
    tracks = peer.collect(msg.Tracks, "tracks")
    estimates = peer.collect(msg.StockEstimate, "estimate", latched=True)
    lockstep = " ".join(APART)
    graph = launch(
        layout(*APART, lockstep=lockstep, wait_for="peer", input=small_survey, out="ros")
    )
    expected = stock(small_survey, tmp_path / "command")
    assert graph.ends() == 0, graph.output

    assert_same_results(tmp_path / "ros", tmp_path / "command")
    assert [each.info.sequence for each in tracks] == list(range(expected["frames"]))
    for key in ("estimate", "low", "high"):
        assert getattr(estimates[-1], key) == pytest.approx(expected["abundance"][key], abs=1)
    assert not graph.processes()


def test_a_recording_is_counted_alike_at_any_speed(launch, peer, small_survey, tmp_path):
    recording, site = tmp_path / "cut.oculus", small_survey / "site.yaml"
    recording.write_bytes((small_survey / "tier_01.oculus").read_bytes()[:-1000])
    clock = peer.collect(Clock, "/clock")
    threshold = "detection.min_score=0.4"
    graph = launch("replay", input=recording, site=site, rate=3, set=threshold, wait_for="peer")
    settings = Settings(detection={"min_score": 0.4})
    count(recording, tmp_path / "command", site=site, settings=settings)
    assert graph.ends() == 0, graph.output
    assert_same_results(tmp_path / "results" / "replay", tmp_path / "command")
    assert graph.output.count("warning:") == 1, graph.output
    assert clock and clock[-1].clock.sec > 1_700_000_000


def test_bad_input_ends_the_graph_with_one_message(launch, tmp_path):
    (tmp_path / "notes.oculus").write_text("not a recording")
    graph = launch("replay", input="notes.oculus", out="out")
    assert graph.ends() == 1
    (line,) = graph.output.splitlines()
    assert line.startswith("error: notes.oculus: is not a recording")
    assert not (tmp_path / "out").exists()


def test_earlier_results_are_kept_and_the_advice_fits_a_launch(launch, small_survey, tmp_path):
    with ResultsFolder(tmp_path / "out") as folder:
        folder.write_text("summary.json", "earlier")
    graph = launch("replay", input=small_survey, out="out")
    assert graph.ends() == 1
    assert "overwrite:=true" in graph.output
    assert (tmp_path / "out/summary.json").read_text() == "earlier"
