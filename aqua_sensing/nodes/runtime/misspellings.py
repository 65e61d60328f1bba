"""Refuses parameters that were meant for our nodes and that ROS would silently ignore."""

from __future__ import annotations

import difflib
import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import Any

import yaml

from aqua_sensing.core.errors import AquaError, FileError
from aqua_sensing.launching.environment import LAUNCH_NAME
from aqua_sensing.nodes.runtime.arguments import NodeOptions, RunArguments
from aqua_sensing.nodes.runtime.linked_node import LinkedNode
from aqua_sensing.settings import Settings
from aqua_sensing.settings.deployment import Deployment

# Listed here, since importing the simulator would slow every start.
_OF_STAND_INS = (
    *("fish", "seed", "loop_pings", "scene"),
    *("faults.sonar_unplugged", "faults.gnss_unplugged", "faults.rig_alarm"),
)
_QOS = re.compile(
    r"qos_overrides\./.+\.(publisher|subscription)\.(reliability|durability|history|depth)"
)
_LIKENESS = 0.8


def refuse_unknown_parameters(nodes: Sequence[LinkedNode]) -> None:
    """A parameter given to every node may be a vehicle's own, unless it looks like one of ours."""
    known = _known_names()
    groups = {name.partition(".")[0] for name in known if "." in name} | {"qos_overrides"}
    for node in nodes:
        for name in sorted(node.overrides):
            if node.has_parameter(name) or _QOS.fullmatch(name):
                continue
            given_to_all = all(name in each.overrides for each in nodes)
            if name in known:
                if given_to_all:
                    continue
                raise AquaError(f"{name} is not a parameter of {node.get_name()}; put it under /**")
            nearest = difflib.get_close_matches(name, known, n=1, cutoff=_LIKENESS)
            if nearest or not given_to_all or ("." in name and name.partition(".")[0] in groups):
                hint = f"; did you mean {nearest[0]}?" if nearest else ""
                raise AquaError(f"there is no parameter {name}{hint}")
            node.get_logger().warning(f"the parameter {name} is not ours, and has no effect here")
            known.add(name)


def refuse_unknown_nodes(params_file: Path, names: Collection[str]) -> None:
    """ROS skips a section for a node that does not exist, such as one named for a launch file."""
    try:
        content = yaml.safe_load(params_file.read_bytes())
    except (yaml.YAMLError, RecursionError):
        raise FileError(params_file, "is not valid YAML") from None
    sections = defaultdict[str, set[str]](set)
    for key in _dotted_keys(content):
        section, found, parameter = key.partition(".ros__parameters.")
        if found:
            sections[re.split(r"[./]", section)[-1]].add(parameter)
    if not sections:
        raise FileError(params_file, "has no ros__parameters; is it meant for settings:= ?")
    known = _known_names()
    for node, parameters in sections.items():
        # The vehicle's own nodes may share some names with ours, such as sonar_topic.
        only_ours = parameters <= known and any("." in name for name in parameters)
        meant_for_us = only_ours or node == os.environ.get(LAUNCH_NAME)
        if meant_for_us and "*" not in node and node not in names:
            raise FileError(params_file, f"we have no node {node}; put its parameters under /**")


def _known_names() -> set[str]:
    names = {*RunArguments.model_fields, *NodeOptions.model_fields, *_OF_STAND_INS, "use_sim_time"}
    for group, field in (Settings.model_fields | Deployment.model_fields).items():
        names |= {f"{group}.{key}" for key in getattr(field.annotation, "model_fields", ())}
    return names


def _dotted_keys(content: Any, depth: int = 0) -> Iterator[str]:
    for key, value in content.items() if isinstance(content, dict) and depth < 10 else ():
        inner = [f"{key}.{each}" for each in _dotted_keys(value, depth + 1)]
        yield from inner or [str(key)]
