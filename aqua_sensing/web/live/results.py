"""The finished surveys beside this launch's folder, read from their summaries."""

from __future__ import annotations

import datetime
import itertools
import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from aqua_sensing.abundance.report import stock_page
from aqua_sensing.core.errors import AquaError
from aqua_sensing.reef.report import page as reef_page
from aqua_sensing.report.folder import REPORT, SUMMARY
from aqua_sensing.report.summary import read_summary
from aqua_sensing.report.sureness import sureness
from aqua_sensing.web.live.view import Figure

JOINED = "-joined"
MOST_LISTED = 30


@dataclass(frozen=True)
class Result:
    name: str
    """Of its folder."""
    job: str
    made: str
    site: str
    date: str | None
    stations: tuple[str, ...]
    figure: Figure
    report: str = REPORT
    """Within the folder."""


class Results:
    """The results of live surveys in one folder. The page serves no others."""

    def __init__(self, parent: Path | None, corrected: Callable[[Path], Path | None]) -> None:
        """There is no `parent` on a computer that makes no reports."""
        self.parent, self._corrected = parent or Path(os.devnull), corrected

    def find(self, name: str) -> Path | None:
        folder = self.parent / name
        with suppress(OSError, ValueError):
            ours = name != ".." and (JOINED in name or (folder / "bag").is_dir())
            if ours and folder.name == name and _result_in(folder):
                return folder
        return None

    def read(self, name: str) -> Result | None:
        """With the user's corrections, once there are any."""
        if not ((folder := self.find(name)) and (result := _result_in(folder))):
            return None
        if not ((place := self._corrected(folder)) and (corrected := _result_in(place))):
            return result
        detail = f"{corrected.figure.detail} Before your corrections: {result.figure.answer}."
        figure = replace(corrected.figure, label="Result after your corrections", detail=detail)
        return replace(result, figure=figure, report=f"{place.name}/{REPORT}")

    def newest(self) -> list[Result]:
        summaries = [path for path in self.parent.glob(f"*/{SUMMARY}") if path.is_file()]
        summaries.sort(key=lambda path: path.stat().st_mtime, reverse=True)
        found = filter(None, (self.read(path.parent.name) for path in summaries))
        return list(itertools.islice(found, MOST_LISTED))

    def unused(self, name: str) -> Path:
        """A folder of that name, or with the first number that is free."""
        names = itertools.chain([name], (f"{name}-{number}" for number in itertools.count(2)))
        return next(self.parent / each for each in names if not (self.parent / each).exists())


def _result_in(folder: Path) -> Result | None:
    """None unless the folder holds the summary of a stock or reef survey."""
    try:
        return _read(folder, (folder / SUMMARY).stat().st_mtime)
    except (AquaError, OSError, ValueError, KeyError, TypeError):
        return None


@lru_cache(4 * MOST_LISTED)
def _read(folder: Path, made_s: float) -> Result | None:
    summary = read_summary(folder / SUMMARY)
    stations: tuple[str, ...] = ()
    if summary["job"] == "stock":
        (answer, detail), found = stock_page.headline(summary), summary["abundance"]
        low = None if found["status"] == "insufficient" else found["low"]
        tone, verdict = sureness(low, found["high"])
        stations = tuple(sorted({tier["station"] for tier in summary["tiers"]} - {""}))
    elif summary["job"] == "reef":
        (answer, detail), tone, verdict = reef_page.headline(summary), "good", ""
        tone = tone if summary["reefs"]["count"] else "caution"
    else:
        return None
    return Result(
        folder.name,
        summary["job"],
        f"{datetime.datetime.fromtimestamp(made_s):%d %b %Y, %H:%M}".lstrip("0"),
        summary["site"]["name"],
        summary.get("date"),
        stations,
        Figure(
            answer.rstrip("."), detail, tone, f"Result: {verdict.lower()}" if verdict else "Result"
        ),
    )
