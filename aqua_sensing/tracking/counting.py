"""Counts of the fish in view and in named regions, and of those that cross lines."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from aqua_sensing.core.arrays import Floats, Ints
from aqua_sensing.settings.counting import CountingSettings, Point
from aqua_sensing.tracking.targets import Followed

# No tracker setting keeps an id through a longer absence.
FORGET_S = 31.0


@dataclass(frozen=True)
class Crossings:
    """Totals so far. Forward is left to right in the picture, looking along the line."""

    forward: int = 0
    backward: int = 0

    @property
    def net(self) -> int:
        return self.forward - self.backward


@dataclass(frozen=True)
class LineCrossing:
    """One fish that has just cleared a line. Its place and length are in the boxes' unit."""

    line: str
    track_id: int
    forward: bool
    x: float
    y: float
    length: float
    totals: Crossings


@dataclass(frozen=True)
class FrameCount:
    in_view: int
    regions: dict[str, int]
    """The fish in each region now. Nothing accumulates, so a broken track adds nothing."""
    lines: dict[str, Crossings]
    passages: tuple[LineCrossing, ...] = ()


class Counter:
    def __init__(self, settings: CountingSettings, *, pixels: bool = False) -> None:
        """With `pixels`, y runs down the picture, which swaps a line's left and right."""
        self._lines = {
            name: _Line(name, *ends, settings.line_margin, pixels)
            for name, ends in settings.lines.items()
        }
        self._regions = {}
        for name, corners in settings.regions.items():
            # Imported late: most runs have no region.
            from matplotlib.path import Path

            self._regions[name] = Path(corners)

    def add(self, time_s: float, fish: Followed, followed: Followed | None = None) -> FrameCount:
        """Where not all of the `fish` have tracks, only the `followed` ones can cross a line."""
        places, followed = fish.boxes.xylwa[:, :2], fish if followed is None else followed
        lines = self._lines.values()
        passed = [
            each for line in lines for each in line.add(time_s, followed.ids, followed.boxes.xylwa)
        ]
        return FrameCount(
            len(fish),
            {name: int(path.contains_points(places).sum()) for name, path in self._regions.items()},
            {name: line.totals for name, line in self._lines.items()},
            tuple(passed),
        )


class _Line:
    """A fish has crossed once it has been clear of the line on one side and then on the other."""

    def __init__(self, name: str, start: Point, end: Point, margin: float, pixels: bool) -> None:
        self._name = name
        self._start, self._span = complex(*start), complex(*end) - complex(*start)
        self._margin, self._to_right = margin, 1 if pixels else -1
        self.totals = Crossings()
        # By id: the last place (along the line from 0 to 1, and to its right), the side that
        # was last cleared, whether the fish last changed sides between the ends, and the time.
        self._fish: dict[int, tuple[complex, int, bool, float]] = {}
        self._tidied_s = -np.inf

    def add(self, time_s: float, ids: Ints, xylwa: Floats) -> list[LineCrossing]:
        places = (xylwa[:, 0] + 1j * xylwa[:, 1].astype(float) - self._start) / self._span
        places = places.real + 1j * self._to_right * places.imag
        margins = self._margin * xylwa[:, 2:4].max(axis=1) / abs(self._span)
        sides = np.sign(places.imag).astype(int) * (np.abs(places.imag) > margins)
        passages, columns = [], (each.tolist() for each in (ids, places, sides, xylwa))
        for fish, place, side, (x, y, length, width, _) in zip(*columns, strict=True):
            last, cleared, through, _ = self._fish.get(fish, (place, side, False, time_s))
            if (last.imag > 0) != (place.imag > 0):
                meeting = last + (place - last) * last.imag / (last.imag - place.imag)
                through = 0 <= meeting.real <= 1
            if through and side * cleared < 0:
                forward, was = side > 0, self.totals
                self.totals = Crossings(was.forward + forward, was.backward + (not forward))
                passages.append(
                    LineCrossing(self._name, fish, forward, x, y, max(length, width), self.totals)
                )
            self._fish[fish] = (place, side or cleared, through, time_s)
        if abs(time_s - self._tidied_s) > FORGET_S:
            self._fish = {
                fish: facts
                for fish, facts in self._fish.items()
                if abs(time_s - facts[3]) < FORGET_S
            }
            self._tidied_s = time_s
        return passages
