"""The jobs that `aqua batch` can run. A new one is one line."""

from __future__ import annotations

import pkgutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from aqua_sensing.inputs.finding import detection_files, recordings, reef_surveys, surveys
from aqua_sensing.report.summary import Summary


@dataclass(frozen=True)
class BatchJob:
    function: str
    """As `module:name`. It takes `(source, out, *, overwrite, ...)` and returns the summary."""
    find: Callable[[Path], Iterator[Path]]
    columns: dict[str, str]
    """Dotted keys of `summary.json` for the combined table, each with its title on the page."""
    reads_subfolders: bool = False
    joins_chapters: bool = False
    """Whether the job takes a list of a GoPro recording's files as its source."""


_IN_VIEW = {"in_view.mean": "Fish in view, mean", "in_view.max": "Most at once"}
_LENGTH = {"length_m.mean": "Mean length (m)"}
_STOCK = {
    "abundance.estimate": "Fish",
    "abundance.low": "95% from",
    "abundance.high": "95% to",
    "abundance.status": "Estimate is",
    "calibrated": "Calibrated",
}
_REEF = {
    "reefs.count": "Reef units",
    "reefs.status": "Count is",
    "reefs.located": "On the map",
    "reefs.median_tilt_deg": "Median tilt (degrees)",
    "reefs.subsidence_m2": "Subsidence (m2, at least)",
}
_SHRIMP = {
    "count": "Shrimp",
    "in_view.mean": "In view, mean",
    "length_mm.mean": "Mean length (mm)",
    "length_px.mean": "Mean length (px)",
    "gut.full_share": "Share with a full gut",
    "motionless": "Motionless",
}

JOBS = {
    "camera": BatchJob(
        "cameras.job:camera",
        recordings,
        {"max_n": "MaxN", "in_view.mean": "Fish in view, mean", "usable_frames": "Usable frames"},
        joins_chapters=True,
    ),
    "count": BatchJob(
        "counting.job:count", recordings, {"duration_s": "Duration (s)", **_IN_VIEW, **_LENGTH}
    ),
    "reef": BatchJob("reef.job:map_reef", reef_surveys, _REEF, reads_subfolders=True),
    "shrimp": BatchJob("shrimp.job:measure_shrimp", recordings, _SHRIMP, joins_chapters=True),
    "stock": BatchJob("abundance.jobs.stock:stock", surveys, _STOCK),
    "track": BatchJob("counting.track_job:track", detection_files, _IN_VIEW),
}


def job_function(name: str) -> Callable[..., Summary]:
    return pkgutil.resolve_name(f"aqua_sensing.{JOBS[name].function}")
