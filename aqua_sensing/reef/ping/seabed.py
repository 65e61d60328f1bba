"""Finds the seabed's line in a ping from its echoes alone."""

from __future__ import annotations

import math

import cv2
import numpy as np

from aqua_sensing.core.arrays import Floats
from aqua_sensing.core.frames import SonarFrame
from aqua_sensing.reef.types import Seabed

BEAMS, ROWS = 96, 192
ONSET_ROWS = 3
QUIET_ROWS, MAX_LEVEL_BEFORE_ONSET = 3, 0.5
PEAKS_PER_BEAM = 3
TURNS_RAD = np.radians(np.arange(-110.0, 110.5, 1.5))
_NORMALS = np.column_stack([np.cos(TURNS_RAD), np.sin(TURNS_RAD)])
# Nearer lines are the sea surface, the hull or the transducer's ringing.
MIN_DISTANCE_SHARE, MIN_DISTANCE_M = 0.1, 2.5
MIN_BEAMS = 8
MIN_RISE = 4.0
"""An onset is this many times the usual step between rows."""
MAX_PIT_M, MAX_UNIT_M = 0.7, 6.0
BELOW_PENALTY = 2.0


def find_seabed(frame: SonarFrame) -> Seabed | None:
    """A Hough transform: the line on which most beams first echo, with few echoes beneath."""
    fan = frame.info.geometry
    bearings, ranges, weights = _onsets(frame)
    if len(ranges) < MIN_BEAMS:
        return None
    cell_m = fan.far_m / ROWS * 1.5
    points = ranges[:, None] * np.column_stack([np.cos(bearings), np.sin(bearings)])
    cells = np.maximum(_NORMALS @ (points.T / cell_m), 0).astype(np.intp)
    width = int(fan.far_m / cell_m) + 2
    cells += np.arange(len(TURNS_RAD))[:, None] * width
    counts = np.bincount(cells.ravel(), np.tile(weights, len(TURNS_RAD)), len(TURNS_RAD) * width)
    votes = counts.reshape(-1, width)
    # The tops of a dense cluster make a line too, but one with more echoes beginning below it.
    totals, cell_numbers = np.cumsum(votes, axis=1), np.arange(1, width)
    shallow, deep = (
        totals.take(cell_numbers + round(depth_m / cell_m), axis=1, mode="clip")
        for depth_m in (MAX_PIT_M, MAX_UNIT_M)
    )
    votes = votes[:, :-1] + votes[:, 1:] - BELOW_PENALTY * (deep - shallow)
    votes[:, : int(max(MIN_DISTANCE_SHARE * fan.far_m, MIN_DISTANCE_M) / cell_m)] = -np.inf
    turn, cell = np.unravel_index(votes.argmax(), votes.shape)
    seabed = Seabed(float(cell + 1) * cell_m, float(TURNS_RAD[turn]), from_network=False)
    for reach_m in (1.4 * cell_m, 0.8 * cell_m):
        along, height = seabed.to_bed(points).T
        near = np.abs(height) < reach_m
        if np.count_nonzero(near) < MIN_BEAMS:
            return None
        height_m, slope, spread_m = fit_line(along, height, weights * near)
        if spread_m < 1.2 * cell_m:
            return None
        seabed = moved(seabed, height_m, slope)
    return seabed if seabed.distance_m > MIN_DISTANCE_M / 2 else None


def line_through(first: Floats, second: Floats) -> Seabed | None:
    """None for two points that could not be the ends of a seabed."""
    (x, y), length_m = second - first, math.dist(first, second)
    side = float(first[0] * y - first[1] * x)
    if length_m < MIN_DISTANCE_M or abs(side) < length_m * MIN_DISTANCE_M / 2:
        return None
    return Seabed(abs(side) / length_m, math.atan2(-x * side, y * side))


def quick_median(values: Floats) -> float:
    """The median, at a fifth of NumPy's cost for so few values."""
    return float(np.partition(values, values.size // 2, axis=None)[values.size // 2])


def fit_line(along: Floats, height: Floats, weights: Floats) -> tuple[float, float, float]:
    """Least squares: the height at 0, the slope, and the standard deviation of `along`."""
    shares = weights / weights.sum()
    middle, level = float(shares @ along), float(shares @ height)
    moments = shares * (along - middle)
    variance = max(float(moments @ along), 1e-9)
    slope = float(moments @ height) / variance
    return level - slope * middle, slope, math.sqrt(variance)


def moved(seabed: Seabed, height_m: float, slope: float) -> Seabed:
    """The line that has this height and slope against `seabed`."""
    turn = math.atan(slope)
    distance_m = (seabed.distance_m - height_m) * math.cos(turn)
    return Seabed(distance_m, seabed.bearing_rad + turn, seabed.from_network)


def _onsets(frame: SonarFrame) -> tuple[Floats, Floats, Floats]:
    """Bearing, range and weight of the places where a beam grows much louder."""
    fan = frame.info.geometry
    tall, wide = max(fan.samples // ROWS, 1), max(fan.beams // BEAMS, 1)
    rows, beams = fan.samples // tall, fan.beams // wide
    means = cv2.blur(frame.echo, (wide, tall), anchor=(0, 0))
    small = means[: rows * tall : tall, : beams * wide : wide].astype(np.float32)
    # Side lobes draw an arc through every strong echo.
    small -= np.sort(small[:, ::3], axis=1)[:, [beams // 12]]
    floor = 0.1 * float(small.max())
    smooth = cv2.blur(np.sqrt(np.maximum(small, 0) + floor), (1, ONSET_ROWS))
    if rows <= 4 * ONSET_ROWS:
        return np.zeros(0), np.zeros(0), np.zeros(0)
    rise = smooth[ONSET_ROWS + 1 :] - smooth[: -ONSET_ROWS - 1]
    usual = max(quick_median(np.abs(rise[::3, ::3])), 0.01 * float(rise.max()), 1e-9)
    # Open water comes before an onset. Other rises are the texture of sediment.
    before = cv2.blur(small, (3, QUIET_ROWS), anchor=(1, QUIET_ROWS - 1))[: len(rise)]
    rise[before > MAX_LEVEL_BEFORE_ONSET * (smooth[ONSET_ROWS + 1 :] ** 2 - floor)] = 0
    rise[rise < cv2.dilate(rise, np.ones((2 * ONSET_ROWS + 1, 1), np.uint8))] = 0
    columns, found = np.arange(beams), []
    for _ in range(PEAKS_PER_BEAM):
        peaks = rise.argmax(axis=0)
        found.append((peaks, rise[peaks, columns]))
        rise[peaks, columns] = 0
    peaks, heights = (np.concatenate(part) for part in zip(*found, strict=True))
    bearings = fan.bearings_rad[: beams * wide].reshape(beams, wide).mean(axis=1)
    ranges = fan.near_m + (peaks + ONSET_ROWS / 2 + 1.5) * tall * fan.step_m
    strong = heights > MIN_RISE * usual
    # Far beams count no more than near ones: in a cluster they meet tops, and seldom the seabed.
    weights = (heights[strong] / usual) ** 0.25
    return np.tile(bearings, PEAKS_PER_BEAM)[strong], ranges[strong], weights
