"""Fits a fan that opens upwards to its straight sides and its far arc.

Only edges with next to nothing beyond them are used. Such an edge is found whether the fan is
filled or drawn as a line, and however the picture's greys were graded.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import cv2
import numpy as np

from aqua_sensing.core.arrays import Flags, Floats, Pixels
from aqua_sensing.formats.pictures.fan import SAME_OPENING_RAD, Fan

_HALF_ANGLES_RAD = np.radians(np.arange(3, 88, 0.25))
_CANDIDATES = 4
# An edge pixel belongs to a side or an arc if it is this near it, and faces this nearly its way.
_ON_EDGE_PX, _FACING_RAD = 1.5, math.radians(15)
_ACROSS_EDGE_PX = 3.0
_MIN_SIDE_PX = 50
# The share of the far arc that has to show. A stretch that nobody stated needs more.
_MIN_ARC, _MIN_STRETCHED_ARC = 0.3, 0.6
_STRETCHES = np.geomspace(1 / 3, 3, 37)


@dataclass(frozen=True)
class Edges:
    """Edge pixels, in the order of the way they face."""

    u: Floats
    v: Floats
    facing_rad: Floats
    """Towards the dark side, clockwise from up the picture."""
    step: Floats
    """The fall in grey levels across the edge."""

    @classmethod
    def of(cls, contrast: Floats) -> Edges:
        smooth: Pixels = cv2.GaussianBlur(contrast, (0, 0), 1.0)
        du, dv = cv2.Sobel(smooth, -1, 1, 0), cv2.Sobel(smooth, -1, 0, 1)
        ridge = cv2.Canny(
            (du * 16).astype(np.int16), (dv * 16).astype(np.int16), 32, 32, None, True
        )
        v, u = np.nonzero(ridge)
        # Directions come from a wider blur, which evens out the steps of a slanting edge.
        du, dv = (cv2.GaussianBlur(part, (0, 0), 1.2)[v, u] for part in (du, dv))
        facing = np.arctan2(-du, dv)

        def level(offset_px: float) -> Floats:
            return _at(smooth, u + offset_px * np.sin(facing), v - offset_px * np.cos(facing))

        bright = np.maximum(level(-1), level(-_ACROSS_EDGE_PX))
        dark = np.minimum(level(_ACROSS_EDGE_PX), level(2 * _ACROSS_EDGE_PX))
        (outer,) = np.nonzero(bright > 2.5 * dark + 1)
        outer = outer[facing[outer].argsort()]
        return cls(u[outer] * 1.0, v[outer] * 1.0, facing[outer], (bright - dark)[outer])

    def only(self, kept: Flags) -> Edges:
        return Edges(self.u[kept], self.v[kept], self.facing_rad[kept], self.step[kept])

    def facing(self, angle_rad: float | Floats) -> Flags:
        return np.cos(self.facing_rad - angle_rad) > math.cos(_FACING_RAD)


@dataclass(frozen=True)
class Sides:
    fan: Fan
    """Without a far edge."""
    seen_px: int
    """How much shows of the side that shows less."""
    reach_px: float
    """How far from the apex the sides are seen."""


def find_sides(edges: Edges, contrast: Floats) -> Iterator[Sides]:
    """Pairs of lines that mirror each other and have nothing much beyond them, clearest first."""
    votes = np.array([_strongest_lines(edges, angle) for angle in _HALF_ANGLES_RAD])
    score = np.minimum(votes[:, 0, 0], votes[:, 1, 0])
    least = max(_MIN_SIDE_PX, 0.4 * score.max())
    for _ in range(_CANDIDATES):
        best = int(score.argmax())
        if score[best] < least:
            break
        score[max(best - 6, 0) : best + 7] = 0
        angle, (left, right) = float(_HALF_ANGLES_RAD[best]), votes[best, :, 1]
        apex = (right - left) / 2 / math.cos(angle), (right + left) / 2 / math.sin(angle)
        if sides := _refined(Fan(*apex, angle), edges, contrast):
            yield sides
    yield from _half_circle(edges, least)


def _half_circle(edges: Edges, least_px: float) -> Iterator[Sides]:
    """The sides of a fan of 180 degrees are one line, with the apex in its middle."""
    below = edges.facing(math.pi)
    row = _votes(edges.v[below].astype(int)).argmax()
    on = below & (np.abs(edges.v - row) < _ON_EDGE_PX)
    if on.sum() > 2 * least_px:
        left, right = np.percentile(edges.u[on], [1, 99])
        fan = Fan((left + right) / 2, float(edges.v[on].mean()), math.pi / 2 - 1e-6)
        yield Sides(fan, int(on.sum()) // 2, (right - left) / 2)


def _strongest_lines(edges: Edges, half_angle_rad: float) -> list[tuple[float, float]]:
    """For the left and the right side at this angle: the most pixels in line, and their offset."""
    lines = []
    for sign in (-1, 1):
        facing = np.float32(sign * (math.pi / 2 + half_angle_rad))
        on = slice(*edges.facing_rad.searchsorted([facing - _FACING_RAD, facing + _FACING_RAD]))
        offsets = sign * edges.u[on] * math.cos(half_angle_rad)
        offsets += edges.v[on] * math.sin(half_angle_rad)
        first = offsets.min(initial=0.0)
        counts = _votes(np.rint(offsets - first).astype(int))
        lines.append((float(counts.max()), first + counts.argmax()))
    return lines


def _refined(fan: Fan, edges: Edges, contrast: Floats) -> Sides | None:
    for slack_px in (2.5, _ON_EDGE_PX, _ON_EDGE_PX):
        sign = np.sign(edges.u - fan.apex_u)
        distance, angle = fan.polar(edges.u, edges.v)
        on = np.abs(distance * (angle - fan.half_angle_rad)) < slack_px
        on &= edges.facing(sign * (math.pi / 2 + fan.half_angle_rad))
        seen_px = int(min((sign[on] < 0).sum(), (sign[on] > 0).sum()))
        if seen_px < _MIN_SIDE_PX:
            return None
        # Each side is u = apex_u + sign * slope * (apex_v - v).
        terms = np.column_stack([np.ones(on.sum()), sign[on], -sign[on] * edges.v[on]])
        apex_u, lift, slope = np.linalg.lstsq(terms, edges.u[on], rcond=None)[0]
        if slope < 0.04:
            return None
        fan = Fan(float(apex_u), float(lift / slope), math.atan(slope))
    nearest_px, reach_px = np.percentile(distance[on], [2, 98])
    along, outside_px = np.meshgrid(np.linspace(nearest_px, reach_px, 60), np.arange(5, 40, 3.0))
    beyond = fan.half_angle_rad + np.arctan2(outside_px, along)
    levels = [_at(contrast, *fan.pixels(along, side * beyond)) for side in (-1, 1)]
    if max(np.median(level) for level in levels) > 0.15 * np.median(edges.step[on]):
        return None
    return Sides(fan, seen_px, float(reach_px))


def with_far_arc(
    sides: Sides, edges: Edges, shape: tuple[int, ...], fov_rad: float | None
) -> Fan | None:
    """The fan out to its arc. In a picture resized unevenly that arc is part of an ellipse."""

    distance, angle = sides.fan.polar(edges.u, edges.v)
    within = (angle < sides.fan.half_angle_rad) & (distance > sides.reach_px / 4)
    edges = edges.only(within & (np.abs(edges.facing_rad) < sides.fan.half_angle_rad + 0.6))

    def arc(stretch: float) -> _Arc:
        return _far_arc(sides.fan.stretched(stretch), sides, edges, shape)

    best = plain = arc(1.0)
    if sides.fan.half_angle_rad > _HALF_ANGLES_RAD[-1]:
        return plain.fan if plain.share > _MIN_STRETCHED_ARC else None
    if plain.share < 0.92:
        free = max(map(arc, _STRETCHES), key=lambda found: found.share)
        for _ in range(2):
            free = arc(free.stretch)
        # A narrow fan's shallow arc cannot show a stretch of a few per cent.
        stretched = abs(math.log(free.stretch)) > 0.07
        if stretched and free.share > max(_MIN_STRETCHED_ARC, plain.share + 0.12):
            best = free
    if fov_rad and abs(fov_rad - 2 * plain.fan.half_angle_rad) > SAME_OPENING_RAD:
        stretch = sides.fan.stretch_for(min(fov_rad, 3.1))
        if _STRETCHES[0] <= stretch <= _STRETCHES[-1]:
            stated = arc(stretch)
            if stated.share > max(plain.share + 0.05, best.share - 0.1):
                best = stated
    return best.fan if best.share > _MIN_ARC else None


class _Arc(NamedTuple):
    fan: Fan
    share: float = 0.0
    """How much of it shows."""
    stretch: float = 1.0
    """The stretch that would suit its pixels best."""


def _far_arc(fan: Fan, sides: Sides, edges: Edges, shape: tuple[int, ...]) -> _Arc:
    """The outermost clear arc. A display may draw rings of range within it."""
    distance, angle = fan.polar(edges.u, edges.v)
    reach_px = sides.reach_px * math.cos(sides.fan.half_angle_rad) / math.cos(fan.half_angle_rad)
    (on,) = np.nonzero((angle < fan.half_angle_rad) & (distance > 0.9 * reach_px))
    across, ahead = edges.u[on] - fan.apex_u, fan.apex_v - edges.v[on]
    outwards = np.abs(edges.facing_rad[on] - np.arctan2(across / fan.stretch**2, ahead))
    across, ahead, on = (values[outwards < _FACING_RAD] for values in (across, ahead, on))
    distance, bearing = distance[on], np.copysign(angle[on], across)
    rings = np.rint(distance).astype(int)
    strength = _votes(rings, np.sqrt(edges.step[on]))
    found, floor = _Arc(fan), 0.4 * strength.max()
    for _ in range(12):
        if strength[ring := int(strength.argmax())] <= floor:
            break
        strength[max(ring - 4, 0) : ring + 5] = 0
        far_px = float(np.median(distance[np.abs(rings - ring) <= 1]))
        near = np.abs(distance - far_px) < _ON_EDGE_PX
        # The arc is cut in pieces of 4 pixels, and those within the picture are counted.
        ends = np.linspace(-1, 1, int(fan.half_angle_rad * far_px / 2) + 2) * fan.half_angle_rad
        u, v = fan.pixels(np.array(far_px), (ends[1:] + ends[:-1]) / 2)
        visible = (u > 2) & (u < shape[1] - 3) & (v > 2) & (v < shape[0] - 3)
        hit = np.histogram(bearing[near], ends)[0] > 1
        share = float((hit & visible).sum() / max(visible.sum(), 0.2 * len(visible)))
        further = share > max(_MIN_ARC, 0.7 * found.share) and far_px > found.fan.far_px
        if further or found.share < min(share, _MIN_ARC):
            # On the ellipse, ahead**2 = far**2 - across**2 / stretch**2.
            terms = np.column_stack([across[near] ** 2, np.ones(near.sum())])
            slope = np.linalg.lstsq(terms, ahead[near] ** 2, rcond=None)[0][0]
            found = _Arc(replace(fan, far_px=far_px), share, np.clip(-slope, 1 / 9, 9) ** -0.5)
    return found


def _votes(offsets: Pixels, weights: Floats | None = None) -> Floats:
    """How many edge pixels lie at each whole offset, give or take one."""
    return np.convolve(np.bincount(offsets, weights, minlength=3), np.ones(3), "same")


def _at(picture: Floats, u: Floats, v: Floats) -> Floats:
    """The nearest pixel, also for a point outside the picture."""
    height, width = picture.shape
    return picture[
        np.rint(v).clip(0, height - 1).astype(int), np.rint(u).clip(0, width - 1).astype(int)
    ]
