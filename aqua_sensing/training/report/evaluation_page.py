"""The reports of `aqua evaluate` and `aqua train`."""

from __future__ import annotations

import csv
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from aqua_sensing.report import drawing, style
from aqua_sensing.report.page import Page
from aqua_sensing.report.summary import Summary
from aqua_sensing.training.datasets.dataset import Dataset
from aqua_sensing.training.datasets.evaluation import SCORES, Evaluation
from aqua_sensing.training.datasets.metrics import RECALLS
from aqua_sensing.training.report.dataset_page import EXAMPLES, marked_picture, plot_labels

FIGURES = {
    "precision": "Precision",
    "recall": "Recall",
    "f1": "F1",
    "map50": "mAP50",
    "map50_95": "mAP50-95",
}
GOOD_F1 = 0.8
UNSCORED = "No recording was held out, so its accuracy is unknown."


def score_lines(scores: Mapping[str, Any]) -> list[str]:
    """For the terminal."""
    parts = {"Boxes": scores, "Keypoints": scores["pose"]}
    return [
        f"On {scores['frames']:,} pictures ({scores['split']}), at a score above "
        f"{scores['min_score']:g}:",
        *(
            f"{name}: " + ", ".join(f"{label} {text}" for label, text in _shown(part).items())
            for name, part in parts.items()
            if part
        ),
        _count_sentence(scores["count"]),
    ]


def evaluation_page(summary: Summary, evaluation: Evaluation) -> Page:
    page = Page(
        "Model evaluation", f"{Path(summary['model']['name']).name} on {evaluation.dataset.name}"
    )
    _scores(page, summary, evaluation)
    plot_labels(page, evaluation.dataset, evaluation.samples)
    page.provenance(summary)
    return page


def training_page(
    summary: Summary, dataset: Dataset, evaluation: Evaluation | None, epochs: Path
) -> Page:
    page = Page("Training", f"{summary['model']['card']['network']} on {dataset.name}")
    if evaluation:
        _scores(page, summary["held_out"], evaluation)
    else:
        page.answer("The model is trained, but not scored.", UNSCORED, "caution")
    if epochs.exists():
        _learning(page, epochs)
    plot_labels(page, dataset, dataset.split("train"))
    page.provenance(summary)
    return page


def _shown(scores: Mapping[str, Any]) -> dict[str, str]:
    return {
        label: style.MISSING if scores[key] is None else f"{scores[key]:.3f}"
        for key, label in FIGURES.items()
    }


def _count_sentence(count: Mapping[str, Any]) -> str:
    return (
        f"It counts {count['detected']:,} where {count['labelled']:,} are labelled, and is off by "
        f"{count['mean_absolute_error']:.2f} in the average picture."
    )


def _scores(page: Page, scores: Mapping[str, Any], evaluation: Evaluation) -> None:
    page.answer(
        f"It finds {scores['recall'] or 0:.0%} of the labels, and {scores['precision']:.0%} of "
        "its detections are right.",
        f"{score_lines(scores)[0]} {_count_sentence(scores['count']).replace('It', 'it', 1)}",
        "good" if (scores["f1"] or 0) >= GOOD_F1 and not scores["notes"] else "caution",
    )
    for note in scores["notes"]:
        page.note(f"{note[0].upper()}{note[1:]}.")
    page.tiles(_shown(scores))
    rows = [(name, c["labels"], *_shown(c).values()) for name, c in scores["classes"].items()]
    if scores["pose"]:
        rows.append(("Keypoints", scores["count"]["labelled"], *_shown(scores["pose"]).values()))
    if len(rows) > 1:
        page.table(("Class", "Labels", *FIGURES.values()), rows)
    _curves(page, scores, evaluation)

    counts = evaluation.counts()
    mistakes = counts[:, 0] + counts[:, 1] - 2 * counts[:, 2]
    ranked = np.lexsort((counts[:, 0], mistakes))[::-1]
    page.heading("Pictures, from the worst to the best")
    page.text("Labels are green and detections amber.")
    for row in ranked[np.unique(np.linspace(0, len(ranked) - 1, EXAMPLES).astype(int))]:
        sample, (labelled, found, right) = evaluation.samples[row], counts[row]
        layers = [
            (evaluation.labels[row], drawing.GREEN),
            (evaluation.found[row][:found], drawing.AMBER),
        ]
        page.picture(
            marked_picture(sample, layers),
            f"{sample.picture.name}: {right} of {labelled} found, {found - right} false",
        )


def _curves(page: Page, scores: Mapping[str, Any], evaluation: Evaluation) -> None:
    ranking, best = evaluation.ranking(), scores["best_f1"]
    unit = {"xlim": (0, 1), "ylim": (0, 1.02)}
    page.heading("Curves")
    with page.plot("Precision against recall, at an overlap of 0.5.") as axes:
        present = np.unique(ranking.labels)[: len(style.COLOURS)]
        lines = [axes.plot(RECALLS, ranking.of_class(i).precisions()[0])[0] for i in present]
        axes.set(xlabel="Recall", ylabel="Precision", **unit)
        if len(present) > 1:
            axes.legend(lines, [evaluation.classes[index] for index in present])
    caption = (
        f"F1 peaks at {best['f1']:.3f}, at a score of {best['min_score']:.2f}. "
        "The dashed line is the score in use."
    )
    with page.plot(caption) as axes:
        for values, name in zip(ranking.at(SCORES), ("Precision", "Recall", "F1"), strict=True):
            reached = ranking.scores.max(initial=0) > SCORES
            axes.plot(SCORES[reached], values[reached], label=name)
        axes.axvline(scores["min_score"], color=style.GREY, linestyle="--", linewidth=1)
        axes.set(xlabel="Lowest score kept", **unit)
        axes.legend()
    with page.plot("Counts in each picture. A larger dot stands for more pictures.") as axes:
        pairs, pictures = np.unique(evaluation.counts()[:, :2], axis=0, return_counts=True)
        axes.axline((0, 0), slope=1, color=style.GREY, linewidth=1)
        axes.scatter(*pairs.T, s=12 * np.sqrt(pictures), alpha=0.7, linewidths=0)
        axes.locator_params(integer=True)
        limits = (-0.5, 1.05 * pairs.max() + 0.5)
        axes.set(xlabel="Labelled", ylabel="Detected", xlim=limits, ylim=limits)


def _learning(page: Page, epochs: Path) -> None:
    rows = list(csv.DictReader(epochs.read_text().splitlines()))
    page.heading("Learning")
    plots = {
        "train/": "Losses on the training pictures.",
        "metrics/mAP": "Scores on the val pictures, which chose the epoch.",
    }
    for prefix, caption in plots.items():
        names = [name for name in rows[0] if name.startswith(prefix)]
        curves = {name: [float(row[name]) for row in rows] for name in names}
        if any(map(any, curves.values())):
            with page.plot(caption) as axes:
                for name, values in curves.items():
                    if any(values):
                        label = name.partition("/")[2].removesuffix("_loss")
                        axes.plot(range(1, len(rows) + 1), values, ".-", markersize=3, label=label)
                axes.locator_params("x", integer=True)
                axes.set(xlabel="Epoch", ylim=(0, None))
                axes.legend()
