"""One unit as one pass of the vessel saw it: many sightings, reduced to one record."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np

from aqua_sensing.core.arrays import Floats, Pixels
from aqua_sensing.reef.locating import Cut
from aqua_sensing.reef.ping.attitude import folded
from aqua_sensing.reef.types import ReefPing, Sighting

# A hovering vehicle may watch one unit for an hour. An even sample of its sightings is kept.
MOST_KEPT = 256
# A square that is completed from one corner says less of its centre and size.
CORNER_WEIGHT = 0.3
# A unit stands still. If its position drifts during a pass by more than these metres, plus so many
# errors of a fix, the navigation is at fault.
DRIFT_M, DRIFT_FIX_ERRORS = 3.0, 4.0
# The columns of a sighting's row. Those from PLACE on are NaN without a position.
(WEIGHT, RANGE, SIZE, HEIGHT, TILT, TILT_SD, PIT, ALTITUDE, FACING) = range(9)
PLACE, AXIS, REACH = slice(9, 12), slice(12, 14), slice(14, 16)
FIX_ERROR = 16


@dataclass(frozen=True)
class Measure:
    value: float
    spread: float
    """The robust standard deviation of what it was made from."""

    @classmethod
    def of(cls, values: Floats, weights: Floats) -> Measure:
        """The weighted median of the values that are known; NaN without any."""
        known = np.isfinite(values)
        if not known.any():
            return cls(math.nan, math.nan)
        middle = _median(values[known], weights[known])
        return cls(middle, 1.4826 * _median(np.abs(values[known] - middle), weights[known]))


@dataclass(frozen=True, eq=False)
class Place:
    """Where a pass puts a unit. It is sharp along `axis`, and vague across it."""

    top: Floats
    """East, north and up of the middle of the unit's top."""
    axis: Floats
    """The way that the sonar looked, as east and north."""
    reach: Floats
    """How far ahead of the sonar and below it the unit was, on average."""
    fix_error_m: float
    drift: Floats
    """East and north, from its first sightings to its last."""

    def corrected(self, error_deg: float, ahead_m: float) -> Place:
        """Had the sonar looked further down, and been further ahead, by so much."""
        sine, cosine = math.sin(math.radians(error_deg)), math.cos(math.radians(error_deg))
        reach = np.array([[cosine, -sine], [sine, cosine]]) @ self.reach + (ahead_m, 0)
        ahead, down = reach - self.reach
        return replace(self, top=self.top + np.append(ahead * self.axis, -down), reach=reach)


@dataclass(frozen=True, eq=False)
class Pass:
    number: int
    start_s: float
    end_s: float
    sightings: int
    presence: float
    """The share of the pings from its first sighting to its last that show it."""
    score: float
    nearest_m: float
    """The least range at which it was seen, where the fan is thinnest."""
    half_swath_m: float
    """There, it may stand this far to either side of the fan's plane and show just the same."""
    size_m: Measure
    height_m: Measure
    lean_deg: Measure
    """Of its top, the way that the sonar looked."""
    subsidence_m2: Measure
    altitude_m: float
    """Of the sonar above the seabed."""
    place: Place | None
    picture: Pixels | None
    picture_merit: float

    @property
    def located(self) -> Place:
        """The place of a pass that is known to have one."""
        assert self.place
        return self.place

    @property
    def across_sd_m(self) -> float:
        return self.half_swath_m / math.sqrt(3)

    @property
    def is_misplaced(self) -> bool:
        """Whether the navigation contradicts the way that the sonar saw the unit go by."""
        if not self.place:
            return False
        (east, north), drift = self.place.axis, self.place.drift
        along_m, across_m = np.abs([drift @ (east, north), drift @ (-north, east)])
        allowed_m = DRIFT_M + DRIFT_FIX_ERRORS * self.place.fix_error_m
        # In a cross current a unit does cross the fan, which is thicker further off.
        return bool(along_m > allowed_m or across_m > allowed_m + 2.5 * self.half_swath_m)

    def corrected(self, error_deg: float = 0.0, ahead_m: float = 0.0) -> Pass:
        return replace(self, place=self.place and self.place.corrected(error_deg, ahead_m))


class OpenPass:
    """Collects the sightings of a unit that is still in view."""

    def __init__(self, number: int, time_s: float, aperture_deg: float) -> None:
        self.number, self._aperture_deg = number, aperture_deg
        self.start_s = self.end_s = time_s
        self.sightings = 0
        self._rows: list[list[float]] = []
        self._stride, self._scores = 1, 0.0
        self._picture: tuple[float, Pixels | None] = (0.0, None)

    def add(self, ping: ReefPing, unit: Sighting, cut: Cut | None) -> None:
        assert ping.seabed
        range_m = max(math.hypot(unit.x_m, unit.y_m), 1.0)
        weight = max(unit.score, 0.01) * (1 if unit.kind == "reef" else CORNER_WEIGHT) / range_m**2
        if unit.picture is not None and weight > self._picture[0]:
            # The nearest view is the sharpest, until the fan's edge cuts it off.
            merit = weight * (np.count_nonzero(unit.picture) / unit.picture.size) ** 4
            if merit > self._picture[0]:
                self._picture = merit, unit.picture.copy()
        if self.sightings % self._stride == 0:
            pit = math.nan if unit.subsidence_m2 is None else unit.subsidence_m2
            row = [weight, range_m, unit.size_m, unit.height_m, unit.tilt_rad, unit.tilt_sd_rad]
            row += [pit, ping.seabed.distance_m, ping.seabed.along[0]]
            self._rows.append(row + (_placed(unit, cut) if cut else [math.nan] * 8))
        if len(self._rows) == MOST_KEPT:
            self._rows, self._stride = self._rows[::2], 2 * self._stride
        self.sightings += 1
        self._scores += unit.score
        self.end_s = ping.info.time_s

    def summary(self, presence: float) -> Pass:
        rows = np.array(self._rows)
        weights = rows[:, WEIGHT]
        facing = math.copysign(1, rows[:, FACING].sum())
        # A square looks the same after a quarter turn, so 44 and -44 degrees are neighbours.
        precision = 1 / np.maximum(rows[:, TILT_SD], 1e-3) ** 2
        usual = np.angle(precision @ np.exp(4j * rows[:, TILT])) / 4
        tilts = folded(rows[:, TILT] - usual) + usual
        located = rows[np.isfinite(rows[:, FIX_ERROR])]
        nearest_m = float(np.quantile((located if len(located) else rows)[:, RANGE], 0.03))
        return Pass(
            self.number,
            self.start_s,
            self.end_s,
            self.sightings,
            presence,
            self._scores / self.sightings,
            nearest_m,
            nearest_m * math.sin(math.radians(self._aperture_deg / 2)),
            Measure.of(rows[:, SIZE], weights),
            Measure.of(rows[:, HEIGHT], weights),
            Measure.of(-facing * np.degrees(tilts), precision),
            Measure.of(rows[:, PIT], weights),
            float(np.median(rows[:, ALTITUDE])),
            _place(located, facing) if len(located) else None,
            self._picture[1],
            self._picture[0],
        )


def _placed(unit: Sighting, cut: Cut) -> list[float]:
    along_m = cut.seabed.to_bed(np.array([unit.x_m, unit.y_m]))[0]
    top, axis = cut.place(cut.seabed.to_sonar(np.array([along_m, unit.height_m]))), cut.along
    ahead_m = float((top - cut.sonar)[:2] @ axis)
    return [*top, *axis, ahead_m, cut.sonar[2] - top[2], cut.fix_error_m]


def _place(rows: Floats, facing: float) -> Place:
    mean, fifth = np.average(rows, axis=0, weights=rows[:, WEIGHT]), len(rows) // 5 + 1
    axis = facing * mean[AXIS] / np.hypot(*mean[AXIS])
    drift = np.median(rows[-fifth:, PLACE], axis=0) - np.median(rows[:fifth, PLACE], axis=0)
    return Place(mean[PLACE], axis, mean[REACH] * (facing, 1), mean[FIX_ERROR], drift[:2])


def _median(values: Floats, weights: Floats) -> float:
    order = np.argsort(values)
    below = np.cumsum(weights[order]) - weights[order] / 2
    return float(np.interp(weights.sum() / 2, below, values[order]))
