"""Facts that come from an option or, failing that, from a question at the terminal."""

from __future__ import annotations

import math
import re
import sys
from collections.abc import Callable
from typing import TypeVar

import typer

from aqua_sensing.core.errors import AquaError

T = TypeVar("T")

_METRES = {"": 1.0, "m": 1.0, "cm": 0.01, "mm": 0.001}


class Questions:
    """A script is asked only for what it must give; at a terminal, everything is asked."""

    def __init__(self, *, never: bool = False) -> None:
        self._never = never
        self.talking = not never and sys.stdin.isatty()

    def required(self, option: str, given: str | None, text: str, parse: Callable[[str], T]) -> T:
        self.talking |= given is None and not self._never
        answer = self._answer(option, given, text, parse, skippable=False)
        if answer is None:
            raise AquaError(f"{option} is needed. {text}")
        return answer

    def optional(
        self, option: str, given: str | None, text: str, parse: Callable[[str], T]
    ) -> T | None:
        return self._answer(option, given, text, parse, skippable=True)

    def agrees(self, text: str) -> bool:
        """True also where nobody is there to ask."""
        return self._answer("", None, f"{text} [Y/n]", _yes_or_no, skippable=True) is not False

    def _answer(
        self,
        option: str,
        given: str | None,
        text: str,
        parse: Callable[[str], T],
        *,
        skippable: bool,
    ) -> T | None:
        if given is not None:
            try:
                return parse(given)
            except AquaError as error:
                raise AquaError(f"{option}: {error}") from None
        while self.talking:
            try:
                answer = input(f"{text} ").strip()
            except EOFError:
                typer.echo()
                self.talking, self._never = False, True
                break
            if not answer and skippable:
                break
            try:
                return parse(answer)
            except AquaError as error:
                typer.echo(f"  {error}")
        return None


def _yes_or_no(text: str) -> bool:
    return choice("yes", "no")(text) == "yes"


def choice(*words: str) -> Callable[[str], str]:
    def parse(text: str) -> str:
        matches = [word for word in words if word.startswith(text.strip().lower())]
        if len(matches) != 1:
            raise AquaError(f"'{text}' is not one of {', '.join(words)}")
        return matches[0]

    return parse


def number(text: str, low: float = -math.inf, high: float = math.inf) -> float:
    try:
        value = float(text.replace(",", "."))
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise AquaError(f"'{text}' is not a number")
    if not low <= value <= high:
        raise AquaError(f"{value:g} is not between {low:g} and {high:g}")
    return value


def metres(text: str, *, usual: float, most: float, least: float = 0.001) -> float:
    """A length, in metres unless it names its unit. Above `usual` it must name it."""
    digits, unit = re.findall(r"^(.*?)\s*([cm]?m)?$", text.strip().lower(), re.DOTALL)[0]
    value = round(number(digits) * _METRES[unit], 6)
    if value > usual and not unit:
        sure = f", or {value:g}m if you do mean metres" if value <= most else ""
        raise AquaError(f"{value:g} metres looks like centimetres: write {value:g}cm{sure}")
    if not least <= value <= most:
        raise AquaError(f"{value:g} m is not between {least:g} and {most:g} m")
    return value


def items(text: str) -> list[str]:
    """`0.2,0.6` or `0.2, 0.6` or, with decimal commas, `0,2 0,6` or `0,2; 0,6`."""
    text = re.sub(r"\s+(?=[cm]?m\b)", "", text.strip())
    parts = re.split(r",?[\s;]+" if re.search(r"[\s;]", text) else ",", text)
    if not any(parts):
        raise AquaError("give at least one value")
    return [part for part in parts if part]
