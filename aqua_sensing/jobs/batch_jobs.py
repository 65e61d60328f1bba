"""The jobs that `aqua batch` can run. A new one is one line."""

from __future__ import annotations

import importlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from aqua_sensing.jobs.finding import detection_files, recordings, surveys
from aqua_sensing.reports.summary import Summary


@dataclass(frozen=True)
class BatchJob:
    find: Callable[[Path], Iterator[Path]]
    columns: dict[str, str]
    """Dotted keys of `summary.json` for the combined table, each with its title on the page."""


_IN_VIEW = {"in_view.mean": "Fish in view, mean", "in_view.max": "Most at once"}
_LENGTH = {"length_m.mean": "Mean length (m)"}
_STOCK = {
    "abundance.estimate": "Fish",
    "abundance.low": "95% from",
    "abundance.high": "95% to",
    "abundance.status": "Estimate is",
    "calibrated": "Calibrated",
}

JOBS = {
    "count": BatchJob(recordings, {"duration_s": "Duration (s)", **_IN_VIEW, **_LENGTH}),
    "stock": BatchJob(surveys, _STOCK),
    "track": BatchJob(detection_files, _IN_VIEW),
}


def job_function(name: str) -> Callable[..., Summary]:
    """`jobs/NAME.py` holds `NAME(source, out, *, overwrite, ...)`, which returns the summary."""
    function: Callable[..., Summary] = getattr(
        importlib.import_module(f"aqua_sensing.jobs.{name}"), name
    )
    return function
