"""The report of `aqua dataset`, and the views of labels that other reports share."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

import cv2
import numpy as np

from aqua_sensing.core.arrays import Pixels
from aqua_sensing.core.corners import box_corners
from aqua_sensing.core.detections import Boxes
from aqua_sensing.detection.model_card import TASK_OUTPUTS
from aqua_sensing.report import drawing, style
from aqua_sensing.report.page import Page
from aqua_sensing.report.summary import Summary
from aqua_sensing.training.datasets.dataset import Dataset, Sample, read_picture

EXAMPLES = 4
MOST_CLASSES = 12
PICTURE_SIZE = (640, 480)


def headline(summary: Summary) -> tuple[str, str]:
    splits = ", ".join(f"{part['frames']:,} {name}" for name, part in summary["splits"].items())
    advice = "It is ready for aqua train."
    if summary["unchecked"]:
        advice = (
            f"{summary['unchecked']:,} are model-labelled: open the images folder in LabelMe, "
            "correct each picture and tick its 'checked' flag. Then run aqua train."
        )
    return f"{summary['frames']:,} pictures ({splits}).", advice


def dataset_page(summary: Summary, dataset: Dataset) -> Page:
    page = Page("Dataset", dataset.name)
    page.answer(*headline(summary), "caution" if summary["unchecked"] else "good")
    if not dataset.held_out:
        page.note("With one recording, nothing is held out, and no honest score can be given.")
    page.table(
        ("Split", "Pictures", "Labels", "Recordings"),
        [
            (name, part["frames"], part["labels"], ", ".join(part["recordings"][:20]))
            for name, part in summary["splits"].items()
        ],
        f"Each recording is in one split only. The labels are {TASK_OUTPUTS[dataset.task]}.",
    )
    plot_labels(page, dataset, dataset.samples)
    page.heading("Examples")
    shown = [sample for sample in dataset.samples if sample.shapes] or dataset.samples
    for index in np.unique(np.linspace(0, len(shown) - 1, EXAMPLES).astype(int)):
        sample = shown[index]
        marked = marked_picture(sample, [(dataset.boxes(sample), drawing.GREEN)])
        page.picture(marked, f"{sample.picture.name} ({sample.split})")
    page.provenance(summary)
    return page


def plot_labels(page: Page, dataset: Dataset, samples: list[Sample]) -> None:
    x, y, width, height = dataset.relative_boxes(samples).T
    if not len(x):
        return
    page.heading("The labels")
    classes = Counter(shape.label for sample in samples for shape in sample.shapes)
    names, counts = zip(*classes.most_common(MOST_CLASSES)[::-1], strict=True)
    with page.plot("Labels in each class.") as axes:
        axes.bar_label(axes.barh([name[:30] for name in names], counts, height=0.6), padding=3)
        axes.set(xlabel="Labels", ylim=(-1, len(names)), xlim=(0, 1.15 * max(counts)))
    with page.plot("Labels in a picture.") as axes:
        crowds = [len(sample.shapes) for sample in samples]
        step = max(crowds) // 30 + 1
        axes.hist(crowds, np.arange(0, max(crowds) + step + 1, step) - 0.5, rwidth=0.9)
        axes.locator_params(integer=True)
        axes.set(xlabel="Labels", ylabel="Pictures")
    dots = {"s": 8, "linewidths": 0, "alpha": np.clip(300 / len(x), 0.08, 0.7), "rasterized": True}
    with page.plot("Where labels lie, as shares of the picture.") as axes:
        axes.scatter(x, y, color=style.BLUE, **dots)
        axes.set(xlabel="From the left", ylabel="From the top", xlim=(0, 1), ylim=(1, 0))
    with page.plot("How large they are, as shares of the picture.") as axes:
        axes.scatter(width, height, color=style.BLUE, **dots)
        axes.set(xlabel="Width", ylabel="Height", xlim=(0, None), ylim=(0, None))


def marked_picture(sample: Sample, layers: Sequence[tuple[Boxes, drawing.Colour]]) -> Pixels:
    """On black, at one size, so that pictures of any shape line up."""
    zoom = min(PICTURE_SIZE[0] / sample.size[1], PICTURE_SIZE[1] / sample.size[0])
    method = cv2.INTER_AREA if zoom < 1 else cv2.INTER_LINEAR
    size = [max(int(side * zoom), 1) for side in sample.size[::-1]]
    picture = cv2.resize(read_picture(sample.picture), size, interpolation=method)
    for boxes, colour in layers:
        drawing.draw_lines(picture, box_corners(boxes.xylwa) * zoom - 0.5, colour, closed=True)
        if boxes.keypoints is not None:
            for x, y, _ in boxes.keypoints[boxes.keypoints[..., 2] >= 0.5]:
                cv2.circle(picture, (int(x * zoom), int(y * zoom)), 3, colour, -1, cv2.LINE_AA)
    side = (PICTURE_SIZE[0] - size[0]) // 2
    return cv2.copyMakeBorder(picture, 0, 0, side, side, cv2.BORDER_CONSTANT)
