"""Typed groups of settings, and reading them from YAML."""

from __future__ import annotations

import difflib
import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, ClassVar, TypeVar

import yaml
from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from aqua_sensing.core.errors import AquaError, FileError
from aqua_sensing.core.yaml_text import Loader, line_of, yaml_mapping

MAX_YAML_BYTES = 1_000_000


class _UnknownKey(ValueError):
    def __init__(self, key: str, known: list[str]) -> None:
        self.key = key
        nearest = difflib.get_close_matches(key, known, n=1, cutoff=0.5)
        if key.isdecimal():
            advice = "write decimals with a point, not a comma"
        else:
            advice = f"did you mean '{nearest[0]}'?" if nearest else f"use {', '.join(known)}"
        super().__init__(f"unknown key '{key}'; {advice}")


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

    retired_keys: ClassVar[tuple[str, ...]] = ()
    """Keys of earlier releases, which stored files may still hold. They are ignored."""

    @model_validator(mode="before")
    @classmethod
    def _check_keys(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        values = {str(key).strip().lower(): value for key, value in given.items()}
        values = {key: value for key, value in values.items() if key not in cls.retired_keys}
        for key in values:
            if key not in cls.model_fields:
                raise _UnknownKey(key, list(cls.model_fields))
        # A key left blank means its default.
        return {key: value for key, value in values.items() if value is not None}


G = TypeVar("G", bound=Group)


def validate(group: type[G], values: Any, origin: str | Path, text: str = "") -> G:
    """Check values against a group. An error names `origin`, the key, and its line in `text`."""
    try:
        return group.model_validate(values)
    except ValidationError as error:
        fault = error.errors()[0]
        keys, raised = fault["loc"], fault.get("ctx", {}).get("error")
        line = line_of(text, [*keys, raised.key] if isinstance(raised, _UnknownKey) else keys)
        key, cause = ".".join(map(str, keys)), _cause(fault)
        raise FileError(origin, f"{key}: {cause}" if key else cause, line) from None


def _cause(fault: Mapping[str, Any]) -> str:
    cause: str = fault["msg"].removeprefix("Value error, ")
    if fault["type"] in ("missing", "value_error"):
        return cause
    given = f"{fault['input']!r:.60}"
    if fault["type"] == "float_parsing":
        return f"{given} is not a number; write it with a decimal point and without a unit"
    if fault["type"] == "less_than_equal" and str(fault["loc"][-1]).endswith("_m"):
        given += ". It is in metres; is yours in centimetres?"
    return f"{cause}, not {given}"


def read_yaml(path: Path) -> dict[str, Any]:
    return yaml_mapping(_read(path), path)


def parse(group: type[G], text: str, origin: Path) -> G:
    """Read YAML that was stored inside the file `origin`."""
    return validate(group, yaml_mapping(text, origin), origin)


def _read(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_YAML_BYTES:
            raise FileError(path, "is larger than the 1 MB limit for a YAML file")
        content = path.read_bytes()
        return content.decode(json.detect_encoding(content))
    except OSError as error:
        raise FileError(path, error.strerror or str(error)) from None
    except UnicodeDecodeError:
        raise FileError(path, "is not UTF-8 text; save it as UTF-8") from None


def _from_file(group: type[G], path: Path) -> G:
    text = _read(path)
    # PyYAML misreads some of JSON's escapes and exponents.
    if path.suffix.lower() == ".json":
        with suppress(ValueError, RecursionError):
            return validate(group, json.loads(text), path)
    return validate(group, yaml_mapping(text, path), path, text)


def load(group: type[G], path: Path | None, overrides: list[str] | None = None) -> G:
    """Defaults, then the file, then `group.key=value` overrides."""
    values = _from_file(group, path).model_dump(exclude_unset=True) if path else {}
    for override in overrides or []:
        dotted, equals, text = override.partition("=")
        *parents, key = dotted.split(".")
        try:
            level = values
            for parent in parents:
                level = level.setdefault(parent, {})
            level[key] = yaml.load(text, Loader)
        except (yaml.YAMLError, TypeError, AttributeError):
            equals = ""
        if not equals:
            raise AquaError(f"--set {override}: write it as group.key=value")
    return validate(group, values, "--set")


def overlay(base: G, chosen: G) -> G:
    """`base`, with the keys that were set in `chosen` laid over it."""
    values = _merged(base.model_dump(exclude_unset=True), chosen.model_dump(exclude_unset=True))
    return validate(type(base), values, "the settings")


def _merged(base: Any, chosen: Any) -> Any:
    if not (isinstance(base, dict) and isinstance(chosen, dict)):
        return chosen
    return base | {key: _merged(base.get(key), value) for key, value in chosen.items()}
