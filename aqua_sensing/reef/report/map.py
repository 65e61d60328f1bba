"""The plan of a reef survey. It is drawn from the survey alone, so it needs no internet."""

from __future__ import annotations

from itertools import product
from typing import Any

import cv2
import numpy as np

from aqua_sensing.core.arrays import Floats
from aqua_sensing.navigation.local_frame import LocalFrame
from aqua_sensing.navigation.readings import direction
from aqua_sensing.reef.changes import Change
from aqua_sensing.reef.report.findings import Findings
from aqua_sensing.reef.units import ReefUnit
from aqua_sensing.report import style

# With more units, only the worst are numbered. Any unit can be tapped.
MOST_LABELS, WORST = 24, 5
MARGIN_M = 12.0
STEEP_DEG = 25.0
_TIGHT = {"markerscale": 0.65, "handlelength": 1.0, "handletextpad": 0.4, "columnspacing": 0.9}
_STROKE = {"units": "inches", "width": 0.013, "color": style.INK, "minlength": 0, "zorder": 3}
_STROKE |= {"headwidth": 1, "headlength": 0, "headaxislength": 0, "scale_units": "inches"}


def draw_map(axes: Any, found: Findings) -> None:
    for number, path in enumerate(found.swaths):
        label = None if number else "Seabed covered"
        axes.fill(*_outline(path).T, color="#e3f0f8", linewidth=0, label=label)
    for number, path in enumerate(found.track):
        axes.plot(*path[:, :2].T, color=style.GREY, lw=0.5, label=None if number else "Track")
    units = sorted((unit for unit in found.units if unit.located), key=lambda unit: unit.tilt_deg)
    points = np.array([(unit.east_m, unit.north_m) for unit in units]).reshape(-1, 2)
    if units:
        _draw_units(axes, units, points)
    if found.origin:
        _draw_changes(axes, found.changes or [], found.origin)
    if units:
        # A long transit would shrink the reef to a dot.
        marked = np.vstack([points, *(each.get_offsets() for each in axes.collections)])
        axes.ignore_existing_data_limits = True
        axes.update_datalim([marked.min(axis=0) - MARGIN_M, marked.max(axis=0) + MARGIN_M])
    axes.set(xlabel="East (m)", ylabel="North (m)")
    axes.set_aspect("equal", adjustable="datalim")
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=3, **_TIGHT)


def _draw_units(axes: Any, units: list[ReefUnit], points: Floats) -> None:
    """The steepest come last, and so lie on top."""
    scale = max(min(MOST_LABELS / len(units), 1), 0.2)
    pits = np.array([unit.subsidence_m2 > 0 for unit in units])
    if pits.any():
        ring = {"edgecolors": style.BLUE, "lw": 0.7, "label": "In a pit"}
        axes.scatter(*points[pits].T, 200 * scale, "none", **ring)
    tilts = [unit.tilt_deg for unit in units]
    squares = axes.scatter(*points.T, 55 * scale, tilts, marker="s", cmap="YlOrRd", zorder=3)
    squares.set(edgecolor=style.INK, linewidth=0.5, clim=(0, max(STEEP_DEG, tilts[-1])))
    key = axes.figure.colorbar(
        squares, cax=axes.inset_axes((0.15, -0.17, 0.7, 0.02)), location="bottom"
    )
    key.set_label("Tilt (degrees)")
    ways = np.array([direction(unit.tilt_bearing_deg) for unit in units])
    ways *= np.array([[unit.leans] for unit in units])
    axes.quiver(*points.T, *ways.T, scale=5.5 / scale**0.5, **_STROKE)
    for rank, (unit, point) in enumerate(zip(units[::-1], points[::-1], strict=True)):
        if rank and (rank < WORST or len(units) <= MOST_LABELS):
            look = {"fontsize": 10, "weight": "bold"} if rank < WORST else {"fontsize": 9}
            label = axes.annotate(str(unit.id), point, (6, 6), textcoords="offset points", **look)
            label.set(bbox={"boxstyle": "square,pad=0", "fc": "white", "lw": 0, "alpha": 0.7})
    _point_out(axes, units[-1], points)


def _point_out(axes: Any, unit: ReefUnit, points: Floats) -> None:
    """From the corner of the map that is furthest from any unit."""
    shares = (points - points.min(axis=0)) / np.maximum(np.ptp(points, axis=0), 1)
    right, top = max(
        product((0, 1), (0, 1)), key=lambda corner: np.hypot(*(shares - corner).T).min()
    )
    axes.scatter(*points[-1], 420, "none", edgecolors=style.RED, lw=2.5, zorder=5)
    axes.annotate(
        f"Unit {unit.id}: {tilt_text(unit)}\N{DEGREE SIGN}",
        points[-1],
        (0.03 + 0.94 * right, 0.03 + 0.94 * top),
        textcoords="axes fraction",
        ha=("left", "right")[right],
        va=("bottom", "top")[top],
        color="white",
        weight="bold",
        bbox={"boxstyle": "round", "fc": style.RED, "lw": 0},
        arrowprops={"arrowstyle": "-", "color": style.RED, "lw": 1.5, "shrinkA": 0, "shrinkB": 11},
        zorder=5,
    )


def tilt_text(unit: ReefUnit) -> str:
    return "\N{GREATER-THAN OR EQUAL TO}" * unit.tilt_is_lower_bound + f"{unit.tilt_deg:.1f}"


def _draw_changes(axes: Any, changes: list[Change], origin: LocalFrame) -> None:
    marks = {
        "vanished": ("Not found", "X", style.RED),
        "not covered": ("Not covered", "X", style.GREY),
        "appeared": ("Appeared", "D", style.GREEN),
        "": ("Changed", "D", style.PINK),
    }
    found: dict[str, list[tuple[float, float]]] = {}
    for each in changes:
        if each.change not in ("unchanged", "newly covered", "uncertain"):
            place = origin.to_metres(each.latitude, each.longitude)
            found.setdefault(each.change if each.change in marks else "", []).append(place)
    for key, places in found.items():
        label, marker, colour = marks[key]
        size, fill = (70, colour) if marker == "X" else (170, "none")
        look = {"marker": marker, "edgecolors": colour, "lw": 1.5, "label": label}
        axes.scatter(*np.transpose(places), size, fill, **look)


def _outline(path: Floats) -> Floats:
    """Smoothed, since the fan sways as the vessel rolls."""
    middle = cv2.blur(path[:, :2], (1, 5), borderType=cv2.BORDER_REPLICATE)
    ahead = np.gradient(middle, axis=0)
    aside = ahead[:, ::-1] * (1, -1) * path[:, 2:] / np.maximum(np.hypot(*ahead.T), 1e-6)[:, None]
    return np.vstack([middle + aside, (middle - aside)[::-1]])
