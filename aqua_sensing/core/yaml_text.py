"""YAML as people type it, and the line on which a key stands."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import yaml

from aqua_sensing.core.errors import FileError

_SLIPS = {
    r" *\t": "indent with spaces, not tabs",
    r" *([^\s:#]+:)?\xa0": "it has a no-break space, as in text pasted from a web page; retype it",
    r" *\w+:\S": "put a space after the colon",
}
# YAML 1.1 reads a heading of 045 as 37, a name of No as false, and 1:30 as 90.
_AS_TYPED = re.compile(r"[-+]?0[\d_]+|.*:.*|(?i:yes|no|on|off)|\d+-\d+-\d+")


class Loader(yaml.SafeLoader):
    """Leaves doubtful words as text, for the setting's own type to read."""

    def construct_scalar_as_typed(self, node: yaml.ScalarNode) -> Any:
        if _AS_TYPED.fullmatch(node.value):
            return node.value
        return yaml.SafeLoader.yaml_constructors[node.tag](self, node)

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> Any:
        """PyYAML keeps the last of two equal keys, which would hide half of a file."""
        seen = set()
        for key, _ in node.value:
            if (name := _name(key.value)) in seen:
                raise yaml.MarkedYAMLError(
                    problem=f"'{name}' is given twice", problem_mark=key.start_mark
                )
            seen.add(name)
        return super().construct_mapping(node, deep)


for _kind in ("bool", "int", "float", "timestamp"):
    Loader.add_constructor(f"tag:yaml.org,2002:{_kind}", Loader.construct_scalar_as_typed)


def yaml_mapping(text: str, origin: Path) -> dict[str, Any]:
    try:
        values = yaml.load(text, Loader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else None
        raise _slip(text, origin, f"not valid YAML: {error.problem}", line) from None
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise FileError(origin, f"not valid YAML: {str(error).splitlines()[0]}") from None
    if not isinstance(values, dict | None):
        raise _slip(text, origin, "should hold lines of the form 'key: value'", None)
    return values or {}


def line_of(text: str, keys: Sequence[int | str]) -> int | None:
    """Of the last of these nested keys and list indices that the text has."""
    node, line = yaml.compose(text, Loader), None
    for wanted in keys:
        entries = {}
        if isinstance(node, yaml.MappingNode):
            entries = {_name(key.value): (key, value) for key, value in node.value}
        elif isinstance(node, yaml.SequenceNode):
            entries = {str(index): (item, item) for index, item in enumerate(node.value)}
        if _name(wanted) not in entries:
            break
        key, node = entries[_name(wanted)]
        line = key.start_mark.line + 1
    return line


def _name(key: Any) -> str:
    return str(key).strip().lower()


def _slip(text: str, origin: Path, cause: str, line: int | None) -> FileError:
    """The parser notices the usual slips only on a later line, and in its own terms."""
    for number, typed in enumerate(text.splitlines()[:line], 1):
        for pattern, advice in _SLIPS.items():
            if re.match(pattern, typed):
                return FileError(origin, f"not valid YAML: {advice}", number)
    return FileError(origin, cause, line)
