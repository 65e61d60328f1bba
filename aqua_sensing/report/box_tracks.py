"""The tables of tracks in pixels, for `aqua track` and `aqua camera`, and the page of the first."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from aqua_sensing.formats.mot import mot_lines
from aqua_sensing.report import style
from aqua_sensing.report.folder import TextFiles
from aqua_sensing.report.frame_counts import FrameCounts
from aqua_sensing.report.page import Page
from aqua_sensing.report.summary import Summary
from aqua_sensing.report.track_tables import TrackTables
from aqua_sensing.settings.counting import CountingSettings
from aqua_sensing.tracking.targets import Targets

MOT_NAME = "tracks.mot.txt"
DRAWN_POINTS, DRAWN_FRAMES = 3000, 600


class BoxTracks:
    def __init__(
        self,
        folder: TextFiles,
        counting: CountingSettings,
        first_number: int | None,
    ) -> None:
        """The MOT file numbers its frames from `first_number`. None writes no such file."""
        self._first_number, self._counting = first_number or 0, counting
        self._mot = None if first_number is None else folder.open_text(MOT_NAME)
        self._tables = TrackTables(folder, "px")
        self.counts = FrameCounts(folder, counting, pixels=True)
        self._frame = self._detected = self._bridged = 0
        self._drawn: list[Targets] = []

    def add(self, frames: Iterable[Targets]) -> None:
        for fish in frames:
            self.add_frame(self._frame, fish.time_s, fish)
            self._frame += 1

    def add_frame(self, frame: int, time_s: float, fish: Targets, *, usable: bool = True) -> None:
        if usable:
            self.counts.add(frame, time_s, fish)
        else:
            self.counts.skip(frame, time_s)
        detected = fish.observed.astype(int)
        self._tables.add(frame, time_s, fish, detected=detected)
        if not len(fish):
            return
        if self._mot:
            self._mot.write(mot_lines(frame + self._first_number - 1, fish.ids, fish.boxes))
        if self._detected < DRAWN_POINTS and len(self._drawn) < DRAWN_FRAMES:
            self._drawn.append(fish)
        self._detected += int(detected.sum())
        self._bridged += len(fish) - int(detected.sum())

    def summary(self) -> dict[str, Any]:
        """Until `finish`, it has only the tracks that have ended."""
        rows = {"tracked": self._detected, "bridged": self._bridged}
        return {"tracks": self._tables.tracks, **rows, **self.counts.summary()}

    def finish(self) -> dict[str, Any]:
        self._tables.finish()
        return self.summary()

    def page(self, summary: Summary) -> Page:
        page = Page("Tracks", Path(summary["inputs"][0]).name)
        page.answer(*headline(summary), "good" if self._tables.tracks else "caution")
        page.tiles(
            {
                "Recording": style.duration(summary["frames"] / summary["fps"]),
                "Detections": f"{summary['detections']:,}",
                "Left out as weak or brief": f"{summary['detections'] - self._detected:,}",
                "Boxes added in gaps": f"{self._bridged:,}",
            }
        )
        self.counts.plot(page)
        self.counts.show_zones(page)
        if self._drawn:
            self._draw_paths(page)
        page.provenance(summary)
        return page

    def _draw_paths(self, page: Page) -> None:
        ids = np.concatenate([fish.ids for fish in self._drawn])
        centres = np.concatenate([fish.boxes.xylwa[:, :2] for fish in self._drawn])
        span = style.duration(self._drawn[-1].time_s - self._drawn[0].time_s)
        caption = f"The paths of the first {span} with fish, each ending in a dot."
        with page.plot(caption, wide=True, height_in=4.5) as axes:
            for track in np.unique(ids)[:300]:
                axes.plot(*centres[ids == track].T, "-o", linewidth=1, markevery=[-1], markersize=3)
            for name, corners in self._counting.regions.items():
                axes.fill(*np.transpose(corners), color=style.GREY, alpha=0.2)
                axes.annotate(name, corners[0], parse_math=False)
            for name, (start, end) in self._counting.lines.items():
                axes.plot(*np.transpose([start, end]), color="black")
                middle, (right, down) = np.add(start, end) / 2, np.subtract(end, start) / 8
                tip = np.add(middle, (-down, right))
                axes.annotate(
                    "", tip, middle, arrowprops={"arrowstyle": "->"}, annotation_clip=False
                )
                axes.annotate(name, start, parse_math=False)
            axes.set(xlabel="Pixels from the left", ylabel="Pixels from the top", aspect="equal")
            axes.invert_yaxis()


def headline(summary: Summary) -> tuple[str, str]:
    if not summary["tracks"]:
        least = summary["settings"]["tracking"]
        return "No track was confirmed.", (
            f"A track needs {least['min_sightings']} detections, and one of them with a score "
            f"of {least['strong_score']:g} or more."
        )
    in_view, tracks = summary["in_view"], summary["tracks"]
    return f"{in_view['mean']:.1f} fish in view on average, {in_view['max']} at most.", (
        f"{tracks:,} track{'s' * (tracks > 1)}. A fish that leaves and returns gets a new track, "
        "so this is not a number of fish."
    )
