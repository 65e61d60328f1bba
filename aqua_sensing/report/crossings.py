"""Passages across counting lines: a row for each, and totals by hour and by size."""

from __future__ import annotations

import bisect
import collections
import datetime
import itertools
import math
from collections.abc import Mapping
from typing import Any

from aqua_sensing.report.folder import TextFiles
from aqua_sensing.report.page import Page
from aqua_sensing.settings.counting import CountingSettings
from aqua_sensing.tracking.counting import LineCrossing

HOUR_S = 3600
MOST_HOURS_SHOWN = 72


class CrossingTables:
    """Writes `crossings.csv` as fish pass, and their totals at the end."""

    def __init__(self, folder: TextFiles, counting: CountingSettings, *, pixels: bool) -> None:
        self._folder, self._counting, self._pixels = folder, counting, pixels
        header = ["frame", "time_s", "line", "forward", "backward", "net", "track_id", "direction"]
        header += ["u_px", "v_px", "length_px"] if pixels else ["range_m", "length_m"]
        self._rows = folder.table("crossings.csv", [*header, "clock_time", "file"])
        self._totals: collections.Counter[tuple[str, str, bool, int]] = collections.Counter()
        edges_cm = [f"{100 * edge_m:g}" for edge_m in counting.size_classes_m]
        between = (f"{low} to {high} cm" for low, high in itertools.pairwise(edges_cm))
        self._sizes = [f"under {edges_cm[0]} cm", *between, f"{edges_cm[-1]} cm or more"]

    def add(
        self,
        frame: int,
        time_s: float,
        passage: LineCrossing,
        utc: datetime.datetime | None,
        file: str,
    ) -> None:
        totals, line, forward = passage.totals, passage.line, passage.forward
        clock = utc.astimezone() if utc else None
        place = (passage.x, passage.y) if self._pixels else (math.hypot(passage.x, passage.y),)
        self._rows.add_row(
            *(frame, time_s, line, totals.forward, totals.backward, totals.net, passage.track_id),
            *(self._direction(line, forward), *place, passage.length),
            *(clock and clock.isoformat(timespec="milliseconds"), file),
        )
        hour = f"{clock:%Y-%m-%d %H}:00" if clock else f"hour {int(max(time_s, 0) // HOUR_S) + 1}"
        size = bisect.bisect_right(self._counting.size_classes_m, passage.length)
        self._totals[hour, line, forward, size] += 1

    def finish(self) -> None:
        header = ["hour", "line", "direction", "size", "fish"]
        table = self._folder.table("crossing_totals.csv", header)
        for (hour, line, forward, size), fish in self._totals.items():
            table.add_row(hour, line, self._direction(line, forward), self._sizes[size], fish)

    def show(self, page: Page) -> None:
        for line in self._counting.lines:
            hours: dict[str, list[int]] = collections.defaultdict(lambda: [0, 0])
            sizes = {size: [0, 0] for size in self._sizes}
            for (hour, name, forward, size), fish in self._totals.items():
                if name == line:
                    hours[hour][not forward] += fish
                    sizes[self._sizes[size]][not forward] += fish
            directions = self._counting.directions_of(line)
            for title, totals in (("Time", hours), ("Length", {} if self._pixels else sizes)):
                rows = [(label, *fish) for label, fish in totals.items() if any(fish)]
                if 0 < len(rows) <= MOST_HOURS_SHOWN:
                    page.table([f"{title} at {line}", *directions], rows)

    def _direction(self, line: str, forward: bool) -> str:
        return self._counting.directions_of(line)[not forward]


def crossing_sentences(lines: Mapping[str, Mapping[str, Any]]) -> list[str]:
    """A sentence for each entry of a summary's `lines`."""
    return [
        f"Across {name}: {line['forward']:,} {line['directions'][0]} and "
        f"{line['backward']:,} {line['directions'][1]}, a net {line['net']:,}."
        for name, line in lines.items()
    ]
