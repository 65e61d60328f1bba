"""Any job over every recording in a folder, with one table and one index page."""

from __future__ import annotations

import inspect
import logging
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

from aqua_sensing.batching.cluster import run_on_cluster
from aqua_sensing.batching.kinds import JOBS, job_function
from aqua_sensing.batching.local import run_here
from aqua_sensing.batching.page import TABLE, write_index
from aqua_sensing.batching.run import BatchRun, Outcome, fingerprint
from aqua_sensing.cameras import gopro
from aqua_sensing.core.copies import copy_note
from aqua_sensing.core.errors import AquaError, FileError
from aqua_sensing.core.progress import Progress, reported
from aqua_sensing.inputs.finding import recordings
from aqua_sensing.report.folder import REPORT, SUMMARY, ResultsFolder
from aqua_sensing.report.summary import Summary, write_summary
from aqua_sensing.settings.site import Sonar

RUNS = "runs"


def batch(
    folder: str | Path,
    out: str | Path,
    *,
    job: str = "count",
    pattern: str = "*",
    workers: int | None = None,
    scheduler: str | None = None,
    overwrite: bool = False,
    progress: Progress | None = None,
    **options: Any,
) -> Summary:
    """Run `job` on what `folder` holds, each into `out/runs/`, and skip what is finished.

    `options` go to the job. Results whose input or options have since changed are replaced
    only with `overwrite`. A recording that fails is listed in the summary and stops no other.
    """
    folder, out = Path(folder), Path(out)
    runs, notes = _plan(folder, out, job, pattern, _checked(job, options))
    states = {name: run.state() for name, run in runs.items()}
    outdated = [name for name, state in states.items() if state == "outdated"]
    if outdated and not overwrite:
        raise FileError(
            out,
            f"holds results for {outdated[0]} ({len(outdated)} in all) whose input, options or "
            "software have since changed: choose another --out, or add --overwrite",
        )
    with ResultsFolder(out, overwrite=True, kind="batch", names=(SUMMARY, REPORT, TABLE)) as index:
        for note in notes:
            logging.getLogger(__name__).warning("%s", note)
        todo = [run for name, run in runs.items() if states[name] != "finished"]
        if progress:
            progress(0, len(todo))
        outcomes = {}
        if todo:
            # A long recording that came last would leave the other workers idle.
            todo.sort(key=BatchRun.size, reverse=True)
            ended = run_on_cluster(todo, scheduler) if scheduler else run_here(todo, workers)
            with closing(ended):
                outcomes = {run.out: end for run, end in reported(ended, len(todo), progress)}
        rows = [_row(name, run, outcomes.get(run.out)) for name, run in runs.items()]
        summary = write_summary(
            index,
            "batch",
            frames=sum(row["frames"] or 0 for row in rows),
            inputs=[folder],
            model=None,
            settings={"job": job, **options},
            finished=sum(row["status"] == "finished" for row in rows),
            failed=sum(row["status"] == "failed" for row in rows),
            skipped=len(runs) - len(todo),
            runs=rows,
            notes=notes,
        )
        write_index(index, summary, JOBS[job].columns)
    return summary


def _checked(job: str, options: Mapping[str, Any]) -> dict[str, Any]:
    """The options as workers need them, since those have another working folder."""
    if job not in JOBS:
        raise AquaError(f"there is no job '{job}'; choose {', '.join(JOBS)}")
    _, _, *parameters = inspect.signature(job_function(job)).parameters.values()
    named = {one.name: one for one in parameters if one.kind is not one.VAR_KEYWORD}
    # A job that takes any keyword passes it on as a fact about the sonar.
    known = {*named, *(Sonar.model_fields if len(named) < len(parameters) else ())}
    for name in options.keys() - known:
        raise AquaError(f"the {job} job takes no --{name.replace('_', '-')}")
    for name, parameter in named.items():
        if parameter.default is parameter.empty and name not in options:
            raise AquaError(f"the {job} job needs --{name.replace('_', '-')}")
    checked = dict(options)
    for name in ("site", "calibration", "model"):
        if isinstance(value := options.get(name), str | Path):
            if Path(value).is_file():
                checked[name] = Path(value).resolve()
            elif name != "model":
                raise FileError(value, "no such file")
    if (settings := options.get("settings")) and Path(settings.detection.model).is_file():
        checked["settings"] = settings.with_model(Path(settings.detection.model).resolve())
    return checked


def _plan(
    folder: Path, out: Path, job: str, pattern: str, options: Mapping[str, Any]
) -> tuple[dict[str, BatchRun], list[str]]:
    """The runs by name, and a note on each copy that is left out."""
    if not folder.is_dir():
        raise FileError(folder, "is not a folder")
    folder, results = folder.resolve(), out.resolve() / RUNS
    found = JOBS[job].find(folder)
    sources = [path for path in found if path.match(pattern) and not path.is_relative_to(results)]
    if not sources:
        matching = "" if pattern == "*" else f" matching '{pattern}'"
        raise FileError(folder, f"holds nothing{matching} for the {job} job")
    names = {
        path: Path(path.name) if path == folder else path.relative_to(folder) for path in sources
    }
    sources = gopro.without_previews(sources)
    copies = gopro.copies_among(filter(_holds_its_data, sources))
    sources = [path for path in sources if path not in copies]
    groups = gopro.by_recording(sources) if JOBS[job].joins_chapters else [[one] for one in sources]
    runs = {}
    for parts in groups:
        name, digest = names[parts[0]].as_posix(), fingerprint(job, parts, options, results)
        runs[name] = BatchRun(job, parts[0], results / name, options, digest, parts[1:])
    return runs, [copy_note(names[copy], names[original]) for copy, original in copies.items()]


def _holds_its_data(source: Path) -> bool:
    """Two surveys can have equal tables and yet name different recordings elsewhere."""
    if not source.is_dir():
        return True
    return not any(path.is_dir() for path in source.iterdir()) and any(recordings(source))


def _row(name: str, run: BatchRun, outcome: Outcome | None) -> dict[str, Any]:
    outcome = outcome or Outcome(warnings=run.warnings())
    if not outcome.error and run.state() != "finished":
        outcome = Outcome("the worker wrote its results elsewhere; workers must share this disk")
    summary = {} if outcome.error else run.summary()
    remarks = dict.fromkeys([outcome.error, *outcome.warnings])
    return {
        "input": name,
        "status": "failed" if outcome.error else "finished",
        "frames": summary.get("frames"),
        **{key: _look_up(summary, key) for key in JOBS[run.job].columns},
        "results": None if outcome.error else f"{RUNS}/{name}",
        "message": " ".join(text.removeprefix(f"{run.source}: ") for text in remarks if text),
    }


def _look_up(summary: Any, dotted: str) -> Any:
    for key in dotted.split("."):
        summary = (summary or {}).get(key)
    return summary
