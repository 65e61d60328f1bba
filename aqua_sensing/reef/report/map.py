"""The plan of a reef survey. It is drawn from the survey alone, so it needs no internet."""

from __future__ import annotations

import math
from typing import Any

import cv2
import numpy as np

from aqua_sensing.core.arrays import Floats, Pixels
from aqua_sensing.navigation.local_frame import LocalFrame
from aqua_sensing.navigation.readings import direction
from aqua_sensing.reef.changes import Change
from aqua_sensing.reef.inventory import Inventory
from aqua_sensing.reef.units import ReefUnit
from aqua_sensing.report import style

MOST_LABELS = 150
MARGIN_M = 25.0
STEEP_DEG = 25.0
TILE_PX, TILES_ACROSS = 160, 6


def draw_map(
    axes: Any,
    units: list[ReefUnit],
    inventory: Inventory,
    origin: LocalFrame | None,
    changes: list[Change],
) -> None:
    for number, path in enumerate(inventory.swaths()):
        label = None if number else "Seabed covered"
        axes.fill(*_outline(path).T, color="#e3f0f8", linewidth=0, label=label)
    for number, path in enumerate(inventory.track.arrays()):
        axes.plot(*path[:, :2].T, color=style.GREY, lw=0.8, label=None if number else "Track")
    units = [unit for unit in units if unit.located]
    points = np.array([(unit.east_m, unit.north_m) for unit in units]).reshape(-1, 2)
    if units:
        _draw_units(axes, units, points)
    if origin:
        _draw_changes(axes, changes, origin)
    if units:
        # A long transit would shrink the reef to a dot.
        marked = np.vstack([points, *(each.get_offsets() for each in axes.collections)])
        axes.ignore_existing_data_limits = True
        axes.update_datalim([marked.min(axis=0) - MARGIN_M / 2, marked.max(axis=0) + MARGIN_M / 2])
    axes.set(xlabel="East (m)", ylabel="North (m)")
    axes.set_aspect("equal", adjustable="datalim")
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=3, markerscale=0.65)


def _draw_units(axes: Any, units: list[ReefUnit], points: Floats) -> None:
    tilts = np.array([unit.tilt_deg for unit in units])
    pits = np.array([unit.subsidence_m2 > 0 for unit in units])
    if pits.any():
        axes.scatter(*points[pits].T, 230, "none", edgecolors=style.BLUE, lw=0.8, label="In a pit")
    squares = axes.scatter(
        *points.T, 55, tilts, marker="s", cmap="YlOrRd", vmin=0, vmax=STEEP_DEG, zorder=3
    )
    squares.set(edgecolor=style.INK, linewidth=0.6)
    key = axes.figure.colorbar(squares, cax=axes.inset_axes((1.02, 0.2, 0.025, 0.6)), extend="max")
    key.set_label("Tilt (degrees)")
    for unit, point in zip(units[:MOST_LABELS], points, strict=False):
        axes.annotate(str(unit.id), point, (7, 7), textcoords="offset points", fontsize=8)
        if unit.tilt_deg > 2 * unit.tilt_sd_deg:
            tip = 13 * np.array(direction(unit.tilt_bearing_deg))
            line = {"arrowstyle": "-", "color": style.INK, "shrinkA": 0, "shrinkB": 0, "lw": 0.9}
            axes.annotate("", point, tip, textcoords="offset points", arrowprops=line)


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


def contact_sheet(units: list[ReefUnit]) -> Pixels:
    """Each unit's best picture, under its number."""
    rows = math.ceil(len(units) / TILES_ACROSS)
    sheet = np.full((rows * TILE_PX, TILES_ACROSS * TILE_PX), 255, np.uint8)
    for place, unit in enumerate(units):
        assert unit.picture is not None
        top, left = (TILE_PX * each for each in divmod(place, TILES_ACROSS))
        tile = sheet[top : top + TILE_PX - 4, left : left + TILE_PX - 4]
        zoom = len(tile) / max(unit.picture.shape)
        shrink = np.array([[zoom, 0, 0], [0, zoom, 0]])
        shrink[:, 2] = (len(tile) - zoom * np.array(unit.picture.shape[1::-1])) / 2
        tile[:] = cv2.warpAffine(unit.picture, shrink, tile.shape)
        at = (left + 5, top + 18)
        cv2.putText(sheet, str(unit.id), at, cv2.FONT_HERSHEY_SIMPLEX, 0.55, 255, 1, cv2.LINE_AA)
    return sheet
