"""The reference page and the JSON Schemas of the YAML files, made from their declarations."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import Any

from aqua_sensing.core.settings import Group
from aqua_sensing.settings import Settings
from aqua_sensing.settings.deployment import Deployment
from aqua_sensing.settings.site import Site

FILES: dict[str, tuple[type[Group], str]] = {
    "site": (Site, "Facts of one pond or cage: `site.yaml`, or `--site FILE`."),
    "settings": (Settings, "How the analysis works: `--settings FILE` and `--set`."),
    "deployment": (Deployment, "The equipment of a live survey: `deployment:=FILE`."),
}

_INTRODUCTION = """\
# Settings

This page is made by `aqua settings > docs/reference/settings.md`.

There are three YAML files: one for the site, one for the analysis and one for the equipment. A \
key that is left out or blank has its default, and an unknown key is an error.

Each of these overrides the ones before it: the defaults, the settings stored in a bag, the file, \
`--set group.key=value`, and a named option such as `--model`. Every `summary.json` records the \
values that were used.

```sh
aqua count pond.oculus --settings mine.yaml --set imaging.background_s=30
aqua settings --schema site > site.schema.json    # for an editor to check and complete keys
```
"""
_TYPES = {"integer": "whole number", "string": "text", "boolean": "true or false"}
_LIMITS = {
    "minimum": "from",
    "exclusiveMinimum": "above",
    "maximum": "up to",
    "exclusiveMaximum": "below",
}

Schema = dict[str, Any]


def schema(name: str) -> Schema:
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return dialect | FILES[name][0].model_json_schema()


def reference_page() -> str:
    lines = [_INTRODUCTION]
    for name, (_, purpose) in FILES.items():
        root = schema(name)
        lines += [f"## {name.capitalize()}", "", purpose, ""]
        lines += ["| Key | Default | Values | Meaning |", "|---|---|---|---|"]
        lines += [f"| {' | '.join(row)} |" for row in _rows(root, root["$defs"], "")]
        lines.append("")
    return "\n".join(lines)


def _rows(group: Schema, groups: dict[str, Schema], prefix: str) -> Iterator[list[str]]:
    for key, field in group["properties"].items():
        inner, step = _inner_group(field, groups)
        meaning = field.get("description") or (inner or {}).get("description", "")
        meaning = " ".join(meaning.split()).replace("|", "\\|")
        if inner:
            if meaning:
                yield [f"**`{prefix}{key}`**", "", "", meaning]
            yield from _rows(inner, groups, f"{prefix}{key}{step}.")
        else:
            default = "required" if key in group.get("required", ()) else _default(field)
            yield [f"`{prefix}{key}`", default, _values(field), meaning]


def _inner_group(field: Schema, groups: dict[str, Schema]) -> tuple[Schema | None, str]:
    """The group that a field holds, alone, in a list or by name, and how a key reaches it."""
    first = field.get("anyOf", [field])[0]
    holders = {"": first, "[]": first.get("items"), ".NAME": first.get("additionalProperties")}
    for step, held in holders.items():
        if isinstance(held, dict) and "$ref" in held:
            return groups[held["$ref"].rpartition("/")[2]], step
    return None, ""


def _default(field: Schema) -> str:
    value = field.get("default")
    if value is None or value == "":
        return "unset"
    return f"`{value if isinstance(value, str) else json.dumps(value)}`"


def _values(field: Schema) -> str:
    if "anyOf" in field:
        return "; or ".join(_values(one) for one in field["anyOf"] if one.get("type") != "null")
    if choices := [field["const"]] if "const" in field else field.get("enum"):
        return ", ".join(f"`{choice}`" for choice in choices)
    kind: str = field.get("format") or field.get("type", "any")
    if kind == "object":
        return f"names, each with {_values(field['additionalProperties'])}"
    if "prefixItems" in field:
        return f"[{', '.join(map(_values, field['prefixItems']))}]"
    if kind == "array":
        return f"list of {_values(field['items'])}"
    limits = [f"{word} {field[key]:,.10g}" for key, word in _LIMITS.items() if key in field]
    return " ".join([_TYPES.get(kind, kind), *limits])
