"""Fish in each frame, in named regions and across lines: the tables, the plots, the summary."""

from __future__ import annotations

import datetime
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from aqua_sensing.report import style
from aqua_sensing.report.crossings import CrossingTables, crossing_sentences
from aqua_sensing.report.folder import TextFiles
from aqua_sensing.report.page import Page
from aqua_sensing.report.timeline import Timeline
from aqua_sensing.settings.counting import CountingSettings
from aqua_sensing.tracking.counting import Counter, Crossings, FrameCount
from aqua_sensing.tracking.targets import Followed


class FrameCounts:
    """Writes `per_frame.csv`, and `crossings.csv` where there are lines. Serves cameras too."""

    def __init__(
        self,
        folder: TextFiles,
        counting: CountingSettings,
        *,
        pixels: bool = False,
        extra_columns: Sequence[str] = (),
    ) -> None:
        self._counting = counting
        self._counter = Counter(counting, pixels=pixels)
        self._regions = list(counting.regions)
        self._crossed = dict.fromkeys(counting.lines, Crossings())
        columns = [f"in_region_{name}" for name in self._regions] + list(extra_columns)
        self._table = folder.table("per_frame.csv", ["frame", "time_s", "in_view", *columns])
        self._crossings = (
            CrossingTables(folder, counting, pixels=pixels) if counting.lines else None
        )
        self.timeline = Timeline(1 + len(self._regions) + len(self._crossed), capacity=512)
        self._frames_with_fish = 0
        self.unlisted_frames = 0
        """Frames known to be empty that were never added. They count in the means."""
        self._fullest: tuple[int, int | None, float | None] = (0, None, None)

    def add(
        self,
        frame: int,
        time_s: float,
        fish: Followed,
        *,
        followed: Followed | None = None,
        extra: Sequence[Any] = (),
        utc: datetime.datetime | None = None,
        file: str = "",
    ) -> FrameCount:
        """`followed` is as for `Counter`. `utc` and `file` go in the rows of passages."""
        count = self._counter.add(time_s, fish, followed)
        present = [count.in_view, *count.regions.values()]
        self._table.add_row(frame, time_s, *present, *extra)
        self._crossed = count.lines
        if self._crossings:
            for passage in count.passages:
                self._crossings.add(frame, time_s, passage, utc, file)
        self.timeline.add(time_s, [*present, *(line.net for line in count.lines.values())])
        self._frames_with_fish += count.in_view > 0
        if count.in_view > self._fullest[0]:
            self._fullest = count.in_view, frame, round(time_s, 3)
        return count

    def skip(self, frame: int, time_s: float) -> None:
        """A frame that says nothing: its counts are blank, and enter no mean."""
        self._table.add_row(frame, time_s, *[None] * (1 + len(self._regions)))

    def finish(self) -> None:
        if self._crossings:
            self._crossings.finish()

    def summary(self) -> dict[str, Any]:
        frames = self.timeline.frames + self.unlisted_frames
        means, peaks = self.timeline.sums.sum(axis=0), self.timeline.peaks.max(axis=0, initial=0)
        levels = [
            {"mean": round(total / frames, 4) if frames else None, "max": int(peak)}
            for total, peak in zip(means.tolist(), peaks, strict=True)
        ]
        return {
            "in_view": {
                **levels[0],
                "max_frame": self._fullest[1],
                "max_time_s": self._fullest[2],
                "frames_with_fish": self._frames_with_fish,
            },
            "regions": dict(zip(self._regions, levels[1:], strict=False)),
            "lines": {
                name: {
                    **asdict(line),
                    "net": line.net,
                    "directions": list(self._counting.directions_of(name)),
                }
                for name, line in self._crossed.items()
            },
        }

    def plot(self, page: Page) -> None:
        """Fish in the view and in each region, over time."""
        if self.timeline.frames < 2:
            return
        pooled = self.timeline.frames_per_bin
        caption = "Fish in view in each frame."
        if pooled > 1:
            caption = f"Fish in view: the mean of every {pooled} frames, and shaded, their peak."
        with page.plot(caption, wide=True) as axes:
            self._draw(axes, "Fish in view", ["Whole view", *self._regions], first=0)
            peaks, edges, _ = self.timeline.steps(self.timeline.peaks[:, 0])
            axes.stairs(peaks, edges, color=style.BLUE, fill=True, alpha=0.15)
            axes.set_ylim(0, 1.08 * max(float(np.nanmax(peaks)), 1))

    def show_zones(self, page: Page) -> None:
        """The sections on regions and lines, where there are any."""
        summary = self.summary()
        if self._regions:
            page.heading("Regions")
            rows = [(name, *level.values()) for name, level in summary["regions"].items()]
            page.table(["Region", "Fish on average", "Most at once"], rows)
        if self._crossings:
            page.heading("Line crossings")
            page.bullets(crossing_sentences(summary["lines"]))
            page.text("The first direction is the way that the line's arrow points in the frames.")
            self._crossings.show(page)
        if self._crossed and self.timeline.frames > 1:
            with page.plot("The first direction minus the second, added up.", wide=True) as axes:
                self._draw(axes, "Net crossings", list(self._crossed), 1 + len(self._regions))

    def _draw(self, axes: Any, quantity: str, names: list[str], first: int) -> None:
        """The timeline's series from `first` on, one for each name."""
        means, edges, label = self.timeline.steps(self.timeline.means[:, first:])
        series = means.T[: len(names)]
        lines = [axes.stairs(one, edges, baseline=None, linewidth=1.5) for one in series]
        if first or len(names) > 1:
            axes.legend(lines, names, loc="lower left", bbox_to_anchor=(0, 1), ncols=3)
        axes.set(xlabel=label, ylabel=quantity, xlim=(edges[0], edges[-1]))
        axes.locator_params("y", integer=True)
