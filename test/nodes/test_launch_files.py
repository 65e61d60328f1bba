from pathlib import Path

import pytest
import yaml

from aqua_sensing.cli import main
from aqua_sensing.core.errors import AquaError
from aqua_sensing.launching.environment import dds_defaults
from aqua_sensing.launching.plan import find_launch_file, read_plan
from aqua_sensing.launching.share import share_folder
from aqua_sensing.launching.substitutions import expand
from aqua_sensing.nodes.process import NODES
from aqua_sensing.nodes.runtime import topics


def plan(name, **given):
    return read_plan(find_launch_file(name), given)


def node_names(plan):
    return {name for process in plan.processes for name in process.label.split(", ")}


@pytest.mark.parametrize("file", sorted(share_folder().glob("launch/*.launch.xml")), ids=str)
def test_shipped_files_name_real_nodes_and_stay_on_this_host(file):
    shipped = read_plan(file, {})
    assert node_names(shipped) <= NODES.keys()
    assert all(description for _, description in shipped.arguments.values())
    for process in shipped.processes:
        assert process.environment["ROS_AUTOMATIC_DISCOVERY_RANGE"] == "LOCALHOST"
        assert process.ends_graph != (process.respawn_delay_s is not None)


def test_a_node_run_by_hand_stays_on_this_host_too():
    assert dds_defaults({})["ROS_AUTOMATIC_DISCOVERY_RANGE"] == "LOCALHOST"


def test_another_drivers_topic_switches_ours_off():
    assert node_names(plan("pond_survey")) & {"sonar_driver", "stand_ins"} == {"sonar_driver"}
    names = node_names(plan("pond_survey", sonar_topic="/vessel/sonar"))
    assert names & {"sonar_driver", "sonar_bridge"} == {"sonar_bridge"}


@pytest.mark.parametrize("out", ["2027-01-31", "007", "it's: #1 $(var site)", 'é "x" \\'])
def test_users_text_reaches_the_nodes_as_text(out):
    (given,) = (word for word in plan("replay", out=out).processes[0].command if "out:=" in word)
    assert yaml.safe_load(given.removeprefix("out:=")) == out


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a $(var x)/b", "a one two/b"),
        ("$(var missing '')", ""),
        ("$(if $(equals $(var x) 'one two') $(dirname)/yes no)", "/launch/yes"),
        ("$(if false yes)$5", "$5"),
    ],
)
def test_substitutions(text, expected):
    assert expand(text, {"x": "one two"}, Path("/launch/a.xml")) == expected


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("<executable cmd='ls'/>", "<executable> needs ros2 launch"),
        ("<node pkg='rviz2' exec='rviz2'/>", "needs ros2 launch"),
        ("<node pkg='aqua_sensing' exec='nodes' launch-prefix='gdb'/>", "launch-prefix"),
        ("<let name='a' value='$(eval 1)'/>", "needs ros2 launch"),
        ("<let name='a' value='$(var b)'/>", "'b' is not declared"),
        ("<let name='a' value='$(var'/>", "cannot read"),
        ("<let name='a'/>", "lacks its attribute 'value'"),
        ("<arg name='a'/>", "a:= is missing"),
        ("<let>", "mismatched tag"),
    ],
)
def test_what_is_outside_the_subset_is_refused(tmp_path, content, cause):
    file = tmp_path / "a.launch.xml"
    file.write_text(f"<launch>{content}</launch>")
    with pytest.raises(AquaError, match=cause):
        read_plan(file, {})


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["replya"], "choose from"),
        (["replay", "inptu:=a"], "did you mean input:=?"),
        (["replay", "input=a"], "name:=value"),
        (["pond_survey", "sim:=maybe"], "choose from true, false"),
    ],
)
def test_slips_are_caught_before_anything_starts(capsys, words, cause):
    assert main(["launch", *words]) == 1
    assert cause in capsys.readouterr().err


def test_the_rviz_layout_shows_topics_that_exist():
    layout = yaml.safe_load((share_folder() / "config" / "pond_survey.rviz").read_text())
    displays = layout["Visualization Manager"]["Displays"]
    shown = {display["Topic"]["Value"] for display in displays if "Topic" in display}
    assert shown == {topics.ANNOTATED.name, topics.FISH.name}
