"""A transect's tables, GeoJSON and map."""

from __future__ import annotations

import io
import json
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from aqua_sensing.core.arrays import Floats
from aqua_sensing.counting.transect.density import Key, Transect
from aqua_sensing.report.csv_table import CsvTable
from aqua_sensing.report.folder import ResultsFolder
from aqua_sensing.report.page import Page

FORMAT_VERSION = 1
CELLS = ("x_m", "y_m", "latitude", "longitude", "whole_views", "fish_per_m2", "at_least")
FISH = ("track_id", "time_s", "x_m", "y_m", "z_m", "latitude", "longitude", "length_m", "frames")
_CORNERS = np.array([(0, 0), (1, 0), (1, 1), (0, 1), (0, 0)])
_DEGREE_DECIMALS = 8


def write_transect(transect: Transect, folder: ResultsFolder) -> dict[str, Any] | None:
    """Write the files, and return the summary's entry. None if no ping had a position."""
    if transect.frame is None:
        return None
    densities, cell_m = transect.densities(), transect.cell_m
    rows, features = [], []
    for key, density in densities.items():
        cell = transect.cells[key]
        centre = (np.array(key) + 0.5) * cell_m
        values = round(cell.exposure_m2 / cell_m**2, 1), round(density, 5), cell.at_least
        rows.append((*centre, *_degrees(transect, centre, cell.to_earth), *values))
        if transect.first_to_earth is not None:
            features.append(_feature(transect, key, dict(zip(CELLS[-3:], values, strict=True))))
    _write_table(folder, "transect.csv", CELLS, rows)
    _write_table(folder, "transect_fish.csv", FISH, _fish_rows(transect))
    if features:
        collection = {"type": "FeatureCollection", "format_version": FORMAT_VERSION}
        folder.write_text("transect.geojson", json.dumps(collection | {"features": features}))
    return {
        "frame": transect.frame or None,
        "georeferenced": transect.first_to_earth is not None,
        "distance_m": round(transect.distance_m, 1),
        "cell_m": cell_m,
        "area_m2": len(densities) * cell_m**2,
        "fish_followed": len(transect.fish),
        "fish_per_m2": round(_mean_density(transect), 5) if densities else None,
        "at_least": any(transect.cells[key].at_least for key in densities),
        "pings": dict(transect.pings),
    }


def transect_notes(transect: Transect) -> list[str]:
    pings, notes = transect.pings, []
    if transect.frame is None:
        return ["No ping had a position, so there is no map of fish density."]
    if pings["without_position"] > 0.05 * pings.total():
        notes.append(f"{pings['without_position']:,} pings had no position and are not on the map.")
    if pings["too_steep"]:
        notes.append(f"In {pings['too_steep']:,} pings the fan was too steep to give a density.")
    return notes + transect.motion.cautions()


def add_transect(page: Page, transect: Transect, entry: dict[str, Any] | None) -> None:
    """The report's section, from the entry that `write_transect` gave."""
    densities = transect.densities()
    if not (entry and densities):
        return
    page.heading("Fish along the transect")
    page.tiles(
        {
            "Fish to 100 m²": f"{'at least ' * entry['at_least']}{100 * entry['fish_per_m2']:.3g}",
            "Area mapped": f"{entry['area_m2']:,.0f} m²",
            "Distance": f"{entry['distance_m']:,.0f} m",
            "Fish followed": f"{entry['fish_followed']:,}",
        }
    )
    caption = (
        f"Fish within the beam, in cells of {transect.cell_m:g} m. Fish above or below the beam "
        "are not seen. The line is the sonar's path, from the dot."
    )
    with page.plot(caption, wide=True, height_in=4.0) as axes:
        _draw_map(axes, transect, densities)


def _draw_map(axes: Any, transect: Transect, densities: dict[Key, float]) -> None:
    from matplotlib.collections import PolyCollection

    north_first = transect.first_to_earth is None and (transect.frame or "").endswith("_ned")
    order = slice(None, None, -1 if north_first else 1)
    # One transform for the whole picture, so that neighbouring cells meet.
    squares = [
        _on_earth(transect, (key + _CORNERS) * transect.cell_m)[:, order] for key in densities
    ]
    values = 100 * np.array(list(densities.values()))
    cells = PolyCollection(
        squares, array=values, cmap="YlGnBu", edgecolors="#cccccc", linewidths=0.2
    )
    cells.set_clim(0, max(values.max(), 1.0))
    cells.set_rasterized(len(squares) > 2000)
    axes.add_collection(cells)
    path = _on_earth(transect, np.array([position[:2] for position in transect.path]))[:, order]
    axes.plot(*path.T, color="#d55e00", marker="o", markevery=[0])
    axes.figure.colorbar(cells, ax=axes, label="Fish to 100 m²")
    compass = transect.first_to_earth is not None or north_first
    names = ("East", "North") if compass else (f"x in {transect.frame}", f"y in {transect.frame}")
    axes.set(xlabel=f"{names[0]} (m)", ylabel=f"{names[1]} (m)")
    axes.set_aspect("equal", adjustable="datalim")
    axes.grid(visible=False)


def _mean_density(transect: Transect) -> float:
    """Each cell weighs by how fully it was seen, up to the typical cell, so hovering adds none."""
    densities = transect.densities()
    exposures = np.array([transect.cells[key].exposure_m2 for key in densities])
    weights = np.minimum(exposures, np.median(exposures))
    return float(np.average(list(densities.values()), weights=weights))


def _fish_rows(transect: Transect) -> Iterable[Sequence[Any]]:
    for number, fish in transect.fish.items():
        mean = (fish.sums / fish.sightings).round(3)
        place = _degrees(transect, mean[:2], fish.to_earth)
        yield number, round(fish.time_s, 3), *mean[:3], *place, mean[3], fish.sightings


def _feature(transect: Transect, key: Key, properties: dict[str, Any]) -> dict[str, Any]:
    corners, to_earth = (key + _CORNERS) * transect.cell_m, transect.cells[key].to_earth
    ring = [_degrees(transect, corner, to_earth)[::-1] for corner in corners]
    # GeoJSON's rings run anticlockwise, and a frame with z down is a mirror image from above.
    mirrored = (
        transect.first_to_earth is not None and np.linalg.det(transect.first_to_earth[:, :2]) < 0
    )
    geometry = {"type": "Polygon", "coordinates": [ring[::-1] if mirrored else ring]}
    return {"type": "Feature", "geometry": geometry, "properties": properties}


def _on_earth(transect: Transect, points: Floats, to_earth: Floats | None = None) -> Floats:
    """East and north. Without any fix, the points as they are."""
    known = transect.first_to_earth if to_earth is None else to_earth
    return points if known is None else points @ known[:, :2].T + known[:, 2]


def _degrees(transect: Transect, point: Floats, to_earth: Floats | None) -> tuple[Any, Any]:
    origin = transect.motion.navigator.origin
    if origin is None or transect.first_to_earth is None:
        return None, None
    latitude, longitude = origin.to_degrees(*_on_earth(transect, point, to_earth))
    return round(latitude, _DEGREE_DECIMALS), round(longitude, _DEGREE_DECIMALS)


def _write_table(
    folder: ResultsFolder, name: str, header: Sequence[str], rows: Iterable[Sequence[Any]]
) -> None:
    """In one piece, since a live run writes it again and again."""
    text = io.StringIO()
    table = CsvTable(text, header, decimals=_DEGREE_DECIMALS)
    for row in rows:
        table.add_row(*row)
    folder.write_text(name, text.getvalue())
