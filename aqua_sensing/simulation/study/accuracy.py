"""The study behind the published accuracy of the stock estimate."""

from __future__ import annotations

import multiprocessing
from collections.abc import Iterator
from pathlib import Path

import cv2

from aqua_sensing.core.progress import Progress, reported
from aqua_sensing.report.folder import ResultsFolder
from aqua_sensing.report.summary import Summary, write_summary
from aqua_sensing.simulation.study.design import StudySite, cage_series, pond_series, sector_series
from aqua_sensing.simulation.study.pages import accuracy_page
from aqua_sensing.simulation.study.scores import score_table
from aqua_sensing.simulation.study.trials import TrialResult, run_series

SURVEYS_PER_POND = 4
_FACTS = (
    "group",
    "rendered",
    "seed",
    "truth",
    "stock_change",
    "growth",
    "school_size",
    "walls_changed",
    "coverage",
)
_FIGURES = ("status", "estimate", "low", "high", "sweeps")


def accuracy_study(
    out: str | Path,
    *,
    seed: int,
    rendered_ponds: int,
    unrendered_ponds: int,
    cages: int,
    sweeps: int,
    rendered_sweeps: int | None = None,
    stations: int = 1,
    workers: int = 1,
    overwrite: bool = False,
    progress: Progress | None = None,
) -> Summary:
    """There are `cages` sector cages and as many sea cages. Each site has a sonar of its own."""
    rendered_sweeps = min(rendered_sweeps or sweeps, sweeps)
    ponds = [
        pond_series(
            seed + number,
            SURVEYS_PER_POND,
            rendered_sweeps if rendered else sweeps,
            stations,
            rendered=rendered,
        )
        for number, rendered in enumerate([True] * rendered_ponds + [False] * unrendered_ponds)
    ]
    others = [
        draw(seed + number) for number in range(cages) for draw in (cage_series, sector_series)
    ]
    # The slow ones go first, so that no worker is left with one at the end.
    sites = sorted([*ponds, *others], key=lambda series: not series.rendered)
    with ResultsFolder(out, overwrite=overwrite) as folder:
        outcomes = [
            o for done in reported(_run(sites, workers), len(sites), progress) for o in done
        ]
        surveys = folder.table("surveys.csv", [*_FACTS, "way", *_FIGURES])
        for outcome in outcomes:
            for way, estimate in outcome.estimates.items():
                facts = (getattr(outcome, name) for name in _FACTS)
                surveys.add_row(*facts, way, *(getattr(estimate, name) for name in _FIGURES))
        table = score_table(outcomes)
        accuracy_page(outcomes, table).write(folder)
        trials = [trial for series in sites for trial in (series.census, *series.surveys)]
        return write_summary(
            folder,
            "study",
            frames=sum(trial.scene.frame_count for trial in trials),
            inputs=[],
            model=None,
            settings={
                "seed": seed,
                "sweeps": sweeps,
                "rendered_sweeps": rendered_sweeps,
                "stations": stations,
            },
            data="simulated",
            scores=table,
        )


def _run(sites: list[StudySite], workers: int) -> Iterator[list[TrialResult]]:
    if workers == 1:
        yield from map(run_series, sites)
        return
    with multiprocessing.get_context("spawn").Pool(workers, _use_one_thread) as pool:
        yield from pool.imap(run_series, sites)


def _use_one_thread() -> None:
    cv2.setNumThreads(1)
