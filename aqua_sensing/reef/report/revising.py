"""Writes stored results again without the units that a user has rejected. It needs no pings."""

from __future__ import annotations

import csv
import json
import math
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from aqua_sensing.core.errors import FileError
from aqua_sensing.navigation.local_frame import LocalFrame
from aqua_sensing.reef.changes import CHANGE_COLUMNS, Change
from aqua_sensing.reef.report.files import REEFS, TRACK, stored_paths, stored_units
from aqua_sensing.reef.report.findings import Findings, tally, unit_figures
from aqua_sensing.reef.report.geojson import BEST_PING, picture_name
from aqua_sensing.reef.report.page import reef_page
from aqua_sensing.report.folder import SUMMARY, ResultsFolder
from aqua_sensing.report.summary import Summary, read_summary, write_summary


def write_without(results: Path, rejected: Collection[int], folder: ResultsFolder) -> Summary:
    """Fill `folder`, and return its summary. The other units keep their numbers."""
    summary, listed = read_summary(results / SUMMARY), stored_units(results)
    if unknown := set(rejected) - {unit.id for unit in listed}:
        raise FileError(results / REEFS, f"has no unit {min(unknown)}")
    units = [
        replace(unit, picture=_copy_picture(results, picture_name(unit), folder))
        for unit in listed
        if unit.id not in rejected
    ]
    collection = json.loads((results / REEFS).read_bytes())
    collection["features"] = [each for each in collection["features"] if each["id"] not in rejected]
    folder.write_text(REEFS, json.dumps(collection) + "\n")
    folder.path(TRACK).write_bytes((results / TRACK).read_bytes())
    for name in ("reefs.csv", "passes.csv"):
        _copy_rows(results / name, rejected, folder)
    changes = None
    if summary["changes"]:
        changes = list(map(_change, _copy_rows(results / "changes.csv", rejected, folder)))
        summary["changes"] |= tally(changes)

    # Release 0.4.0 stored neither `status` nor `compared`.
    found = {"status": "ok"} | summary["reefs"]
    if found["count"] is not None:
        found |= unit_figures(units)
    found |= {"rejected": sorted(rejected), "count_before_review": summary["reefs"]["count"]}
    del summary["format_version"], summary["software_version"]
    summary.setdefault("compared", None)
    summary = write_summary(folder, **summary | {"reefs": found})

    origin = (zero := summary["navigation"]["origin"]) and LocalFrame(**zero)
    track, swaths = (
        stored_paths(results / TRACK, kind, origin) if origin else [] for kind in ("track", "swath")
    )
    best_ping = _copy_picture(results, BEST_PING, folder)
    reef_page(summary, Findings(units, origin, track, swaths, changes, best_ping)).write(folder)
    return summary


def _copy_picture(results: Path, name: str, folder: ResultsFolder) -> bytes | None:
    if not (results / name).is_file():
        return None
    folder.path(name).write_bytes(content := (results / name).read_bytes())
    return content


def _copy_rows(path: Path, rejected: Collection[int], folder: ResultsFolder) -> list[list[str]]:
    """Those of the other units. The first cell is a unit's number, or empty."""
    header, *rows = csv.reader(path.read_text(encoding="utf-8").splitlines())
    if header[0] != "id" or (path.name == "changes.csv" and header != CHANGE_COLUMNS):
        raise FileError(path, "is no longer as 'aqua reef' wrote it; make the results again")
    numbers = set(map(str, rejected))
    rows = [row for row in rows if row and row[0] not in numbers]
    csv.writer(folder.open_text(path.name), lineterminator="\n").writerows([header, *rows])
    return rows


def _change(row: list[str]) -> Change:
    number, name, words, *figures = row
    values = (float(each or math.nan) for each in figures)
    return Change(int(number) if number else None, name or None, words, *values)
