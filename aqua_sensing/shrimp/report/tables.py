"""The growth curve and the guts by time of day, as tables that a live run rewrites."""

from __future__ import annotations

import io
from typing import Any

from aqua_sensing.report.csv_table import CsvTable
from aqua_sensing.report.folder import ResultsFolder
from aqua_sensing.report.summary import Summary

# Each column, and where a day or an hour of the summary holds it.
_COUNTS = {name: (name,) for name in ("count", "whole", "motionless")}
_SIZES = {
    "length_mm": ("length_mm", "mean"),
    **{f"length_{part}_mm": ("length_mm", part) for part in ("sd", "low", "high")},
    **{name: (name, "mean") for name in ("width_mm", "length_px", "width_px")},
}
_GUTS = {
    **{name: ("gut", name) for name in ("full", "empty", "unknown", "full_share")},
    **{f"full_share_{part}": ("gut", part) for part in ("low", "high")},
    "mean_fullness": ("gut", "mean_fullness"),
}
_TABLES = {
    "days": {"date": ("date",)} | _COUNTS | _SIZES | _GUTS,
    "hours": {"hour": ("hour",)} | _COUNTS | _GUTS,
}


def write_period_tables(folder: ResultsFolder, summary: Summary) -> None:
    for name, columns in _TABLES.items():
        text = io.StringIO()
        table = CsvTable(text, list(columns))
        for period in summary[name]:
            table.add_row(*(_cell(period, keys) for keys in columns.values()))
        folder.write_text(f"{name}.csv", text.getvalue())


def _cell(value: Any, keys: tuple[str, ...]) -> Any:
    for key in keys:
        value = value and value[key]
    return value
