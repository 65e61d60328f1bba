"""The pond seen from above, with each station's fan."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from aqua_sensing.core.arrays import Floats
from aqua_sensing.core.geometry import FanGeometry
from aqua_sensing.report import style
from aqua_sensing.report.page import Page
from aqua_sensing.settings.site import Site
from aqua_sensing.survey.water import Water


def show_plan(page: Page, site: Site, fans: Mapping[str, FanGeometry]) -> None:
    """`fans` has one geometry for each station used, by its name, which may be empty."""
    caption = "The water from above. Fish are counted in the blue part of the sonar's fan."
    if any(not mask.solid for mask in site.masks):
        caption += " Hatched zones are left out."
    if not site.stations:
        caption += " The sonar's place is assumed, since site.yaml places no station."
    with page.plot(caption, height_in=4.0) as axes:
        _draw(axes, Water(site), fans)


def share_in_water(site: Site, station: str, fan: FanGeometry) -> float:
    """How much of the fan's area lies within the walls and outside the masks."""
    ranges_m = np.sqrt(np.linspace(fan.near_m**2, fan.far_m**2, 101))[1:, None]
    bearings = np.linspace(fan.bearings_rad[0], fan.bearings_rad[-1], 100)
    x_m, y_m = ranges_m * np.cos(bearings), ranges_m * np.sin(bearings)
    return float(Water(site).countable(station, x_m, y_m).mean())


def _draw(axes: Any, water: Water, fans: Mapping[str, FanGeometry]) -> None:
    (pond,) = axes.fill(*water.outline().T, facecolor="#eef5f9", edgecolor=style.INK, linewidth=1.6)
    for name, fan in fans.items():
        outline = water.to_plan(name, *_fan_outline(fan))
        axes.fill(*outline, fill=False, edgecolor=style.GREY, linestyle=":", linewidth=1)
        axes.fill(*outline, color=style.BLUE, alpha=0.35, linewidth=0)[0].set_clip_path(pond)
        at = water.station(name)
        axes.plot(at.x_m, at.y_m, "o", color=style.RED, markeredgecolor="white", markersize=9)
        _label(axes, name or "sonar", (at.x_m, at.y_m), (0, 14))
    for mask in water.site.masks:
        corners = np.array(mask.polygon_m)
        look = {"facecolor": "#aab4bb"} if mask.solid else {"facecolor": "white", "hatch": "////"}
        axes.fill(*corners.T, edgecolor=style.GREY, linewidth=0.8, **look)
        if mask.name:
            _label(axes, mask.name, corners.mean(axis=0), (0, 0))
    axes.set(xlabel="x (m)", ylabel="y (m)")
    axes.set_aspect("equal", adjustable="datalim")
    axes.margins(0.08)


def _fan_outline(fan: FanGeometry) -> tuple[Floats, Floats]:
    bearings = np.linspace(fan.bearings_rad[0], fan.bearings_rad[-1], 60)
    around = np.concatenate([bearings, bearings[::-1]])
    ranges_m = np.repeat([fan.far_m, fan.near_m], len(bearings))
    return ranges_m * np.cos(around), ranges_m * np.sin(around)


def _label(axes: Any, text: str, at: Any, offset: tuple[int, int]) -> None:
    axes.annotate(
        text[:30],
        at,
        offset,
        textcoords="offset points",
        ha="center",
        va="center",
        fontsize=9,
        bbox={"facecolor": "white", "edgecolor": "none", "alpha": 0.8, "pad": 1.5},
    )
