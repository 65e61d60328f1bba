"""Reads the subset of launch XML that our files use, and refuses the rest."""

from __future__ import annotations

import difflib
import json
import sys
from dataclasses import dataclass, field
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from aqua_sensing.core.errors import AquaError, FileError
from aqua_sensing.launching.share import PACKAGE, executable_folder, share_folder
from aqua_sensing.launching.substitutions import expand, truth

SUFFIX = ".launch.xml"
_CONDITIONS = {"if", "unless"}
_NODE = {"pkg", "exec", "args", "namespace", "output", "on_exit", "respawn", "respawn_delay"}
# Each tag's attributes and children.
_SUBSET: dict[str, tuple[set[str], set[str]]] = {
    "launch": (set(), {"arg", "let", "set_env", "include", "node"}),
    "arg": ({"name", "default", "description", "value"}, {"choice"}),
    "choice": ({"value"}, set()),
    "let": ({"name", "value", *_CONDITIONS}, set()),
    "set_env": ({"name", "value", *_CONDITIONS}, set()),
    "include": ({"file", *_CONDITIONS}, {"arg"}),
    "node": (_NODE | _CONDITIONS, {"param", "remap"}),
    "param": ({"name", "value", "type"}, set()),
    "remap": ({"from", "to"}, set()),
}


@dataclass(frozen=True)
class NodeProcess:
    label: str
    command: list[str]
    environment: dict[str, str]
    ends_graph: bool
    respawn_delay_s: float | None
    """None if it is not restarted."""


@dataclass
class Plan:
    variables: dict[str, str] = field(default_factory=dict)
    arguments: dict[str, tuple[str | None, str]] = field(default_factory=dict)
    """Each declared argument's default and description."""
    processes: list[NodeProcess] = field(default_factory=list)
    environment: dict[str, str] = field(default_factory=dict)


def find_launch_file(name: str) -> Path:
    """One of ours by name, or any by its path."""
    if name.endswith(".xml") and Path(name).is_file():
        return Path(name).resolve()
    files = {
        path.name.removesuffix(SUFFIX): path for path in share_folder().glob(f"launch/*{SUFFIX}")
    }
    if name.removesuffix(SUFFIX) not in files:
        raise AquaError(f"no launch file '{name}'; choose from {', '.join(sorted(files))}")
    return files[name.removesuffix(SUFFIX)]


def read_plan(file: Path, given: dict[str, str]) -> Plan:
    plan = Plan(dict(given))
    _read(file, plan)
    for name in given.keys() - plan.arguments.keys():
        nearest = difflib.get_close_matches(name, plan.arguments, n=1, cutoff=0)
        hint = f"; did you mean {nearest[0]}:=?" if nearest else ""
        raise AquaError(f"{file.name} has no argument '{name}'{hint}")
    return plan


def _read(file: Path, plan: Plan) -> None:
    try:
        root = ElementTree.parse(file).getroot()
        _check_subset(root, {"launch"})
        for element in root:
            _apply(_Tag(element, file, plan))
    except KeyError as error:
        raise FileError(file, f"a tag lacks its attribute {error}") from None
    except (ElementTree.ParseError, ValueError) as error:
        raise FileError(file, str(error)) from None
    except RecursionError:
        raise FileError(file, "includes itself") from None


def _check_subset(element: Element, allowed: set[str]) -> None:
    if element.tag not in allowed:
        raise ValueError(f"<{element.tag}> needs ros2 launch")
    attributes, children = _SUBSET[element.tag]
    for name in element.attrib.keys() - attributes:
        raise ValueError(f"<{element.tag} {name}=...> needs ros2 launch")
    for child in element:
        _check_subset(child, children)


@dataclass(frozen=True)
class _Tag:
    """An element whose attributes are expanded as they are read."""

    element: Element
    file: Path
    plan: Plan

    def __getitem__(self, name: str) -> str:
        return expand(self.element.attrib[name], self.plan.variables, self.file)

    def get(self, name: str, default: str = "") -> str:
        return self[name] if name in self.element.attrib else default

    def children(self, tag: str) -> list[_Tag]:
        return [_Tag(child, self.file, self.plan) for child in self.element.findall(tag)]


def _apply(tag: _Tag) -> None:
    plan, kind = tag.plan, tag.element.tag
    if not truth(tag.get("if", "true")) or truth(tag.get("unless", "false")):
        return
    if kind == "arg":
        _declare(tag)
    elif kind == "let":
        plan.variables[tag["name"]] = tag["value"]
    elif kind == "set_env":
        plan.environment[tag["name"]] = tag["value"]
    elif kind == "include":
        for argument in tag.children("arg"):
            plan.variables[argument["name"]] = argument["value"]
        _read(Path(tag["file"]), plan)
    else:
        plan.processes.append(_process(tag))


def _declare(tag: _Tag) -> None:
    name, plan = tag["name"], tag.plan
    default = tag["default"] if "default" in tag.element.attrib else None
    plan.arguments[name] = (default, tag.get("description"))
    value = plan.variables.get(name, default)
    if value is None:
        raise AquaError(f"{name}:= is missing. {tag.get('description')}".strip())
    choices = [choice["value"] for choice in tag.children("choice")]
    if choices and value not in choices:
        raise AquaError(f"{name}:={value}: choose from {', '.join(choices)}")
    plan.variables[name] = value


def _process(tag: _Tag) -> NodeProcess:
    executable = executable_folder() / tag["exec"]
    if tag["pkg"] != PACKAGE or not executable.is_file():
        raise ValueError(f"the node {tag['pkg']} {tag['exec']} needs ros2 launch")
    names = tag.get("args").split()
    command = [sys.executable, str(executable), *names, "--ros-args"]
    if namespace := tag.get("namespace").strip("/"):
        command += ["-r", f"__ns:=/{namespace}"]
    for parameter in tag.children("param"):
        value = parameter["value"]
        # ROS reads a value as YAML, in which a JSON string is always text.
        text = json.dumps(value, ensure_ascii=False) if parameter.get("type") == "str" else value
        command += ["-p", f"{parameter['name']}:={text}"]
    for remap in tag.children("remap"):
        command += ["-r", f"{remap['from']}:={remap['to']}"]
    respawns = truth(tag.get("respawn", "false"))
    return NodeProcess(
        ", ".join(names),
        command,
        dict(tag.plan.environment),
        ends_graph=tag.get("on_exit") == "shutdown",
        respawn_delay_s=float(tag.get("respawn_delay", "0")) if respawns else None,
    )
