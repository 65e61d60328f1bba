"""The tables of tracks in pixels, for `aqua track` and `aqua camera`, and the page of the first."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import astuple
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from aqua_sensing.formats.mot import mot_lines
from aqua_sensing.report import style
from aqua_sensing.report.folder import ResultsFolder
from aqua_sensing.report.frame_counts import FrameCounts
from aqua_sensing.report.page import Page
from aqua_sensing.report.summary import Summary
from aqua_sensing.settings.counting import CountingSettings
from aqua_sensing.tracking.fish_table import FishRecord, FishTable
from aqua_sensing.tracking.targets import Targets

if TYPE_CHECKING:
    from aqua_sensing.cameras.report.files import CameraFiles

MOT_NAME = "tracks.mot.txt"
TRACKS_HEADER = (
    *("frame", "time_s", "track_id", "u_px", "v_px", "width_px", "height_px"),
    *("speed_px_s", "score", "detected"),
)
FISH_HEADER = (
    *("track_id", "first_frame", "last_frame", "start_s", "duration_s", "sightings"),
    *("length_px", "speed_px_s", "heading_deg", "u_px", "v_px", "score"),
)
DRAWN_POINTS, DRAWN_FRAMES = 3000, 600


class BoxTracks:
    def __init__(
        self,
        folder: ResultsFolder | CameraFiles,
        counting: CountingSettings,
        first_number: int | None,
    ) -> None:
        """The MOT file numbers its frames from `first_number`. None writes no such file."""
        self._first_number, self._counting = first_number or 0, counting
        self._mot = None if first_number is None else folder.open_text(MOT_NAME)
        self._rows = folder.table("tracks.csv", TRACKS_HEADER)
        self._fish_rows = folder.table("fish.csv", FISH_HEADER)
        self.counts, self._fish = FrameCounts(folder, counting, pixels=True), FishTable()
        self._frame = self._tracks = self._detected = self._bridged = 0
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
        self._write(self._fish.add(frame, time_s, fish))
        if not len(fish):
            return
        boxes = fish.boxes
        if self._mot:
            self._mot.write(mot_lines(frame + self._first_number - 1, fish.ids, boxes))
        place, speeds = boxes.xylwa.T[:4], np.hypot(*fish.velocities.T)
        detected = fish.observed.astype(int)
        self._rows.add_columns(frame, time_s, fish.ids, *place, speeds, boxes.scores, detected)
        if self._detected < DRAWN_POINTS and len(self._drawn) < DRAWN_FRAMES:
            self._drawn.append(fish)
        self._detected += int(detected.sum())
        self._bridged += len(fish) - int(detected.sum())

    def summary(self) -> dict[str, Any]:
        """Until `finish`, it has only the tracks that have ended."""
        rows = {"tracked": self._detected, "bridged": self._bridged}
        return {"tracks": self._tracks, **rows, **self.counts.summary()}

    def finish(self) -> dict[str, Any]:
        self._write(self._fish.flush())
        return self.summary()

    def page(self, summary: Summary) -> Page:
        page = Page("Tracks", Path(summary["inputs"][0]).name)
        page.answer(*headline(summary), "good" if self._tracks else "caution")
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

    def _write(self, records: list[FishRecord]) -> None:
        self._tracks += len(records)
        for record in records:
            self._fish_rows.add_row(*astuple(record))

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
