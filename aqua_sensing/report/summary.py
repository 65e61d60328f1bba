"""`summary.json`: a job's answer, with all that is needed to repeat it."""

from __future__ import annotations

import dataclasses
import json
import math
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel

from aqua_sensing import __version__
from aqua_sensing.core.errors import FileError
from aqua_sensing.report.folder import SUMMARY, ResultsFolder

FORMAT_VERSION = 1

Summary = dict[str, Any]


def write_summary(
    folder: ResultsFolder,
    job: str,
    *,
    frames: int,
    inputs: Iterable[str | Path],
    model: Mapping[str, Any] | None,
    settings: BaseModel | Mapping[str, Any],
    **results: Any,
) -> Summary:
    """Write the summary and return it. Each of `results` becomes a key at the top level."""
    inputs = list(inputs)
    folder.protect(inputs)
    summary: Summary = plain(
        {
            "format_version": FORMAT_VERSION,
            "software_version": __version__,
            "job": job,
            "frames": frames,
            **results,
            "inputs": inputs,
            "model": model,
            "settings": settings,
        }
    )
    folder.write_text(SUMMARY, json.dumps(summary, indent=2, ensure_ascii=False) + "\n")
    return summary


def read_summary(path: Path) -> Summary:
    """A stored summary, of this release or an earlier one."""
    try:
        summary: Summary = json.loads(path.read_bytes())
        later = summary["format_version"] > FORMAT_VERSION
    except (ValueError, KeyError, TypeError, RecursionError):
        raise FileError(path, "is damaged, or is not a summary of ours") from None
    if later:
        raise FileError(path, "was made by a later release; upgrade to open it")
    return summary


def plain(value: Any) -> Any:
    """The value in JSON's own types. NaN and infinity, which JSON lacks, become None."""
    if isinstance(value, BaseModel):
        return plain(value.model_dump(mode="json"))
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return plain(dataclasses.asdict(value))
    if isinstance(value, np.ndarray | np.generic):
        return plain(value.tolist())
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    return value if isinstance(value, str | int | None) else str(value)
