"""Groups of settings as ROS parameters, named by their dotted keys."""

from __future__ import annotations

import json
from collections.abc import Callable
from typing import Any, TypeVar

import yaml
from rcl_interfaces.msg import ParameterDescriptor, SetParametersResult
from rclpy.node import Node

from aqua_sensing.core.errors import AquaError
from aqua_sensing.core.settings import Group, validate
from aqua_sensing.core.yaml_text import Loader

G = TypeVar("G", bound=Group)


def declare_group(
    node: Node, group: G, prefix: str = "", on_change: Callable[[G], None] | None = None
) -> G:
    """Declare each field with the group's value as its default, and return what was given.

    An empty string is an unset value, and a list or mapping travels as YAML text. Parameters
    are read-only without `on_change`, which may refuse a change by raising AquaError.
    """
    kind = type(group)
    values = group.model_dump(mode="json")
    structured = {key for key, value in values.items() if isinstance(value, dict | list)}

    def changed(current: G, given: dict[str, Any]) -> G:
        if not given:
            return current
        merged = current.model_dump()
        for key, value in given.items():
            try:
                text = key in structured and isinstance(value, str)
                merged[key] = None if value == "" else yaml.load(value, Loader) if text else value
            except yaml.YAMLError:
                raise AquaError(f"parameter {prefix}{key} is not valid YAML") from None
        return validate(kind, merged, f"{prefix[:-1]} parameters".strip())

    given = {}
    for key, field in kind.model_fields.items():
        value = values[key]
        default = json.dumps(value) if key in structured else "" if value is None else value
        descriptor = ParameterDescriptor(
            description=field.description or "",
            read_only=on_change is None,
            # The group checks types, and takes 5 or "5" for 5.0.
            dynamic_typing=True,
        )
        value = node.declare_parameter(prefix + key, default, descriptor).value
        if value != default:
            given[key] = value
    group = changed(group, given)

    def on_set(parameters: list[Any]) -> SetParametersResult:
        nonlocal group
        ours = {prefix + key: key for key in kind.model_fields}
        given = {ours[each.name]: each.value for each in parameters if each.name in ours}
        try:
            if given and on_change:
                wanted = changed(group, given)
                on_change(wanted)
                group = wanted
        except AquaError as error:
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)

    if on_change:
        node.add_on_set_parameters_callback(on_set)
    return group
