"""Reads the subset of launch XML that `aqua launch` runs, and refuses the rest."""

from __future__ import annotations

import difflib
import json
import sys
from dataclasses import dataclass, field, replace
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from aqua_sensing.core.errors import AquaError, FileError
from aqua_sensing.launching.share import PACKAGE, executable_folder, share_folder
from aqua_sensing.launching.substitutions import expand, truth

SUFFIX = ".launch.xml"
_ACTIONS = {"arg", "let", "set_env", "include", "node", "group", "push_ros_namespace"}
# Each tag's attributes and children.
_SUBSET: dict[str, tuple[set[str], set[str]]] = {
    "launch": (set(), _ACTIONS),
    "group": (set(), _ACTIONS),
    "arg": ({"name", "default", "description", "value"}, {"choice"}),
    "choice": ({"value"}, set()),
    "let": ({"name", "value"}, set()),
    "set_env": ({"name", "value"}, set()),
    "push_ros_namespace": ({"namespace"}, set()),
    "include": ({"file"}, {"arg"}),
    "node": ({"pkg", "exec", "args", "namespace", "output", "on_exit"}, {"param", "remap"}),
    "param": ({"name", "value", "type", "from"}, set()),
    "remap": ({"from", "to"}, set()),
}


@dataclass(frozen=True)
class NodeProcess:
    label: str
    command: list[str]
    environment: dict[str, str]
    ends_launch: bool


@dataclass
class LaunchPlan:
    arguments: dict[str, tuple[str | None, str]] = field(default_factory=dict)
    """Each declared argument's default and description."""
    processes: list[NodeProcess] = field(default_factory=list)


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


def read_launch_file(file: Path, given: dict[str, str], log_dir: Path = Path()) -> LaunchPlan:
    plan = LaunchPlan()
    _include(_Scope(plan, file, log_dir, dict(given), {}))
    for name in given.keys() - plan.arguments.keys():
        nearest = difflib.get_close_matches(name, plan.arguments, n=1, cutoff=0)
        hint = f"; did you mean {nearest[0]}:=?" if nearest else ""
        raise AquaError(f"{file.name} has no argument '{name}'{hint}")
    return plan


@dataclass(frozen=True)
class _Scope:
    """An include shares its parent's variables and environment. A group has copies."""

    plan: LaunchPlan
    file: Path
    log_dir: Path
    variables: dict[str, str]
    environment: dict[str, str]


@dataclass(frozen=True)
class _Tag:
    """An element whose attributes are expanded as they are read."""

    element: Element
    scope: _Scope

    def __getitem__(self, name: str) -> str:
        scope = self.scope
        return expand(self.element.attrib[name], scope.variables, scope.file, scope.log_dir)

    def get(self, name: str, default: str = "") -> str:
        return self[name] if name in self.element.attrib else default

    def children(self, tag: str) -> list[_Tag]:
        return [_Tag(child, self.scope) for child in self.element.findall(tag)]


def _include(scope: _Scope) -> None:
    try:
        root = ElementTree.parse(scope.file).getroot()
        _check_subset(root, {"launch"})
        for element in root:
            _apply(_Tag(element, scope))
    except KeyError as error:
        raise FileError(scope.file, f"a tag lacks its attribute {error}") from None
    except (ElementTree.ParseError, ValueError) as error:
        raise FileError(scope.file, str(error)) from None
    except RecursionError:
        raise FileError(scope.file, "includes itself") from None


def _check_subset(element: Element, allowed: set[str]) -> None:
    element.tag = element.tag.replace("push-ros-namespace", "push_ros_namespace")
    if element.tag not in allowed:
        raise ValueError(f"<{element.tag}> needs ros2 launch")
    attributes, children = _SUBSET[element.tag]
    for name in element.attrib.keys() - attributes - {"if", "unless"}:
        raise ValueError(f"<{element.tag} {name}=...> needs ros2 launch")
    for child in element:
        _check_subset(child, children)


def _apply(tag: _Tag) -> None:
    scope, kind = tag.scope, tag.element.tag
    if not truth(tag.get("if", "true")) or truth(tag.get("unless", "false")):
        return
    if kind == "arg":
        _declare(tag)
    elif kind == "let":
        scope.variables[tag["name"]] = tag["value"]
    elif kind == "set_env":
        scope.environment[tag["name"]] = tag["value"]
    elif kind == "push_ros_namespace":
        scope.variables["ros_namespace"] = _namespace(tag)
    elif kind == "group":
        inner = replace(scope, variables=dict(scope.variables), environment=dict(scope.environment))
        for element in tag.element:
            _apply(_Tag(element, inner))
    elif kind == "include":
        for argument in tag.children("arg"):
            scope.variables[argument["name"]] = argument["value"]
        _include(replace(scope, file=Path(tag["file"])))
    else:
        scope.plan.processes.append(_process(tag))


def _declare(tag: _Tag) -> None:
    name, scope = tag["name"], tag.scope
    default = tag["default"] if "default" in tag.element.attrib else None
    scope.plan.arguments.setdefault(name, (default, tag.get("description")))
    value = scope.variables.get(name, default)
    if value is None:
        raise AquaError(f"{name}:= is missing. {tag.get('description')}".strip())
    choices = [choice["value"] for choice in tag.children("choice")]
    if choices and value not in choices:
        raise AquaError(f"{name}:={value}: choose from {', '.join(choices)}")
    scope.variables[name] = value


def _namespace(tag: _Tag) -> str:
    """A relative one lies within the namespace that was pushed."""
    own = tag.get("namespace")
    pushed = "" if own.startswith("/") else tag.scope.variables.get("ros_namespace", "")
    return "/" + "/".join(filter(None, f"{pushed}/{own}".split("/")))


def _process(tag: _Tag) -> NodeProcess:
    """One of our executables, or a Python script named by its path."""
    package, name = tag.get("pkg"), tag["exec"]
    executable = executable_folder() / name if package else Path(name)
    runnable = package == PACKAGE or (not package and executable.suffix == ".py")
    if not (runnable and executable.is_file()):
        raise ValueError(f"the node {package} {name} needs ros2 launch")
    words = tag.get("args").split()
    command = [sys.executable, str(executable), *words]
    command += ["--ros-args", "-r", f"__ns:={_namespace(tag)}"]
    for parameter in tag.children("param"):
        if "from" in parameter.element.attrib:
            if not Path(parameter["from"]).is_file():
                raise FileError(parameter["from"], "no such parameter file")
            command += ["--params-file", parameter["from"]]
            continue
        value = parameter["value"]
        # ROS reads a value as YAML, in which a JSON string is always text.
        text = json.dumps(value, ensure_ascii=False) if parameter.get("type") == "str" else value
        command += ["-p", f"{parameter['name']}:={text}"]
    for remap in tag.children("remap"):
        command += ["-r", f"{remap['from']}:={remap['to']}"]
    label = ", ".join(word for word in words if not word.startswith("-")) or executable.name
    ends_launch = tag.get("on_exit") == "shutdown"
    return NodeProcess(label, command, dict(tag.scope.environment), ends_launch)
