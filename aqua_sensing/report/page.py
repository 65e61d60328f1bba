"""`report.html`: one self-contained page, built from top to bottom. All text is escaped."""

from __future__ import annotations

import base64
import io
import math
import threading
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal
from urllib.parse import quote

import jinja2

from aqua_sensing import __version__
from aqua_sensing.report import style
from aqua_sensing.report.folder import REPORT, ResultsFolder

if TYPE_CHECKING:
    from aqua_sensing.core.arrays import Floats, Pixels

Tone = Literal["good", "caution", "bad"]

# The style is global to matplotlib, and a cluster's worker may run jobs in several threads.
_PLOTTING = threading.RLock()
_COLUMN_IN = 4.5
_LAYOUT: Literal["constrained"] | None = "constrained"
_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
    autoescape=True,
    trim_blocks=True,
    lstrip_blocks=True,
    undefined=jinja2.StrictUndefined,
)


@dataclass(frozen=True)
class Link:
    """A table cell that leads to a file beside the page."""

    text: str
    relative_path: str

    @property
    def href(self) -> str:
        return "./" + quote(self.relative_path, errors="replace")


class Page:
    """Plots and pictures that follow one another share a row where the screen is wide enough."""

    def __init__(self, title: str, subtitle: str = "") -> None:
        self._title, self._subtitle = title, subtitle
        self._blocks: list[dict[str, Any]] = []

    def answer(self, headline: str, detail: str = "", tone: Tone = "good") -> None:
        """What the reader came for, in large type."""
        self._add("answer", headline=headline, detail=detail, tone=tone)

    def tiles(self, figures: Mapping[str, str]) -> None:
        """A row of key figures, by their labels."""
        self._add("tiles", figures=figures)

    def heading(self, text: str) -> None:
        self._add("heading", text=text)

    def text(self, text: str) -> None:
        self._add("text", text=text)

    def note(self, text: str, tone: Tone = "caution") -> None:
        self._add("note", text=text, tone=tone)

    def bullets(self, lines: Iterable[str]) -> None:
        self._add("bullets", lines=list(lines))

    def facts(self, facts: Mapping[str, Any]) -> None:
        """Labels and values, one to a line."""
        self._add("facts", facts=facts)

    def table(
        self, header: Sequence[str], rows: Iterable[Sequence[Any]], caption: str = ""
    ) -> None:
        """Cells are text, `Link`s or numbers. Columns that hold numbers are right-aligned."""
        columns = [_column(values) for values in zip(*rows, strict=True)] or [[] for _ in header]
        cells = list(zip(*columns, strict=True))
        numeric = [all(map(_is_number, column)) for column in columns]
        self._add("table", header=header, rows=cells, numeric=numeric, caption=caption)

    @contextmanager
    def plot(
        self, caption: str, *, wide: bool = False, height_in: float = 3.0, **subplots: Any
    ) -> Iterator[Any]:
        """Yield matplotlib axes to draw on. `subplots` goes to `Figure.subplots`."""
        import matplotlib
        from matplotlib.figure import Figure

        with _PLOTTING, matplotlib.rc_context(style.plot_style()), warnings.catch_warnings():
            # The browser draws the text, with its own fonts.
            warnings.filterwarnings("ignore", "Glyph .* missing")
            figure = Figure(figsize=(_COLUMN_IN * (1 + wide), height_in), layout=_LAYOUT)
            yield figure.subplots(**subplots)
            source, for_phones = _svg(figure), ""
            if wide and len(figure.axes) == 1:
                figure.set_figwidth(_COLUMN_IN)
                for_phones = _svg(figure)
        layout = "" if not wide else "wide" if for_phones else "wide scrolled"
        self._figure(source, caption, layout, for_phones)

    def histogram(
        self,
        edges: Floats,
        heights: Floats,
        caption: str,
        *,
        mark: float,
        labels: tuple[str, str],
        wide: bool = False,
    ) -> None:
        """Bars between `edges`, and an upright line at `mark`. `labels` name the two axes."""
        with self.plot(caption, wide=wide) as axes:
            axes.bar((edges[:-1] + edges[1:]) / 2, heights, 0.9 * (edges[1:] - edges[:-1]))
            axes.axvline(mark, color=style.ORANGE)
            axes.set(xlabel=labels[0], ylabel=labels[1])
            axes.locator_params("y", integer=True)

    def picture(self, bgr: Pixels, caption: str, *, wide: bool = False) -> None:
        self._figure(_jpeg(bgr), caption, "wide" if wide else "")

    def provenance(self, summary: Mapping[str, Any]) -> None:
        """The closing section, from the job's summary."""
        model = summary["model"] or {}
        inputs = summary["inputs"]
        more = f" and {len(inputs) - 5} more" if len(inputs) > 5 else ""
        facts = {
            "Input": ", ".join(inputs[:5]) + more,
            "Frames": f"{summary['frames']:,}",
            "Detector": model.get("name"),
            "Trained on": model.get("trained_on"),
            "Settings": "All are listed in summary.json, beside this page.",
        }
        self.heading("How this was made")
        self.facts({label: value for label, value in facts.items() if value})

    def html(self) -> str:
        return _TEMPLATES.get_template("page.html").render(
            title=self._title, subtitle=self._subtitle, blocks=self._blocks, version=__version__
        )

    def write(self, folder: ResultsFolder, name: str = REPORT) -> None:
        folder.write_text(name, self.html())

    def _add(self, kind: str, **content: Any) -> None:
        self._blocks.append({"kind": kind, **content})

    def _figure(self, source: str, caption: str, layout: str, for_phones: str = "") -> None:
        if not self._blocks or self._blocks[-1]["kind"] != "figures":
            self._add("figures", figures=[])
        self._blocks[-1]["figures"].append((source, caption, layout, for_phones))


def _jpeg(bgr: Pixels) -> str:
    import cv2

    jpeg = cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, 85])[1]
    return _data_url("image/jpeg", jpeg.tobytes())


def _svg(figure: Any) -> str:
    drawing = io.BytesIO()
    figure.savefig(drawing, format="svg", metadata=style.NO_METADATA)
    return _data_url("image/svg+xml", drawing.getvalue())


def _data_url(media_type: str, content: bytes) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


def _column(values: Sequence[Any]) -> list[str | Link]:
    """Numbers share the decimals that suit the largest, unless that would show one as zero."""
    numbers = [value for value in values if not isinstance(value, str | Link | None)]
    largest = max((abs(value) for value in numbers if math.isfinite(value)), default=0)
    return [
        value if isinstance(value, str | Link) else style.number(value, like=largest)
        for value in values
    ]


def _is_number(cell: str | Link) -> bool:
    return isinstance(cell, str) and (
        cell in ("", style.MISSING) or (len(cell) < 25 and any(map(str.isdigit, cell[:2])))
    )
