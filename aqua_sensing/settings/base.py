"""Typed groups of settings, and reading them from YAML."""

from __future__ import annotations

import difflib
from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from aqua_sensing.core.errors import AquaError, FileError

MAX_YAML_BYTES = 1_000_000


class Group(BaseModel):
    """A frozen set of settings. The string under each field is its description."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        use_attribute_docstrings=True,
        coerce_numbers_to_str=True,
        defer_build=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _check_keys(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        values = {str(key).strip().lower(): value for key, value in given.items()}
        for key in values:
            if key not in cls.model_fields:
                nearest = difflib.get_close_matches(key, cls.model_fields, n=1, cutoff=0)
                raise ValueError(f"unknown key '{key}'; did you mean '{nearest[0]}'?")
        # A key left blank means its default.
        return {key: value for key, value in values.items() if value is not None}


G = TypeVar("G", bound=Group)


def validate(group: type[G], values: Any, origin: str | Path) -> G:
    """Check values against a group, naming `origin` and the key in any error."""
    try:
        return group.model_validate(values)
    except ValidationError as error:
        fault = error.errors()[0]
        cause = fault["msg"].removeprefix("Value error, ")
        if fault["type"] not in ("missing", "value_error"):
            cause += f", not {fault['input']!r:.60}"
        key = ".".join(str(part) for part in fault["loc"])
        raise FileError(origin, f"{key}: {cause}" if key else cause) from None


class _UniqueKeyLoader(yaml.SafeLoader):
    """PyYAML keeps the last of two equal keys, which would hide half of a file."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> Any:
        seen = set()
        for key, _ in node.value:
            name = str(key.value).strip().lower()
            if name in seen:
                raise yaml.MarkedYAMLError(
                    problem=f"'{name}' is given twice", problem_mark=key.start_mark
                )
            seen.add(name)
        return super().construct_mapping(node, deep)


def read_yaml(path: Path) -> dict[str, Any]:
    try:
        if path.stat().st_size > MAX_YAML_BYTES:
            raise FileError(path, "is larger than the 1 MB limit for a YAML file")
        return _yaml_mapping(path.read_bytes(), path)
    except OSError as error:
        raise FileError(path, error.strerror or str(error)) from None


def parse(group: type[G], text: str, origin: Path) -> G:
    """Read YAML that was stored inside the file `origin`."""
    return validate(group, _yaml_mapping(text, origin), origin)


def _yaml_mapping(content: bytes | str, path: Path) -> dict[str, Any]:
    try:
        values = yaml.load(content, _UniqueKeyLoader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else None
        raise FileError(path, f"not valid YAML: {error.problem}", line) from None
    except yaml.YAMLError:
        raise FileError(path, "is not UTF-8 text; save it as UTF-8") from None
    except (ValueError, RecursionError) as error:
        raise FileError(path, f"not valid YAML: {error}") from None
    if not isinstance(values, dict | None):
        raise FileError(path, "should hold lines of the form 'key: value'")
    return values or {}


def load(group: type[G], path: Path | None, overrides: list[str] | None = None) -> G:
    """Defaults, then the file, then `group.key=value` overrides."""
    values = validate(group, read_yaml(path), path).model_dump(exclude_unset=True) if path else {}
    for override in overrides or []:
        dotted, equals, text = override.partition("=")
        *parents, key = dotted.split(".")
        try:
            level = values
            for parent in parents:
                level = level.setdefault(parent, {})
            level[key] = yaml.safe_load(text)
        except (yaml.YAMLError, TypeError, AttributeError):
            equals = ""
        if not equals:
            raise AquaError(f"--set {override}: write it as group.key=value")
    return validate(group, values, "--set")
