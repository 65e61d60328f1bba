"""`reefs.geojson` and `track.geojson` (RFC 7946): written, and read back as an earlier survey."""

from __future__ import annotations

import json
import math
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal

import cv2
import numpy as np
from pydantic import BaseModel, Field, ValidationError

from aqua_sensing.core.arrays import Floats
from aqua_sensing.core.errors import FileError
from aqua_sensing.navigation.local_frame import LocalFrame
from aqua_sensing.reef.changes import EarlierSurvey
from aqua_sensing.reef.inventory import Inventory
from aqua_sensing.reef.units import COLUMNS, ReefUnit
from aqua_sensing.report.folder import ResultsFolder
from aqua_sensing.report.summary import plain

REEFS, TRACK = "reefs.geojson", "track.geojson"
FORMAT_VERSION = 1
MAX_BYTES = 200 * 10**6
# For a file that does not state its errors, such as a plan of where the units were laid.
_UNSTATED = {"position_sd_m": 1.0, "position_least_sd_m": 1.0, "position_sd_bearing_deg": 0.0}


def row(unit: ReefUnit) -> dict[str, Any]:
    """Positions to a centimetre, and the rest to three decimals."""
    values = {name: getattr(unit, name) for name in COLUMNS}
    rounded = {
        name: round(value, 7 if name.endswith("itude") else 3)
        for name, value in values.items()
        if isinstance(value, float)
    }
    picture = None if unit.picture is None else f"pictures/unit-{unit.id}.png"
    return dict(plain(values | rounded | {"picture": picture}))


def write_survey(
    folder: ResultsFolder, units: list[ReefUnit], inventory: Inventory, origin: LocalFrame | None
) -> None:
    points = []
    for unit in units:
        values = row(unit)
        at = [values.pop("longitude"), values.pop("latitude")]
        geometry = None if at[0] is None else {"type": "Point", "coordinates": at}
        points.append({"id": unit.id, "geometry": geometry, "properties": values})
        if unit.picture is not None:
            folder.path(values["picture"]).write_bytes(cv2.imencode(".png", unit.picture)[1].data)
    _write(folder, REEFS, points)
    lines = [
        {
            "geometry": {"type": "LineString", "coordinates": part},
            "properties": {"kind": kind, "half_width_m": round(float(np.median(path[:, 2])), 2)},
        }
        for kind, paths in (("track", inventory.track.arrays()), ("swath", inventory.swaths()))
        for path in (paths if origin else ())
        for part in _in_degrees(path, origin)
    ]
    _write(folder, TRACK, lines)


def _in_degrees(path: Floats, origin: LocalFrame | None) -> Iterator[list[list[float]]]:
    """Cut at the antimeridian, as the standard asks."""
    assert origin
    points = np.array([origin.to_degrees(*point[:2])[::-1] for point in path]).round(7)
    parts = np.split(points, np.flatnonzero(np.abs(np.diff(points[:, 0])) > 180) + 1)
    return (part.tolist() for part in parts if len(part) > 1)


def _write(folder: ResultsFolder, name: str, features: list[dict[str, Any]]) -> None:
    lines = ",\n".join(json.dumps({"type": "Feature", **each}) for each in features)
    head = f'"type": "FeatureCollection", "format_version": {FORMAT_VERSION}'
    folder.write_text(name, f'{{{head}, "features": [\n{lines}\n]}}\n')


_Position = Annotated[list[Annotated[float, Field(ge=-1e4, le=1e4)]], Field(min_length=2)]


class _Geometry(BaseModel):
    type: Literal["Point", "LineString"]
    coordinates: _Position | list[_Position]


class _Feature(BaseModel):
    geometry: _Geometry | None
    properties: dict[str, Any] | None = None


class _Collection(BaseModel):
    format_version: int = FORMAT_VERSION
    features: list[_Feature]


class StoredSurvey:
    """From a folder of results, or from its `reefs.geojson`."""

    def __init__(self, path: Path) -> None:
        self.path = path = path / REEFS if path.is_dir() else path
        if not path.is_file():
            raise FileError(path, "no such file; name the results of an earlier 'aqua reef'")
        features = list(_features(path, "Point"))
        self._names = {
            number: values.pop("id")
            for number, (_, values) in enumerate(features, 1)
            if isinstance(values.get("id"), str)
        }
        self._units = [_unit(path, number, *each) for number, each in enumerate(features, 1)]
        self._swaths: list[tuple[Floats, float]] = []
        self.notes = []
        if (track := path.with_name(TRACK)).is_file():
            for line, values in _features(track, "LineString"):
                if values.get("kind") == "swath":
                    self._swaths.append((line, _number(track, values, "half_width_m")))
        else:
            self.notes.append(
                f"No {TRACK} lies beside the earlier {path.name}, so what that survey covered "
                "is unknown, and no unit can be said to have appeared."
            )
        if not (self._units or self._swaths):
            raise FileError(path, "holds no unit with a position, so nothing can be compared")

    def in_frame(self, origin: LocalFrame) -> EarlierSurvey:
        units = []
        for unit in self._units:
            east_m, north_m = origin.to_metres(unit.latitude, unit.longitude)
            units.append(replace(unit, east_m=east_m, north_m=north_m))
        swaths = [
            np.array([(*origin.to_metres(*point[::-1]), half_width_m) for point in line])
            for line, half_width_m in self._swaths
        ]
        return EarlierSurvey(units, swaths, self._names)


def _features(path: Path, kind: str) -> Iterator[tuple[Floats, dict[str, Any]]]:
    """Rows of longitude and latitude, with their properties."""
    if path.stat().st_size > MAX_BYTES:
        raise FileError(path, "is larger than the 200 MB limit for a survey")
    try:
        stored = _Collection.model_validate(json.loads(path.read_bytes()))
    except ValidationError as error:
        place = ".".join(map(str, error.errors()[0]["loc"][:4])) or "its top level"
        raise FileError(
            path, f"is not GeoJSON in longitude and latitude, as 'aqua reef' writes: see {place}"
        ) from None
    except (ValueError, RecursionError) as error:
        raise FileError(path, f"is not valid JSON: {error}") from None
    if stored.format_version > FORMAT_VERSION:
        raise FileError(path, "was made by a later release of aqua_sensing; upgrade to use it")
    for feature in stored.features:
        if feature.geometry:
            given: list[Any] = feature.geometry.coordinates
            points = [point[:2] for point in ([given] if kind == "Point" else given)]
            if feature.geometry.type != kind or np.shape(points)[1:] != (2,):
                raise FileError(path, f"holds a {feature.geometry.type} where a {kind} belongs")
            if (np.abs(points) > (180, 90)).any():
                raise FileError(path, "is not in longitude and latitude; export it as WGS 84")
            properties = (feature.properties or {}).items()
            yield np.array(points), {key.strip().lower(): value for key, value in properties}


def _unit(path: Path, number: int, points: Floats, values: dict[str, Any]) -> ReefUnit:
    numbers: dict[str, Any] = {name: _number(path, values, name) for name in COLUMNS}
    stated = {name: value for name, value in numbers.items() if math.isfinite(value)}
    if min(stated.get(name, 1) for name in ("size_m", *list(_UNSTATED)[:2])) <= 0:
        raise FileError(path, f"unit {number} has a size or a position error that is not above 0")
    fixed = {"longitude": points[0, 0], "latitude": points[0, 1]}
    fields: dict[str, Any] = _UNSTATED | stated | fixed | {"id": int(stated.get("id", number))}
    return ReefUnit(**fields)


def _number(path: Path, values: dict[str, Any], name: str) -> float:
    try:
        return math.nan if values.get(name) in (None, "") else float(values[name])
    except (ValueError, TypeError, OverflowError):
        raise FileError(path, f"{name} is {values[name]!r:.40}, which is not a number") from None
