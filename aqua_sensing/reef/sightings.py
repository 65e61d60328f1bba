"""A unit that is still in view: its sightings and its stack, until they are reduced to a pass."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from aqua_sensing.core.arrays import Floats
from aqua_sensing.reef.locating import Cut
from aqua_sensing.reef.passes import Measure, Pass, Place
from aqua_sensing.reef.ping.attitude import folded
from aqua_sensing.reef.ping.view import facing
from aqua_sensing.reef.section.cube import Cube, fit_cube
from aqua_sensing.reef.section.fitting import Rough
from aqua_sensing.reef.section.picture import draw_section
from aqua_sensing.reef.section.pit import fit_pit
from aqua_sensing.reef.section.stack import Stack
from aqua_sensing.reef.types import ReefPing, Sighting

# A hovering vehicle may watch one unit for an hour. An even sample of its sightings is kept.
MOST_KEPT = 256
OPEN_M = 20.0
# The columns of a sighting's row. Those from PLACE on are NaN without a position.
(WEIGHT, RANGE, SIZE, HEIGHT, TILT, PIT, ALTITUDE, FACING) = range(8)
ROOM, PLACE, AXIS, REACH = slice(8, 10), slice(10, 13), slice(13, 15), slice(15, 17)
FIX_ERROR = 17
# The errors of single pings' readings, which their number does not lessen.
LIVE_SIZE_SHARE, LIVE_HEIGHT_M, LIVE_LEAN_DEG, LIVE_PIT_M2 = 0.15, 0.1, 2.0, 0.6
# Those of a fitted cube. Their variance is double in a stack of only `FEW_PINGS`.
SIDE_SHARE, HEIGHT_M, LEAN_DEG, FEW_PINGS = 0.06, 0.07, 0.4, 6
# A top that slopes across the line is drawn as a broad band, which fixes the lean less well.
# So does whatever the cube leaves unexplained, such as a school of fish.
LEAN_PER_ROLL, LEAN_PER_MISFIT = 0.025, 2.5


class Sightings:
    def __init__(self, number: int, time_s: float, aperture_deg: float) -> None:
        self.number, self._aperture_deg = number, aperture_deg
        self.start_s = self.end_s = time_s
        self.count = 0
        self.stack: Stack | None = None
        self._rows: list[list[float]] = []
        self._stride, self._scores = 1, 0.0
        self._fitted: tuple[int, Cube | None] = (0, None)

    def add(self, ping: ReefPing, unit: Sighting, cut: Cut | None) -> None:
        assert ping.seabed
        if self.count % self._stride == 0:
            range_m = max(math.hypot(unit.x_m, unit.y_m), 1.0)
            pit = math.nan if unit.subsidence_m2 is None else unit.subsidence_m2
            row = [range_m**-2, range_m, unit.size_m, unit.height_m, unit.tilt_rad, pit]
            row += [ping.seabed.distance_m, ping.seabed.along[0], *_room_m(ping, unit)]
            self._rows.append(row + (_placed(unit, cut) if cut else [math.nan] * 8))
        if len(self._rows) == MOST_KEPT:
            self._rows, self._stride = self._rows[::2], 2 * self._stride
        self.count += 1
        self._scores += unit.score
        self.end_s = ping.info.time_s

    def live_reading(self, presence: float) -> Pass:
        """The medians of what the single pings read."""
        rows = np.array(self._rows)
        weights, way = rows[:, WEIGHT], math.copysign(1, rows[:, FACING].sum())
        # A square looks the same after a quarter turn, so 44 and -44 degrees are neighbours.
        usual = np.angle(weights @ np.exp(4j * rows[:, TILT])) / 4
        leans_deg = -way * np.degrees(folded(rows[:, TILT] - usual) + usual)
        lean_deg, size_m = _median(leans_deg, weights), _median(rows[:, SIZE], weights)
        located = rows[np.isfinite(rows[:, FIX_ERROR])]
        nearest_m = float(np.quantile((located if len(located) else rows)[:, RANGE], 0.03))
        return Pass(
            self.number,
            self.start_s,
            self.end_s,
            self.count,
            presence,
            self._scores / self.count,
            nearest_m,
            nearest_m * math.sin(math.radians(self._aperture_deg / 2)),
            Measure(size_m, LIVE_SIZE_SHARE * size_m),
            Measure(_median(rows[:, HEIGHT], weights), LIVE_HEIGHT_M),
            Measure(lean_deg, LIVE_LEAN_DEG),
            Measure(_median(rows[:, PIT], weights), LIVE_PIT_M2),
            1.4826 * _median(np.abs(leans_deg - lean_deg), weights),
            float(np.median(rows[:, ALTITUDE])),
            _place(located, way) if len(located) else None,
        )

    def cube(self) -> Cube | None:
        if self.stack and self.stack.pings > self._fitted[0]:
            live = self.live_reading(1.0)
            width_m, rows = live.size_m.value, np.array(self._rows)
            behind_m, ahead_m = np.quantile(rows[:, ROOM], 0.3, axis=0).clip(0.55 * width_m)
            lean_rad = math.radians(live.lean_deg.value)
            rough = Rough(width_m, live.height_m.value, lean_rad, (behind_m, ahead_m))
            self._fitted = self.stack.pings, fit_cube(self.stack.section(), rough)
        return self._fitted[1]

    def measured(
        self, presence: float, level: Floats | None, neighbours: Sequence[tuple[float, Sightings]]
    ) -> Pass:
        """On the stack, if it shows the unit. Each neighbour has its distance along the seabed."""
        seen = self.live_reading(presence)
        if not self.stack:
            return seen
        section, cube, pit = self.stack.section(), self.cube(), None
        if cube:
            way = math.copysign(1, sum(row[FACING] for row in self._rows))
            others = [
                replace(other, centre=other.centre + way * along_m)
                for along_m, each in neighbours
                if (other := each.cube())
            ]
            if not cube.is_round:
                pit = fit_pit(section, level, cube, others, self._aperture_deg)
            seen = _with_cube(seen, cube, self.stack.pings)
        if pit:
            seen = replace(seen, subsidence_m2=Measure(pit.area_m2, pit.sd_m2))
        picture = draw_section(section, seen.size_m.value, cube, pit.profile if pit else None)
        return replace(seen, picture=picture)


def _with_cube(seen: Pass, cube: Cube, pings: int) -> Pass:
    doubt, place = math.sqrt(1 + FEW_PINGS / pings), seen.place
    roll_deg = math.degrees(math.asin(cube.axes[1, 2]))
    lean_sd_deg = doubt * math.hypot(
        LEAN_DEG, LEAN_PER_ROLL * roll_deg, LEAN_PER_MISFIT * cube.misfit
    )
    if place:
        shift = np.append(cube.centre.real * place.axis, cube.top.imag - seen.height_m.value)
        place = replace(place, top=place.top + shift)
    return replace(
        seen,
        size_m=Measure(cube.side_m, doubt * SIDE_SHARE * cube.side_m),
        height_m=Measure(cube.top.imag, doubt * HEIGHT_M),
        lean_deg=Measure(math.degrees(cube.lean_rad), lean_sd_deg),
        place=place,
        cube=cube,
    )


def _room_m(ping: ReefPing, unit: Sighting) -> list[float]:
    """From its centre to the next units' faces, behind and ahead."""
    assert ping.seabed
    (x, y), room_m = (facing(ping.seabed) * ping.seabed.along).tolist(), [OPEN_M, OPEN_M]
    for other in ping.units:
        if ahead_m := float((other.x_m - unit.x_m) * x + (other.y_m - unit.y_m) * y):
            room_m[ahead_m > 0] = min(room_m[ahead_m > 0], abs(ahead_m) - 0.55 * other.size_m)
    return room_m


def _placed(unit: Sighting, cut: Cut) -> list[float]:
    along_m = cut.seabed.to_bed(np.array([unit.x_m, unit.y_m]))[0]
    top, axis = cut.place(cut.seabed.to_sonar(np.array([along_m, unit.height_m]))), cut.along
    ahead_m = float((top - cut.sonar)[:2] @ axis)
    return [*top, *axis, ahead_m, cut.sonar[2] - top[2], cut.fix_error_m]


def _place(rows: Floats, way: float) -> Place:
    mean, fifth = np.average(rows, axis=0, weights=rows[:, WEIGHT]), len(rows) // 5 + 1
    axis = way * mean[AXIS] / np.hypot(*mean[AXIS])
    drift = np.median(rows[-fifth:, PLACE], axis=0) - np.median(rows[:fifth, PLACE], axis=0)
    return Place(mean[PLACE], axis, mean[REACH] * (way, 1), mean[FIX_ERROR], drift[:2])


def _median(values: Floats, weights: Floats) -> float:
    """Weighted, of the values that are known; NaN without any."""
    order = np.argsort(values)[: np.count_nonzero(np.isfinite(values))]
    if not len(order):
        return math.nan
    below = np.cumsum(weights[order]) - weights[order] / 2
    return float(np.interp(weights[order].sum() / 2, below, values[order]))
