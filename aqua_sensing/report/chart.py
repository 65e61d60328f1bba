"""Steps, bars and heat maps that the browser lays out, so that they fit any screen.

These are the plots of `aqua count`, where importing matplotlib would take longer than
counting a short recording. For anything richer, use `Page.plot`.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from aqua_sensing.core.arrays import Floats
from aqua_sensing.report import style

# Shapes are drawn in a square of this side, which the page stretches.
SIDE = 1000


class Axis:
    def __init__(self, label: str, low: float, high: float, *, whole: bool = False) -> None:
        self.label, self.low, self.high = label, low, high if high > low else low + 1
        step = max(style.round_down((self.high - low) / 3), 1 if whole else 0)
        values = np.arange(math.ceil(low / step - 1e-9), self.high / step + 1e-9) * step
        self.ticks = [(round(100 * self.share(value), 2), f"{value + 0:,g}") for value in values]
        """Each as percent along the axis, and its text."""

    def share(self, value: Any) -> Any:
        return (value - self.low) / (self.high - self.low)


class Chart:
    def __init__(self, x: Axis, y: Axis) -> None:
        self.x, self.y = x, y
        self.shapes: list[dict[str, Any]] = []
        self.legend: list[tuple[str, str]] = []
        self.backdrop = ""
        """A picture that fills the axes, as a data URL."""

    def steps(
        self, edges: Floats, values: Floats, colour: str, *, name: str = "", filled: bool = False
    ) -> None:
        """A line, or a pale area, that holds each value between two edges. NaN leaves a gap."""
        u, v = self._place(edges, values)
        known = np.flatnonzero(np.isfinite(values))
        path = ""
        for run in np.split(known, np.flatnonzero(np.diff(known) > 1) + 1) if len(known) else ():
            path += f"M{u[run[0]]} {SIDE if filled else v[run[0]]}"
            path += "".join(f"V{v[index]}H{u[index + 1]}" for index in run) + f"V{SIDE}" * filled
        self._add(path, "area" if filled else "line", colour)
        if name:
            self.legend.append((name, colour))

    def bars(self, edges: Floats, heights: Floats, colour: str) -> None:
        gaps = 0.05 * np.diff(edges)
        left, top = self._place(edges[:-1] + gaps, heights)
        right = self._place(edges[1:] - gaps, heights)[0]
        bars = zip(left, top, right, strict=True)
        self._add("".join(f"M{u} {SIDE}V{v}H{end}V{SIDE}" for u, v, end in bars), "solid", colour)

    def mark(self, x: float, colour: str) -> None:
        self._add(f"M{SIDE * self.x.share(x):.1f} 0V{SIDE}", "line", colour)

    def _place(self, x: Floats, y: Floats) -> tuple[list[float], list[float]]:
        u, v = SIDE * self.x.share(x), SIDE * (1 - self.y.share(y))
        return u.round(1).tolist(), v.round(1).tolist()

    def _add(self, path: str, look: str, colour: str) -> None:
        self.shapes.append({"path": path, "look": look, "colour": colour})
