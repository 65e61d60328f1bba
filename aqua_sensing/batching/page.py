"""The combined table and the index page of a batch."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from aqua_sensing.report.folder import REPORT, ResultsFolder
from aqua_sensing.report.page import Link, Page
from aqua_sensing.report.summary import Summary

TABLE = "batch.csv"


def headline(summary: Summary) -> tuple[str, str]:
    total, skipped, failed = len(summary["runs"]), summary["skipped"], summary["failed"]
    details = [f"{failed:,} failed."] * bool(failed)
    details += [f"{skipped:,} had been finished before."] * bool(skipped)
    return f"{summary['finished']:,} of {total:,} finished.", " ".join(details)


def write_index(folder: ResultsFolder, summary: Summary, titles: Mapping[str, str]) -> None:
    """`titles` names the job's own columns."""
    runs = summary["runs"]
    table = folder.table(TABLE, [key.replace(".", "_") for key in runs[0]])
    for run in runs:
        table.add_row(*run.values())

    page = Page(f"Batch: aqua {summary['settings']['job']}", Path(summary["inputs"][0]).name)
    answer, detail = headline(summary)
    page.answer(answer.rstrip("."), detail, "caution" if summary["failed"] else "good")
    for note in summary["notes"]:
        page.note(note)
    finished = [run for run in runs if run["status"] == "finished"]
    if failed := [run for run in runs if run["status"] == "failed"]:
        page.heading("Failed")
        page.table(["Input", "Cause"], [(run["input"], run["message"]) for run in failed])
    if finished:
        page.heading("Results")
        page.text(f"Each name opens its own report. The same table is in {TABLE}.")
        page.table(["Input", "Frames", *titles.values()], [_cells(run, titles) for run in finished])
    if warned := [run for run in finished if run["message"]]:
        page.heading("Warnings")
        page.table(["Input", "Warning"], [(run["input"], run["message"]) for run in warned])
    page.provenance(summary)
    page.write(folder)


def _cells(run: Mapping[str, Any], keys: Mapping[str, str]) -> list[Any]:
    values = [
        ("yes" if run[key] else "no") if isinstance(run[key], bool) else run[key] for key in keys
    ]
    return [Link(run["input"], f"{run['results']}/{REPORT}"), run["frames"], *values]
