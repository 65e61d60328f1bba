"""The `$(name argument ...)` expressions of launch XML, for the names our files use."""

from __future__ import annotations

import re
import uuid
from collections.abc import Callable
from pathlib import Path

from aqua_sensing.launching.share import PACKAGE, share_folder

_OPENING = re.compile(r"\$\(([\w-]+)")
_QUOTED = re.compile(r"'([^'$]*)'")
_WORD = re.compile(r"[^ '\"$()\\]+")


def truth(text: str) -> bool:
    if text.lower() not in ("true", "1", "false", "0"):
        raise ValueError(f"'{text}' is neither true nor false")
    return text.lower() in ("true", "1")


def expand(text: str, variables: dict[str, str], file: Path, log_dir: Path = Path()) -> str:
    """Raises ValueError on anything outside the subset. Values are never expanded again."""

    def variable(name: str, default: str | None = None) -> str:
        value = variables.get(name, default)
        if value is None:
            raise ValueError(f"'{name}' is not declared")
        return value

    def package_share(package: str) -> str:
        if package != PACKAGE:
            raise ValueError(f"finding the package {package} needs ros2 launch")
        return str(share_folder())

    functions: dict[str, Callable[..., str]] = {
        "var": variable,
        "dirname": lambda: str(file.parent),
        "find-pkg-share": package_share,
        "log_dir": lambda: str(log_dir),
        "anon": lambda name: variables.setdefault(f"anon{name}", f"{name}_{uuid.uuid4().hex}"),
        "if": lambda condition, yes, no="": yes if truth(condition) else no,
        "equals": lambda left, right: str(left == right).lower(),
    }

    def call(at: int) -> tuple[str, int]:
        """The value of the expression that starts here, and where it ends."""
        opening = _OPENING.match(text, at)
        if not opening or opening[1] not in functions:
            raise ValueError(f"'{text}' needs ros2 launch; known here: {', '.join(functions)}")
        at, arguments = opening.end(), []
        while text.startswith(" ", at):
            value, at = argument(at + 1)
            arguments.append(value)
        if not text.startswith(")", at):
            raise ValueError(f"cannot read '{text}'")
        try:
            return functions[opening[1]](*arguments), at + 1
        except TypeError:
            raise ValueError(f"wrong number of arguments in '{text}'") from None

    def argument(at: int) -> tuple[str, int]:
        if quoted := _QUOTED.match(text, at):
            return quoted[1], quoted.end()
        value = ""
        while True:
            if word := _WORD.match(text, at):
                part, at = word[0], word.end()
            elif text.startswith("$(", at):
                part, at = call(at)
            else:
                return value, at
            value += part

    result, position = "", 0
    while (start := text.find("$(", position)) >= 0:
        value, end = call(start)
        result, position = result + text[position:start] + value, end
    return result + text[position:]
