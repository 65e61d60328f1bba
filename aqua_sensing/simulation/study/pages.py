"""The reports of `aqua study`."""

from __future__ import annotations

import numpy as np

from aqua_sensing.report import style
from aqua_sensing.report.page import Page
from aqua_sensing.simulation.study.scores import Accuracy
from aqua_sensing.simulation.study.trials import TrialResult

COLUMNS = [
    "Estimate",
    "Surveys",
    "Mean error",
    "Worst error",
    "Bias",
    "Interval holds",
    "Median half-width",
    "Widest high/low",
    "Median sweeps",
    "Lower bounds",
    "No number",
]


def score_cells(way: str, score: Accuracy) -> list[str]:
    return [
        way,
        str(score.surveys),
        f"{score.mean_absolute_error:.1%}",
        f"{score.worst_error:.1%}",
        f"{score.bias:+.1%}",
        f"{score.holds_truth:.0%}",
        f"{score.median_half_width:.1%}",
        f"{score.widest_ratio:.2f}",
        f"{score.median_sweeps:g}",
        str(score.lower_bounds),
        str(score.refused),
    ]


def accuracy_page(outcomes: list[TrialResult], table: dict[str, dict[str, Accuracy]]) -> Page:
    page = Page("Accuracy study", "Every survey here is simulated")
    name, ways = next(iter(table.items()))
    if ours := ways.get("calibrated"):
        page.answer(
            f"{ours.mean_absolute_error:.1%} mean error, once calibrated",
            f"{name}, {ours.surveys} surveys. The 95% interval held the truth in "
            f"{ours.holds_truth:.0%} of them.",
        )
    for rendered in (True, False):
        if chosen := [o for o in outcomes if o.group == "pond" and o.rendered == rendered]:
            _plot_errors(page, chosen, "Rendered ponds" if rendered else "Unrendered ponds")
    for name, ways in table.items():
        page.heading(name)
        page.table(COLUMNS, [score_cells(way, score) for way, score in ways.items()])
    return page


def _plot_errors(page: Page, outcomes: list[TrialResult], name: str) -> None:
    with page.plot(f"{name}: both methods, calibrated on the same census.") as axes:
        axes.axhline(0, color=style.GREY, linewidth=1)
        for way, label, marker in (
            ("calibrated", "Ours", "o"),
            ("published method", "Published", "x"),
        ):
            fish = np.array([outcome.estimates[way].estimate for outcome in outcomes], float)
            errors = 100 * (fish / [outcome.truth for outcome in outcomes] - 1)
            axes.plot([o.stock_change for o in outcomes], errors, marker, markersize=4, label=label)
        axes.set(xlabel="Stock, as a multiple of the census", ylabel="Error (%)")
        axes.legend()
