"""Groups of settings as ROS parameters, named by their dotted keys."""

from __future__ import annotations

import json
import math
import sys
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeVar

import yaml
from rcl_interfaces.msg import (
    FloatingPointRange,
    IntegerRange,
    ParameterDescriptor,
    SetParametersResult,
)
from rclpy.parameter import Parameter

from aqua_sensing.core.errors import AquaError
from aqua_sensing.core.settings import Group, validate
from aqua_sensing.core.yaml_text import Loader
from aqua_sensing.launching.environment import launch_arguments
from aqua_sensing.nodes.runtime.linked_node import LinkedNode

G = TypeVar("G", bound=Group)

Type = Parameter.Type
_TYPES = {"boolean": Type.BOOL, "integer": Type.INTEGER, "number": Type.DOUBLE}


def declare_group(
    node: LinkedNode,
    group: G,
    prefix: str = "",
    on_change: Callable[[G], None] | None = None,
    *,
    only: Collection[str] | None = None,
    changeable: Collection[str] | None = None,
) -> G:
    """Declare the group's fields, and return it with the values that the node was given.

    Parameters override launch arguments. The `changeable` fields, by default all, may be set at
    run time if there is an `on_change`, which may refuse by raising AquaError.
    """
    fields = {
        key: each for key, each in _fields(type(group)).items() if only is None or key in only
    }
    keys = {prefix + key: key for key in fields}

    def with_values(current: G, given: dict[str, Any]) -> G:
        if not given:
            return current
        changes = {keys[name]: fields[keys[name]].read(name, given[name]) for name in given}
        merged = current.model_dump(exclude_unset=True) | changes
        return validate(type(group), merged, f"{prefix[:-1]} parameters".strip())

    given = launch_arguments() | node.overrides
    group = with_values(group, {name: given[name] for name in keys if name in given})
    values = group.model_dump(mode="json")
    for name, key in keys.items():
        fixed = on_change is None or (changeable is not None and key not in changeable)
        node.declare_typed(
            fields[key].parameter(name, values[key]), fields[key].descriptor(read_only=fixed)
        )

    def on_set(parameters: list[Any]) -> SetParametersResult:
        nonlocal group
        try:
            if on_change and (ours := {p.name: p.value for p in parameters if p.name in keys}):
                on_change(wanted := with_values(group, ours))
                group = wanted
        except AquaError as error:
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)

    if on_change:
        node.add_on_set_parameters_callback(on_set)
    return group


@dataclass(frozen=True)
class _Field:
    """A setting as a parameter. ROS has no null or mapping, so we use a marker and YAML text."""

    type: Any
    schema: dict[str, Any]
    description: str
    optional: bool
    as_yaml: bool

    @property
    def _limits(self) -> tuple[float, float]:
        schema, choices = self.schema, self.schema.get("enum", ())
        low = schema.get("minimum", schema.get("exclusiveMinimum", min(choices, default=-math.inf)))
        high = schema.get("maximum", schema.get("exclusiveMaximum", max(choices, default=math.inf)))
        return low, high

    @property
    def _unset(self) -> Any:
        """The marker for null: 0 if the setting cannot be 0, and otherwise -1 or NaN."""
        if self.type not in (Type.INTEGER, Type.DOUBLE):
            return False if self.type == Type.BOOL else ""
        zero_is_free = self._limits[0] > 0 or self.schema.get("exclusiveMinimum") == 0
        if self.type == Type.INTEGER:
            return 0 if zero_is_free else -1
        return 0.0 if zero_is_free else math.nan

    def parameter(self, name: str, value: Any) -> Parameter:
        if value is None:
            value = self._unset
        elif self.as_yaml:
            value = json.dumps(value)
        return Parameter(name, self.type, float(value) if self.type == Type.DOUBLE else value)

    def read(self, name: str, value: Any) -> Any:
        is_nan = isinstance(value, float) and math.isnan(value)
        is_unset = self.type != Type.BOOL and (is_nan or value == self._unset)
        if value == "" or (self.optional and is_unset):
            return None
        if isinstance(value, str) and (self.as_yaml or self.type == Type.STRING_ARRAY):
            try:
                return yaml.load(value, Loader)
            except yaml.YAMLError:
                raise AquaError(f"parameter {name} is not valid YAML") from None
        return list(value) if hasattr(value, "tolist") else value

    def descriptor(self, *, read_only: bool) -> ParameterDescriptor:
        rules = ["YAML text"] if self.as_yaml else []
        if choices := self.schema.get("enum"):
            rules.append(f"one of {', '.join(map(str, choices))}")
        if self.optional and self.type != Type.BOOL:
            rules.append(f"{self._unset!r} leaves it unset")
        descriptor = ParameterDescriptor(
            description=self.description,
            additional_constraints="; ".join(rules),
            read_only=read_only,
        )
        if self.type not in (Type.INTEGER, Type.DOUBLE):
            return descriptor
        low, high = self._limits
        if self.optional:
            # A range would refuse NaN, so such a parameter gets none.
            low = math.nan if math.isnan(self._unset) else min(low, self._unset)
        if math.isfinite(low) and self.type == Type.INTEGER:
            ends = IntegerRange(from_value=int(low), to_value=int(min(high, sys.maxsize)), step=1)
            descriptor.integer_range = [ends]
        elif math.isfinite(low):
            high = min(high, sys.float_info.max)
            ends = FloatingPointRange(from_value=float(low), to_value=float(high))
            descriptor.floating_point_range = [ends]
        return descriptor


@cache
def _fields(kind: type[Group]) -> dict[str, _Field]:
    fields = {}
    for key, whole in kind.model_json_schema()["properties"].items():
        choices = whole.get("anyOf", [whole])
        schema, *others = (each for each in choices if each.get("type") != "null")
        named = "mixed" if others else schema.get("type")
        texts = named == "array" and schema.get("items", {}).get("type") == "string"
        fields[key] = _Field(
            Type.STRING_ARRAY if texts else _TYPES.get(named, Type.STRING),
            schema,
            kind.model_fields[key].description or "",
            optional=len(choices) > 1 + len(others),
            as_yaml=not texts and named not in (*_TYPES, "string"),
        )
    return fields
