"""Fits the sonar's fan to what exported pictures show of it."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from aqua_sensing.core.arrays import Flags, Floats
from aqua_sensing.core.errors import AquaError
from aqua_sensing.formats.pictures.fan_evidence import Evidence

_CRISP_PX = 1.5
_SMEAR_PX = 12
_FIT_ROWS = 150


class NoFan(AquaError):
    """The pictures show no fan that could be measured."""


@dataclass(frozen=True)
class Fan:
    """A sector that opens up the picture, or down it with `down`. Lengths are in rows."""

    apex_u: float
    apex_v: float
    half_angle_rad: float
    near_px: float
    far_px: float
    stretch: float = 1.0
    """Columns per row of the same distance, in a picture resized unevenly."""
    down: bool = False
    outlined: bool = True
    """False where the far edge is invisible and was taken from the furthest echo."""

    def polar(self, u: Floats, v: Floats) -> tuple[Floats, Floats]:
        """Each pixel's distance from the apex, and its unsigned angle from the axis."""
        across = np.abs(u - self.apex_u) / self.stretch
        ahead = v - self.apex_v if self.down else self.apex_v - v
        return np.hypot(across, ahead), np.arctan2(across, ahead)

    def covers(self, u: Floats, v: Floats) -> Flags:
        distance, angle = self.polar(u, v)
        return (
            (angle <= self.half_angle_rad) & (self.near_px <= distance) & (distance <= self.far_px)
        )


Fit = Callable[[Flags, Flags, float | None], Fan | None]


def find_fan(evidence: Evidence, fov_rad: float | None) -> Fan:
    """Fit the outline where there is one. A fan that fades into the surround needs `fov_rad`."""
    shapes = evidence.shapes
    for shape in shapes:
        fits = [
            _either_way(_outlined_fan, shape, evidence, fov_rad, down) for down in (False, True)
        ]
        overlaps = [_overlap(fan, shape) if fan else 0.0 for fan in fits]
        best = fits[int(np.argmax(overlaps))]
        if best and max(overlaps) > (0.85 if best.outlined else 0.4):
            return _with_dark_water(best, evidence)
    if shapes and shapes[0].mean() > 0.85:
        raise NoFan("no fan is found: the picture is filled to its corners")
    if fov_rad is None:
        raise NoFan("no fan's outline is found. If it is there but faint, give --fov-deg")
    if filling := _filling_fan(evidence, fov_rad):
        return filling
    cloud = evidence.cloud()
    faint = [_either_way(_faint_fan, cloud, evidence, fov_rad, down) for down in (False, True)]
    found = [fan for fan in faint if fan]
    if not found:
        raise NoFan("no fan is found that opens up or down the picture")
    # Most software draws the fan upwards, so the other way has to fit clearly better.
    return min(found, key=lambda fan: fan.far_px * (1.1 if fan.down else 1.0))


def _with_dark_water(fan: Fan, evidence: Evidence) -> Fan:
    """Open water before a bright seabed can look like the blank part of a truncated fan."""
    v, u = np.mgrid[: evidence.lit.shape[0] : 2, : evidence.lit.shape[1] : 2].astype(np.float32)
    before = replace(fan, near_px=0.0, far_px=fan.near_px - _SMEAR_PX).covers(u, v)
    if before.sum() < 20:
        return fan
    live = (
        evidence.lit[::2, ::2][before].mean() > 0.5
        or evidence.echoes[::2, ::2][before].mean() > 0.1
    )
    return replace(fan, near_px=0.0) if live else fan


def _either_way(
    fit: Fit, shape: Flags, evidence: Evidence, fov_rad: float | None, down: bool
) -> Fan | None:
    """Fits assume a fan that opens upwards; the other kind is turned over for them."""
    if not down:
        return fit(shape, evidence.echoes, fov_rad)
    fan = fit(shape[::-1], evidence.echoes[::-1], fov_rad)
    return fan and replace(fan, apex_v=len(shape) - 1 - fan.apex_v, down=True)


def _rows(shape: Flags) -> tuple[Floats, Floats, Floats]:
    """Each row that the shape touches, with its left and right edge."""
    (rows,) = np.nonzero(shape.any(axis=1))
    left = shape[rows].argmax(axis=1) - 0.5
    right = shape.shape[1] - shape[rows, ::-1].argmax(axis=1) - 0.5
    return rows.astype(float), left, right


def _outlined_fan(shape: Flags, echoes: Flags, fov_rad: float | None) -> Fan | None:
    v, left, right = _rows(shape)
    widths = np.convolve(right - left, np.ones(5) / 5, "same")
    sides = (v > v[widths.argmax()]) & (left > 0) & (right < shape.shape[1] - 1)
    if sides.sum() < 10:
        return None
    stride = sides.sum() // _FIT_ROWS + 1
    v, left, right = (values[sides][::stride] for values in (v, left, right))
    centre = float(np.median(left + right)) / 2
    v, reach = np.concatenate([v, v]), np.concatenate([centre - left, right - centre])
    # The median of pairwise slopes ignores labels that touch the edge.
    first, second = np.nonzero(v[:, None] - v > np.ptp(v) / 4)
    slope = float(np.median((reach[second] - reach[first]) / (v[first] - v[second])))
    if slope < 0.03:
        return None
    apexes = v + reach / slope
    apex_v = float(np.median(apexes))
    off_px = np.abs(apexes - apex_v) * math.sin(math.atan(slope))
    if np.percentile(off_px, 65) > _CRISP_PX:
        return None

    measured = Fan(centre, apex_v, math.atan(slope), 0.0, 0.0)
    fans = [measured]
    if fov_rad is not None and fov_rad < math.pi:
        stretch = slope / math.tan(fov_rad / 2)
        if abs(fov_rad - 2 * measured.half_angle_rad) < math.radians(2):
            fans = [replace(measured, half_angle_rad=fov_rad / 2)]
        else:
            fans.append(replace(measured, half_angle_rad=fov_rad / 2, stretch=stretch))
    u, top, _ = _rows(shape.T)
    visible = top > 0 if (top > 0).mean() > 0.3 else np.ones(len(top), bool)
    arcs = [fan.polar(u[visible], top[visible])[0] for fan in fans]
    scatter = [np.percentile(np.abs(arc - np.median(arc)), 65) for arc in arcs]
    best = int(np.argmin(scatter))
    if scatter[best] > _CRISP_PX:
        # Without its arc, an outline of another opening may be just the bright middle of a fan.
        return _to_the_echoes(fans[0], shape, echoes) if len(fans) == 1 else None
    far_px = float(np.median(arcs[best]))
    return replace(fans[best], near_px=_near_px(fans[best], shape), far_px=far_px)


def _near_px(fan: Fan, shape: Flags) -> float:
    """Where the axis enters the shape: zero for a whole fan, more for a window."""
    column = round(fan.apex_u)
    (rows,) = np.nonzero(shape[:, max(column - 1, 0) : column + 2].any(axis=1))
    near_px = fan.apex_v - float(rows[-1] + 0.5) if len(rows) else 0.0
    # Removing the lettering also blunts a sharp apex.
    blunted = (min(shape.shape) / 200 + 2) / math.tan(fan.half_angle_rad) + 1
    return near_px if near_px > blunted or fan.apex_v > len(shape) else 0.0


def _faint_fan(shape: Flags, echoes: Flags, fov_rad: float | None) -> Fan | None:
    """The tightest wedge of the given opening around the lit part."""
    assert fov_rad is not None
    if shape.any(axis=1).sum() < 10:
        return None
    v, left, right = _rows(shape)
    nearest = v > np.percentile(v, 70)
    centre = float(np.median((left + right)[nearest])) / 2
    reach = np.maximum(centre - left, right - centre)
    apex_v = float(np.percentile(v + reach / math.tan(fov_rad / 2), 98))
    fan = _to_the_echoes(Fan(centre, apex_v, fov_rad / 2, 0.0, 0.0), shape, echoes)
    height, width = shape.shape
    half_width = fan.far_px * math.sin(fan.half_angle_rad)
    large = fan.far_px - fan.near_px > 0.6 * height or half_width > 0.35 * width
    within = half_width < min(centre, width - centre) + 0.1 * width
    return fan if large and within else None


def _to_the_echoes(fan: Fan, shape: Flags, echoes: Flags) -> Fan:
    v, u = np.nonzero(shape | echoes)
    distance, angle = fan.polar(u.astype(float), v.astype(float))
    far_px = float(distance[angle <= fan.half_angle_rad].max(initial=1.0)) + 0.5
    if _fits_the_width(replace(fan, far_px=fan.apex_v + 0.5), shape.shape[1]):
        far_px = fan.apex_v + 0.5
    return replace(fan, near_px=_near_px(fan, shape), far_px=far_px, outlined=False)


def _fits_the_width(fan: Fan, width: int) -> bool:
    """Whether the picture was cropped to this very fan."""
    return abs(2 * fan.far_px * math.sin(fan.half_angle_rad) / width - 1) < 0.03


def _filling_fan(evidence: Evidence, fov_rad: float) -> Fan | None:
    """With only targets on a blank ground, a picture of just the fan's proportions is the fan."""
    height, width = evidence.echoes.shape
    fan = Fan((width - 1) / 2, height - 0.5, fov_rad / 2, 0.0, height, outlined=False)
    v, u = np.nonzero(evidence.lit)
    fits = _fits_the_width(fan, width)
    return fan if fits and len(u) and fan.covers(u * 1.0, v * 1.0).mean() > 0.95 else None


def _overlap(fan: Fan, shape: Flags) -> float:
    v, u = np.mgrid[: shape.shape[0] : 4, : shape.shape[1] : 4].astype(np.float32)
    covered, sampled = fan.covers(u, v), shape[::4, ::4]
    return float((covered & sampled).sum() / max((covered | sampled).sum(), 1))
