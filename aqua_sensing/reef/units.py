"""A unit's record, from all the passes over it."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, fields

import numpy as np

from aqua_sensing.core.arrays import Floats
from aqua_sensing.navigation.local_frame import LocalFrame
from aqua_sensing.navigation.readings import degrees_of, direction
from aqua_sensing.reef.heading import heading_and_side
from aqua_sensing.reef.passes import Measure, Pass

# Lines that cross at less than this give no second component of the tilt.
CROSSING_DEG = 30.0
NAN = math.nan


@dataclass(frozen=True, eq=False)
class ReefUnit:
    """A row of `reefs.csv`. NaN is unknown, and each `_sd` is one standard deviation."""

    id: int
    latitude: float = NAN
    longitude: float = NAN
    east_m: float = NAN
    north_m: float = NAN
    position_sd_m: float = NAN
    """In the direction in which it is least sure."""
    position_sd_bearing_deg: float = NAN
    position_least_sd_m: float = NAN
    """At right angles to that."""
    depth_m: float = NAN
    """Of the undisturbed seabed at the unit, at the tide of the survey."""
    top_depth_m: float = NAN
    height_m: float = NAN
    height_sd_m: float = NAN
    size_m: float = NAN
    size_sd_m: float = NAN
    tilt_deg: float = NAN
    tilt_sd_deg: float = NAN
    tilt_bearing_deg: float = NAN
    tilt_is_lower_bound: bool = True
    subsidence_m2: float = NAN
    subsidence_sd_m2: float = NAN
    passes: int = 0
    sightings: int = 0
    score: float = NAN
    time_s: float = NAN
    """The stamp of its first sighting."""
    heading_deg: float = NAN
    """The bearing of its sides, from 0 to 90."""
    heading_sd_deg: float = NAN
    picture: bytes | None = field(default=None, repr=False)
    seen: Sequence[Pass] = field(default=(), repr=False)

    @property
    def located(self) -> bool:
        return math.isfinite(self.east_m)

    @property
    def leans(self) -> bool:
        """Clearly enough for the bearing of its tilt to mean something."""
        return self.tilt_deg > 2 * self.tilt_sd_deg

    @property
    def covariance(self) -> Floats:
        vague = np.array(direction(self.position_sd_bearing_deg))
        return ellipse(vague, self.position_sd_m, self.position_least_sd_m)

    def unlikeness(self, size_m: float, height_m: float) -> float:
        """From 0 for the same size and height, or unknown ones, to 4 for quite another unit."""
        misses = math.log(size_m / self.size_m) / 0.1, (height_m - self.height_m) / 0.3
        return float(np.nansum(np.minimum(np.abs(misses), (3, 1))))


COLUMNS = [each.name for each in fields(ReefUnit) if each.repr]


def ellipse(axis: Floats, along_sd: float, across_sd: float) -> Floats:
    return across_sd**2 * np.eye(2) + (along_sd**2 - across_sd**2) * np.outer(axis, axis)


def fused(passes: Sequence[Pass], along_m: float) -> tuple[Floats, Floats]:
    """The position of located passes, and its covariance."""
    places = [each.located for each in passes]
    axes = np.array([place.axis for place in places])
    # Sailing a line again tells nothing new of how far to its side a unit stands.
    repeats = ((axes @ axes.T) ** 8).sum(axis=1)
    weights = [
        np.linalg.inv(ellipse(axis, along_m, math.hypot(each.across_sd_m, along_m) * n**0.5))
        for each, axis, n in zip(passes, axes, repeats, strict=True)
    ]
    covariance = np.linalg.inv(np.sum(weights, axis=0))
    pulls = [weight @ place.top[:2] for weight, place in zip(weights, places, strict=True)]
    return covariance @ np.sum(pulls, axis=0), covariance


def describe(
    number: int,
    passes: Sequence[Pass],
    origin: LocalFrame | None,
    *,
    draft_m: float = 0.0,
    doubt_m: float = 0.0,
) -> ReefUnit:
    """The passes are all located, or else there is one. `doubt_m` widens the position's error."""
    counts = np.array([each.sightings for each in passes], float)
    height = _combined([each.height_m for each in passes])
    size = _combined([each.size_m for each in passes])
    pit = _combined([each.subsidence_m2 for each in passes])
    depth_m, where = draft_m + passes[0].altitude_m - height.value, {}
    if passes[0].place:
        depth_m = -np.average([each.located.top[2] for each in passes], weights=counts)
        fix_error_m = max(each.located.fix_error_m for each in passes)
        where = _where(*fused(passes, math.hypot(fix_error_m, 0.1)), doubt_m, origin)
    # To the side of the fan's plane a unit is further off, which reads as lower.
    aside_m = min(each.half_swath_m**2 / (6 * each.nearest_m) for each in passes)
    tilt_deg, tilt_sd_deg, bearing_deg, lower_bound = _tilt(passes)
    heading = Measure(NAN, NAN)
    if not lower_bound:
        up = math.sin(math.radians(tilt_deg)) * np.array(direction(bearing_deg))
        heading, side_m = heading_and_side(passes, up)
        size = size if math.isnan(side_m) else Measure(side_m, size.sd)
    return ReefUnit(
        number,
        depth_m=float(depth_m + height.value),
        top_depth_m=float(depth_m),
        height_m=height.value,
        height_sd_m=math.hypot(height.sd, aside_m),
        size_m=size.value,
        size_sd_m=size.sd,
        tilt_deg=tilt_deg,
        tilt_sd_deg=tilt_sd_deg,
        tilt_bearing_deg=bearing_deg,
        tilt_is_lower_bound=lower_bound,
        subsidence_m2=pit.value,
        subsidence_sd_m2=pit.sd,
        passes=len(passes),
        sightings=int(counts.sum()),
        score=float(np.average([each.score for each in passes], weights=counts)),
        time_s=min(each.start_s for each in passes),
        heading_deg=heading.value,
        heading_sd_deg=heading.sd,
        picture=max(passes, key=lambda each: (each.cube is not None, each.sightings)).picture,
        seen=passes,
        **where,
    )


def _combined(measures: list[Measure]) -> Measure:
    """Passes share much of their error, so their mean is no surer than the best of them."""
    known = [(each.value, each.sd) for each in measures if math.isfinite(each.value)]
    if not known:
        return Measure(NAN, NAN)
    values, sds = np.transpose(known)
    mean = np.average(values, weights=sds**-2)
    scatter = np.average((values - mean) ** 2, weights=sds**-2)
    return Measure(float(mean), math.sqrt(sds.min() ** 2 + scatter))


def _where(
    position: Floats, covariance: Floats, doubt_m: float, origin: LocalFrame | None
) -> dict[str, float]:
    variances, axes = np.linalg.eigh(covariance + doubt_m**2 * np.eye(2))
    latitude, longitude = origin.to_degrees(*position) if origin else (NAN, NAN)
    return {
        "latitude": latitude,
        "longitude": longitude,
        "east_m": float(position[0]),
        "north_m": float(position[1]),
        "position_sd_m": math.sqrt(variances[1]),
        "position_sd_bearing_deg": degrees_of(tuple(axes[:, 1])) % 180,
        "position_least_sd_m": math.sqrt(variances[0]),
    }


def _tilt(passes: Sequence[Pass]) -> tuple[float, float, float, bool]:
    """Each pass gives the slope of the unit's top along its own axis."""
    leans = np.array([each.lean_deg.value for each in passes])
    sds = np.array([each.lean_deg.sd for each in passes])
    if not passes[0].place:
        return abs(float(leans[0])), float(sds[0]), NAN, True
    axes = np.array([each.located.axis for each in passes])
    crossed = np.abs(axes @ axes.T).min() < math.cos(math.radians(CROSSING_DEG))
    basis = np.eye(2) if crossed else np.linalg.eigh(axes.T @ axes)[1][:, 1:]
    design, slopes = axes @ basis / sds[:, None], np.tan(np.radians(leans)) / sds
    covariance = np.linalg.inv(design.T @ design)
    solved = covariance @ design.T @ slopes
    misfit = np.degrees(design @ solved - slopes)
    scatter = max(1.0, misfit @ misfit / max(len(passes) - len(solved), 1))
    # For a level unit, the bearing gives the line along which it was measured.
    lean = basis @ solved if solved.any() else basis[:, 0]
    return (
        math.degrees(math.atan(np.linalg.norm(solved))),
        math.sqrt(scatter * np.linalg.eigvalsh(covariance)[-1]),
        degrees_of(tuple(lean)) % 360,
        not crossed,
    )
