from pathlib import Path

import pytest
import yaml

from aqua_sensing.cli import main
from aqua_sensing.core.errors import AquaError
from aqua_sensing.launching import doctor
from aqua_sensing.launching.environment import dds_environment, joined_namespace, launch_arguments
from aqua_sensing.launching.launch_file import find_launch_file, read_launch_file
from aqua_sensing.launching.share import share_folder
from aqua_sensing.launching.substitutions import expand
from aqua_sensing.nodes.fish import outputs, transect
from aqua_sensing.nodes.main import NODES, REPLAYS
from aqua_sensing.nodes.runtime import topics


def plan(name, **given):
    return read_launch_file(find_launch_file(name), given)


def node_names(plan):
    return {name for process in plan.processes for name in process.label.split(", ")}


@pytest.mark.parametrize("file", sorted(share_folder().glob("launch/*.launch.xml")), ids=str)
def test_shipped_files_name_real_nodes_and_stay_on_this_host(file):
    shipped = read_launch_file(file, {})
    assert node_names(shipped) - {"replay"} <= NODES.keys()
    assert set(" ".join(REPLAYS.values()).split()) <= NODES.keys()
    assert all(description for _, description in shipped.arguments.values())
    for process in shipped.processes:
        assert dds_environment(process.environment) == dds_environment({})
        assert not process.ends_launch


@pytest.mark.parametrize(
    ("given", "discovery", "profile"),
    [
        ({}, "SYSTEM_DEFAULT", "fastdds_localhost.xml"),
        ({"ROS_AUTOMATIC_DISCOVERY_RANGE": "SUBNET"}, "SYSTEM_DEFAULT", "fastdds_localhost.xml"),
        ({"RMW_IMPLEMENTATION": "rmw_cyclonedds_cpp"}, "LOCALHOST", "fastdds_localhost.xml"),
        ({"FASTRTPS_DEFAULT_PROFILES_FILE": "own.xml"}, "LOCALHOST", "own.xml"),
        ({"AQUA_DISCOVERY": "SUBNET"}, "SUBNET", "fastdds_subnet.xml"),
    ],
)
def test_only_a_request_opens_a_node_to_the_network(given, discovery, profile):
    chosen = dds_environment(given)
    assert chosen["ROS_AUTOMATIC_DISCOVERY_RANGE"] == discovery
    assert Path(chosen["FASTRTPS_DEFAULT_PROFILES_FILE"]).name == profile


@pytest.mark.parametrize("name", ["fish_tracker", "pond_survey", "replay", "shrimp_monitor"])
def test_an_included_file_takes_its_parents_namespace_and_leaves_it_nothing(tmp_path, name):
    (tmp_path / "params.yaml").touch()
    (file := tmp_path / "parent.launch.xml").write_text(f"""<launch>
        <arg name="namespace" default="rov"/><arg name="scene" default="harbour"/>
        <push_ros_namespace namespace="$(var namespace)"/>
        <include file="{find_launch_file(name)}"/>
        <node pkg="aqua_sensing" exec="nodes" args="$(var discovery unset)">
          <param from="$(dirname)/params.yaml"/>
        </node>
    </launch>""")
    *ours, parents = read_launch_file(file, {}).processes
    assert all("__ns:=/rov" in process.command for process in ours)
    assert "scene" not in launch_arguments(ours[0].environment)
    assert (parents.label, parents.environment) == ("unset", {})
    assert parents.command[-2:] == ["--params-file", str(tmp_path / "params.yaml")]


@pytest.mark.parametrize(
    ("pushed", "argument", "expected"),
    [
        ("/", "rov", "/rov"),
        ("/rov", "front", "/rov/front"),
        ("/rov/fish", "rov", "/rov/fish"),
        ("/rov/fish", "/rov", "/rov/fish"),
        ("/fish", "/", "/fish"),
        ("/rov2", "rov", "/rov2/rov"),
        ("/rov", "/shore", "/shore"),
    ],
)
def test_a_namespace_that_the_parent_has_pushed_is_not_added_again(pushed, argument, expected):
    assert joined_namespace(pushed, argument) == expected


def test_a_vehicles_own_simulation_is_not_put_in_our_pond():
    assert "site" in launch_arguments(plan("fish_tracker", sim="true").processes[0].environment)
    for process in plan("fish_tracker", sim="true", sonar_topic="/fls").processes:
        assert not {"site", "deployment"} & launch_arguments(process.environment).keys()


def test_another_drivers_topic_switches_ours_off():
    assert node_names(plan("pond_survey")) & {"sonar_driver", "stand_ins"} == {"sonar_driver"}
    names = node_names(plan("pond_survey", sonar_topic="/vessel/sonar"))
    assert names & {"sonar_driver", "sonar_bridge"} == {"sonar_bridge"}


@pytest.mark.parametrize("out", ["2027-01-31", "007", "it's: #1 $(var site)", 'é "x" \\'])
def test_users_text_reaches_the_nodes_as_text(out):
    assert launch_arguments(plan("replay", out=out).processes[0].environment)["out"] == out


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
        read_launch_file(file, {})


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


@pytest.mark.parametrize("name", ["pond_survey", "fish_tracker"])
def test_the_rviz_layouts_show_topics_that_exist(name):
    layout = yaml.safe_load((share_folder() / "config" / f"{name}.rviz").read_text())
    displays = layout["Visualization Manager"]["Displays"]
    shown = {display["Topic"]["Value"] for display in displays if "Topic" in display}
    published = topics.ANNOTATED, outputs.FISH, outputs.FISH_MARKERS, transect.DENSITY
    assert {"annotated", "fish"} <= shown <= {topic.name for topic in published}


def test_the_doctor_names_a_middleware_that_is_not_installed(monkeypatch):
    monkeypatch.setenv("RMW_IMPLEMENTATION", "rmw_absent_cpp")
    with pytest.raises(Exception, match=r"rmw_absent_cpp.*unset RMW_IMPLEMENTATION"):
        doctor._ros()
