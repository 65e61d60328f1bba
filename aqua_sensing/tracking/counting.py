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
class FrameCount:
    in_view: int
    regions: dict[str, int]
    """The fish in each region now. Nothing accumulates, so a broken track adds nothing."""
    lines: dict[str, Crossings]


class Counter:
    def __init__(self, settings: CountingSettings, *, pixels: bool = False) -> None:
        """With `pixels`, y runs down the picture, which swaps a line's left and right."""
        self._lines = {
            name: _Line(*ends, settings.line_margin, pixels)
            for name, ends in settings.lines.items()
        }
        self._regions = {}
        for name, corners in settings.regions.items():
            # Imported late: most runs have no region.
            from matplotlib.path import Path

            self._regions[name] = Path(corners)

    def add(self, time_s: float, fish: Followed) -> FrameCount:
        xylwa = fish.boxes.xylwa
        return FrameCount(
            len(fish),
            {
                name: int(path.contains_points(xylwa[:, :2]).sum())
                for name, path in self._regions.items()
            },
            {name: line.add(time_s, fish.ids, xylwa) for name, line in self._lines.items()},
        )


class _Line:
    """A fish has crossed once it has been clear of the line on one side and then on the other."""

    def __init__(self, start: Point, end: Point, margin: float, pixels: bool) -> None:
        self._start, self._span = complex(*start), complex(*end) - complex(*start)
        self._margin, self._to_right = margin, 1 if pixels else -1
        self._crossings = Crossings()
        # By id: the last place (along the line from 0 to 1, and to its right), the side that
        # was last cleared, whether the fish last changed sides between the ends, and the time.
        self._fish: dict[int, tuple[complex, int, bool, float]] = {}
        self._tidied_s = -np.inf

    def add(self, time_s: float, ids: Ints, xylwa: Floats) -> Crossings:
        places = (xylwa[:, 0] + 1j * xylwa[:, 1].astype(float) - self._start) / self._span
        places = places.real + 1j * self._to_right * places.imag
        margins = self._margin * xylwa[:, 2:4].max(axis=1) / abs(self._span)
        sides = np.sign(places.imag).astype(int) * (np.abs(places.imag) > margins)
        forward, backward = self._crossings.forward, self._crossings.backward
        for fish, place, side in zip(ids.tolist(), places.tolist(), sides.tolist(), strict=True):
            last, cleared, through, _ = self._fish.get(fish, (place, side, False, time_s))
            if (last.imag > 0) != (place.imag > 0):
                meeting = last + (place - last) * last.imag / (last.imag - place.imag)
                through = 0 <= meeting.real <= 1
            if through and side * cleared < 0:
                forward, backward = forward + (side > 0), backward + (side < 0)
            self._fish[fish] = (place, side or cleared, through, time_s)
        if abs(time_s - self._tidied_s) > FORGET_S:
            self._fish = {
                fish: facts
                for fish, facts in self._fish.items()
                if abs(time_s - facts[3]) < FORGET_S
            }
            self._tidied_s = time_s
        self._crossings = Crossings(forward, backward)
        return self._crossings
