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
        rows.append((*centre, *_degrees(transect, centre[None], cell.distance_m)[0], *values))
        if transect.path.georeferenced:
            features.append(_feature(transect, key, dict(zip(CELLS[-3:], values, strict=True))))
    _write_table(folder, "transect.csv", CELLS, rows)
    _write_table(folder, "transect_fish.csv", FISH, _fish_rows(transect))
    if features:
        collection = {"type": "FeatureCollection", "format_version": FORMAT_VERSION}
        folder.write_text("transect.geojson", json.dumps(collection | {"features": features}))
    return {
        "frame": transect.frame or None,
        "georeferenced": transect.path.georeferenced,
        "distance_m": round(transect.path.distance_m, 1),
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
            "Fish per 100 m²": f"{'at least ' * entry['at_least']}{100 * entry['fish_per_m2']:.3g}",
            "Area mapped": f"{entry['area_m2']:,.0f} m²",
            "Distance": f"{entry['distance_m']:,.0f} m",
            "Fish followed": f"{entry['fish_followed']:,}",
        }
    )
    caption = (
        f"Fish within the beam, in cells of {transect.cell_m:g} m. Fish above or below the beam "
        "are not seen. The line is the vehicle's path, from the dot."
    )
    with page.plot(caption, wide=True, height_in=4.0) as axes:
        _draw_map(axes, transect, densities)


def _draw_map(axes: Any, transect: Transect, densities: dict[Key, float]) -> None:
    from matplotlib.collections import PolyCollection

    path = transect.path
    north_first = (transect.frame or "").endswith("_ned")

    def on_map(points: Floats) -> Floats:
        """One transform serves the whole picture, so that neighbouring cells meet."""
        if path.georeferenced:
            return path.to_earth(points, path.distance_m / 2)
        return points[..., ::-1] if north_first else points

    squares = on_map((np.array(list(densities))[:, None] + _CORNERS) * transect.cell_m)
    values = 100 * np.array(list(densities.values()))
    cells = PolyCollection(
        list(squares), array=values, cmap="YlGnBu", edgecolors="#cccccc", linewidths=0.2
    )
    cells.set_clim(0, max(values.max(), 1.0))
    cells.set_rasterized(len(squares) > 2000)
    axes.add_collection(cells)
    axes.plot(
        *on_map(np.array(path.positions)[:, :2]).T, color="#d55e00", marker="o", markevery=[0]
    )
    axes.figure.colorbar(cells, ax=axes, label="Fish per 100 m²")
    compass = path.georeferenced or north_first
    names = ("East", "North") if compass else (f"x in {transect.frame}", f"y in {transect.frame}")
    axes.set(xlabel=f"{names[0]} (m)", ylabel=f"{names[1]} (m)")
    axes.set_aspect("equal", adjustable="datalim")
    axes.grid(visible=False)


def _mean_density(transect: Transect) -> float:
    """Cells are weighted by exposure, capped at the median so that hovering adds no weight."""
    densities = transect.densities()
    exposures = np.array([transect.cells[key].exposure_m2 for key in densities])
    weights = np.minimum(exposures, np.median(exposures))
    return float(np.average(list(densities.values()), weights=weights))


def _fish_rows(transect: Transect) -> Iterable[Sequence[Any]]:
    for number, fish in transect.fish.items():
        mean = (fish.sums / fish.sightings).round(3)
        place = _degrees(transect, mean[None, :2], fish.distance_m)[0]
        yield number, round(fish.time_s, 3), *mean[:3], *place, mean[3], fish.sightings


def _feature(transect: Transect, key: Key, properties: dict[str, Any]) -> dict[str, Any]:
    corners = (key + _CORNERS) * transect.cell_m
    ring = [place[::-1] for place in _degrees(transect, corners, transect.cells[key].distance_m)]
    # GeoJSON's rings run anticlockwise.
    geometry = {"type": "Polygon", "coordinates": [ring[::-1] if transect.path.z_down else ring]}
    return {"type": "Feature", "geometry": geometry, "properties": properties}


def _degrees(transect: Transect, points: Floats, distance_m: float) -> list[tuple[Any, Any]]:
    """Latitude and longitude, or blanks without a fix."""
    origin = transect.motion.navigator.origin
    if origin is None or not transect.path.georeferenced:
        return [(None, None)] * len(points)
    places = (origin.to_degrees(*each) for each in transect.path.to_earth(points, distance_m))
    return [
        (round(north, _DEGREE_DECIMALS), round(east, _DEGREE_DECIMALS)) for north, east in places
    ]


def _write_table(
    folder: ResultsFolder, name: str, header: Sequence[str], rows: Iterable[Sequence[Any]]
) -> None:
    """In one piece, since a live run writes it again and again."""
    text = io.StringIO()
    table = CsvTable(text, header, decimals=_DEGREE_DECIMALS)
    for row in rows:
        table.add_row(*row)
    folder.write_text(name, text.getvalue())
