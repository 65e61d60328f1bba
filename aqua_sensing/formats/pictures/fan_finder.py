"""Finds the sonar's fan in exported pictures, by the best sign of it that they hold."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import replace

import cv2
import numpy as np

from aqua_sensing.core.arrays import Flags, Floats
from aqua_sensing.core.errors import AquaError
from aqua_sensing.formats.pictures.fan import SAME_OPENING_RAD, Fan
from aqua_sensing.formats.pictures.fan_evidence import FanEvidence
from aqua_sensing.formats.pictures.fan_labels import labelled_fan
from aqua_sensing.formats.pictures.fan_outline import Edges, Sides, find_sides, with_far_arc

_DIDSON_FOV_RAD = math.radians(28.5)
# Most software draws the fan upwards, so the other way has to fit clearly better.
_FAVOUR_UPWARDS = 1.1
# Echoes line an edge if they come within this share of the range of it, in several of its parts.
_TOUCHING, _BANDS = 0.03, 10
_STATE_IT = "state the fan with --apex-px, --px-per-m and --fov-deg"
_POLAR = "For beams against range, give --polar near-top or --polar near-bottom"


class NoFan(AquaError):
    """The pictures show no fan that could be measured."""


def find_fan(evidence: FanEvidence, fov_rad: float | None) -> Fan:
    """A stated opening is used only where the pictures do not show their own."""
    upright, turned = (
        _UpwardSearch(evidence, fov_rad),
        _UpwardSearch(evidence.turned_over(), fov_rad),
    )
    signs: list[Callable[[_UpwardSearch], Fan | None]] = [
        _UpwardSearch.by_outline,
        _UpwardSearch.by_labels,
        _UpwardSearch.by_sides,
        _UpwardSearch.by_echoes,
        _UpwardSearch.by_cropping,
    ]
    for sign in signs:
        up = sign(upright)
        plain = up and up.found_by == "outline" and upright.evidence_for(up) > 0.5 * up.far_px
        down = None if plain else sign(turned)
        if down and (
            up is None or turned.evidence_for(down) > upright.evidence_for(up) * _FAVOUR_UPWARDS
        ):
            return turned.completed(down).turned_over(len(evidence.mean)).scaled(1 / evidence.zoom)
        if up:
            return upright.completed(up).scaled(1 / evidence.zoom)
    if (evidence.mean > 2).mean() > 0.85:
        raise NoFan(f"no fan is found: the picture is filled to its corners. {_POLAR}")
    if fov_rad is None:
        raise NoFan(
            f"no fan's outline is found. If it is faint, give --fov-deg, or {_STATE_IT}. {_POLAR}"
        )
    raise NoFan(
        "no fan is found that opens up or down the picture, or too few echoes show where it lies; "
        f"{_STATE_IT}. {_POLAR}"
    )


class _UpwardSearch:
    """The ways to find a fan that opens upwards."""

    def __init__(self, evidence: FanEvidence, fov_rad: float | None) -> None:
        self._evidence, self._fov_rad = evidence, fov_rad
        self._height, self._width = evidence.mean.shape
        self._echoes = evidence.echoes()
        self._labelled = labelled_fan(evidence.least, fov_rad)
        self._sides: list[Sides] = []

    def by_outline(self) -> Fan | None:
        # Where only fish are lit, their cut-off echoes outline the fan in the brightest picture.
        for contrast in (self._evidence.mean, self._evidence.most):
            edges = Edges.of(contrast)
            found = list(find_sides(edges, contrast))
            self._sides += found
            fans = []
            for sides in filter(self._encloses_most_echoes, found):
                fan = with_far_arc(sides, edges, contrast.shape, self._fov_rad)
                plausible = fan and self._is_large(fan) and self._is_convincing(fan, sides)
                if fan and plausible and not self._goes_on_beside(fan):
                    fans.append(fan)
            if fans:
                # The clearest pair of lines may be lines of bearing, drawn inside the fan.
                alike = (f for f in fans if abs(f.apex_v - fans[0].apex_v) < 0.007 * f.far_px)
                widest = max(alike, key=lambda fan: fan.half_angle_rad)
                return widest if widest.half_angle_rad > 1.15 * fans[0].half_angle_rad else fans[0]
        return None

    def by_labels(self) -> Fan | None:
        if self._labelled is None or self._labelled.near_px:
            return self._labelled
        # Without DIDSON's caption the margins are unknown, and only the echoes show the reach.
        reach_px = _out_to_the_echoes(self._labelled, self._echoes).far_px
        return replace(self._labelled, far_px=max(self._labelled.far_px, reach_px))

    def by_sides(self) -> Fan | None:
        """With no arc, sides of another opening may be just the bright middle of a fan."""
        for sides in self._sides:
            fan = _out_to_the_echoes(replace(sides.fan, found_by="sides"), self._echoes)
            stated = abs((self._fov_rad or 0) - 2 * fan.half_angle_rad) < SAME_OPENING_RAD
            clear = sides.seen_px > (0.2 if stated else 0.3) * fan.far_px
            agreed = stated or self._fov_rad is None
            if clear and agreed and self._is_large(fan) and self._encloses_echoes(fan, 0.9):
                return fan
        return None

    def by_cropping(self) -> Fan | None:
        """With only targets on a blank ground, a picture of the fan's proportions is the fan."""
        half_angle_rad = (self._fov_rad or _DIDSON_FOV_RAD) / 2
        far_px = self._width / 2 / math.sin(half_angle_rad)
        if not 0.97 < far_px / self._height < 1.25:
            return None
        far_px = far_px if far_px > 1.01 * self._height else self._height
        axis = (self._width - 1) / 2
        fan = Fan(axis, far_px - 0.5, half_angle_rad, 0.0, far_px, found_by="cropping")
        # Many echoes that keep clear of the top and the bottom show that there is a margin.
        few = cv2.connectedComponents(self._echoes.view(np.uint8))[0] < 15
        rim = self._height // 13 + 1
        reached = self._echoes[:rim].any() or self._echoes[-rim:].any()
        return fan if (few or reached) and self._encloses_echoes(fan, 0.97) else None

    def by_echoes(self) -> Fan | None:
        """The tightest wedge of the stated opening around the echoes, if they line its sides."""
        if self._fov_rad is None:
            return None
        solid = cv2.morphologyEx(self._echoes.view(np.uint8), cv2.MORPH_OPEN, np.ones((3, 3))) > 0
        for cloud in (solid, _largest_cloud(solid)):
            wedge = _wedge_around(cloud, self._fov_rad / 2)
            if wedge and self._is_large(wedge) and self._encloses_echoes(wedge, 0.85):
                # The picture's own edges are exact, where the echoes bear them out.
                cropped = self.by_cropping()
                agree = cropped and abs(cropped.apex_v - wedge.apex_v) < _TOUCHING * wedge.far_px
                return cropped if agree else wedge
        return None

    def evidence_for(self, fan: Fan) -> float:
        """To choose between up and down: the length of side seen, or else the tighter fit."""
        if fan.found_by in ("outline", "sides"):
            return max(sides.seen_px for sides in self._sides if sides.fan.apex_v == fan.apex_v)
        return 1 / fan.far_px

    def _is_convincing(self, fan: Fan, sides: Sides) -> bool:
        """A patchy outline has to agree with the range labels, where there are any."""
        seen = sides.seen_px / min(fan.far_px, self._height / math.cos(fan.half_angle_rad))
        if self._labelled is None or seen > 0.6:
            return seen > 0.15
        opening = sides.fan.half_angle_rad / self._labelled.stretched(1.0).half_angle_rad
        return abs(opening - 1) < 0.05 and fan.far_px > 0.96 * self._labelled.far_px

    def _grid(self) -> tuple[Floats, Floats]:
        v, u = np.mgrid[: self._height : 2, : self._width : 2].astype(np.float32)
        return u, v

    def _is_large(self, fan: Fan) -> bool:
        rows, columns = np.nonzero(fan.covers(*self._grid()))
        return len(rows) > 0 and (
            2 * np.ptp(rows) > 0.4 * self._height or 2 * np.ptp(columns) > 0.5 * self._width
        )

    def _encloses_most_echoes(self, sides: Sides) -> bool:
        between = sides.fan.covers(*self._grid())[self._echoes[::2, ::2]]
        return between.size == 0 or between.mean() > 0.5

    def _goes_on_beside(self, fan: Fan) -> bool:
        """Whether its sides are only lines of bearing, drawn within a wider fan."""
        if fan.half_angle_rad > math.radians(50):
            return False  # Beside so wide a fan lie a screen's buttons.
        distance, angle = fan.polar(*self._grid())
        in_range = (distance > 0.3 * fan.far_px) & (distance < 0.95 * fan.far_px)
        share, lit = angle[in_range] / fan.half_angle_rad, self._echoes[::2, ::2][in_range]
        inside, beside = lit[(share > 0.6) & (share < 0.9)], lit[(share > 1.1) & (share < 1.4)]
        return len(beside) > len(inside) / 2 > 0 and beside.mean() > max(0.6 * inside.mean(), 0.02)

    def _encloses_echoes(self, fan: Fan, share: float) -> bool:
        inside = fan.covers(*self._grid())[self._echoes[::2, ::2]]
        if not (inside.size and inside.mean() > share):
            return False
        # Beside a fan all is blank, while even a photograph's or polar picture's dark has grain.
        beside = fan.polar(*self._grid())[1] > fan.half_angle_rad
        grain = cv2.morphologyEx(self._evidence.mean, cv2.MORPH_GRADIENT, np.ones((5, 5)))
        return beside.mean() > 0.05 and (grain[::2, ::2][beside] > 0.9).mean() < 0.35

    def completed(self, fan: Fan) -> Fan:
        """With its near edge, and with a far edge that the echoes did not reach."""
        if fan.found_by in ("sides", "echoes") and not _line_the_arc(self._echoes, fan):
            # An export leaves as much margin above the fan as below its apex.
            to_top_px = fan.apex_v + 0.5 - max(self._height - fan.apex_v - 0.5, 0)
            share_of_width = 2 * to_top_px * math.sin(fan.half_angle_rad) / self._width
            above = self._evidence.most[: max(int(fan.apex_v - fan.far_px) - 20, 1)]
            # A wide blank band above the echoes is empty water.
            short = fan.far_px < 0.88 * to_top_px and share_of_width < 1 and above.max() < 30
            cropped = abs(share_of_width - 1) < 0.02 and fan.half_angle_rad < math.pi / 4
            if short or cropped:
                fan = replace(fan, far_px=to_top_px)
            elif fan.far_px > 1.05 * fan.apex_v:
                # A screen with echoes right into its corners shows its range at its top.
                fan = replace(fan, far_px=fan.apex_v + 0.5)
        return self._with_near_edge(fan)

    def _with_near_edge(self, fan: Fan) -> Fan:
        """The fan begins where the picture or its caption lets it, or else at a sharp inner arc."""
        first_px = max(fan.apex_v - self._height + 0.5, 0.0)
        if (labelled := self._labelled) and labelled.near_px:
            first_px = max(fan.apex_v - labelled.apex_v + labelled.near_px, first_px)
        distance = np.arange(first_px + 0.5, 0.9 * fan.far_px)
        u, v = fan.pixels(distance[:, None], np.linspace(-0.8, 0.8, 21) * fan.half_angle_rad)
        if len(distance) < 40:
            return replace(fan, near_px=first_px)
        maps = u.astype(np.float32), v.astype(np.float32)
        across = cv2.remap(self._evidence.mean, *maps, cv2.INTER_LINEAR)
        level = np.percentile(across, 30, axis=1)
        after = np.percentile(np.lib.stride_tricks.sliding_window_view(level[2:], 24), 25, axis=1)
        rows = np.arange(20 if labelled and labelled.near_px else 7, len(after))
        just_before = np.median(across, axis=1)[rows - 4]
        sharp = (
            (after[rows] > 2) & (level[rows] > after[rows] / 2) & (just_before < after[rows] / 3)
        )
        # Open water before a bright seabed is dark, but not as blank as the surround.
        blank = [r for r in rows[sharp] if np.median(across[: r - 3]) < 0.5 + 0.05 * after[r]]
        if blank:
            row = next(row for row in blank if after[row] > after[blank].max() / 2)
            return replace(fan, near_px=float(distance[row]) - 0.5)
        return replace(fan, near_px=first_px)


def _out_to_the_echoes(fan: Fan, echoes: Flags) -> Fan:
    v, u = np.nonzero(echoes)
    distance, angle = fan.polar(u * 1.0, v * 1.0)
    return replace(fan, far_px=float(distance[angle <= fan.half_angle_rad].max(initial=1.0)) + 0.5)


def _wedge_around(cloud: Flags, half_angle_rad: float) -> Fan | None:
    """Any cloud fits in some wedge. It is the fan only if echoes lie all along both its sides."""
    v, u = np.nonzero(cloud)
    if not len(v):
        return None
    sine, cosine = math.sin(half_angle_rad), math.cos(half_angle_rad)
    outwards = np.array([v * sine - u * cosine, v * sine + u * cosine])
    left, right = sides = np.percentile(outwards, 99.7, axis=1)
    apex_u = (right - left) / 2 / cosine if cosine > 0.1 else (u.min() + u.max()) / 2
    wedge = Fan(float(apex_u), (left + right) / 2 / sine, half_angle_rad, found_by="echoes")
    wedge = _out_to_the_echoes(wedge, cloud)
    band = (_BANDS * wedge.polar(u * 1.0, v * 1.0)[0] / wedge.far_px).astype(int)
    on_sides = np.abs(sides[:, None] - outwards) < _TOUCHING * wedge.far_px * sine
    # The arc of a wide fan that opens the other way also runs along a good part of each side.
    least_span = (0.4 if half_angle_rad < math.pi / 4 else 0.6) * _BANDS
    lined = (len(set(band[on])) >= 3 and np.ptp(band[on]) >= least_span for on in on_sides)
    # A sonar's echoes also reach towards its apex, and the whole range is in the picture.
    whole = wedge.apex_v - v.max() < 0.4 * wedge.far_px and wedge.far_px < 1.03 * wedge.apex_v
    return wedge if whole and all(lined) else None


def _line_the_arc(echoes: Flags, fan: Fan) -> bool:
    """Whether the furthest echoes lie at one range in most directions, as at a far edge."""
    v, u = np.nonzero(echoes)
    distance, angle = fan.polar(u * 1.0, v * 1.0)
    on = (distance > (1 - _TOUCHING) * fan.far_px) & (angle < fan.half_angle_rad)
    bearings = np.copysign(angle, u - fan.apex_u)[on] / fan.half_angle_rad
    return bool((np.histogram(bearings, _BANDS, (-1, 1))[0] > 0).mean() > 0.7)


def _largest_cloud(echoes: Flags) -> Flags:
    """The largest group of echoes that lie near one another."""
    reach = max(echoes.shape) // 25 + 1
    _, groups = cv2.connectedComponents(cv2.dilate(echoes.view(np.uint8), np.ones((reach, reach))))
    sizes = np.bincount(groups[echoes], minlength=1)
    cloud: Flags = echoes & (groups == sizes.argmax())
    return cloud
