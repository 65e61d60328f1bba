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
        _UpwardSearch.by_cropping,
        _UpwardSearch.by_echoes,
    ]
    for sign in signs:
        up = sign(upright)
        plain = up and up.found_by == "outline" and upright.merit(up) > 0.5 * up.far_px
        down = None if plain else sign(turned)
        if down and (up is None or turned.merit(down) > upright.merit(up) * _FAVOUR_UPWARDS):
            return turned.completed(down).turned_over(len(evidence.mean)).scaled(1 / evidence.zoom)
        if up:
            return upright.completed(up).scaled(1 / evidence.zoom)
    if (evidence.mean > 2).mean() > 0.85:
        raise NoFan(f"no fan is found: the picture is filled to its corners. {_POLAR}")
    if fov_rad is None:
        raise NoFan(
            f"no fan's outline is found. If it is faint, give --fov-deg, or {_STATE_IT}. {_POLAR}"
        )
    raise NoFan(f"no fan is found that opens up or down the picture; {_STATE_IT}. {_POLAR}")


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
            for sides in filter(self._holds_most, found):
                fan = with_far_arc(sides, edges, contrast.shape, self._fov_rad)
                if fan and self._is_large(fan) and self._is_convincing(fan, sides):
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
        reach_px = self._out_to_the_echoes(self._labelled, self._echoes).far_px
        return replace(self._labelled, far_px=max(self._labelled.far_px, reach_px))

    def by_sides(self) -> Fan | None:
        """With no arc, sides of another opening may be just the bright middle of a fan."""
        for sides in self._sides:
            fan = self._out_to_the_echoes(replace(sides.fan, found_by="sides"), self._echoes)
            stated = abs((self._fov_rad or 0) - 2 * fan.half_angle_rad) < SAME_OPENING_RAD
            clear = sides.seen_px > (0.2 if stated else 0.3) * fan.far_px
            agreed = stated or self._fov_rad is None
            if clear and agreed and self._is_large(fan) and self._holds_all(fan, 0.9):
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
        return fan if (few or reached) and self._holds_all(fan, 0.97) else None

    def by_echoes(self) -> Fan | None:
        """The tightest wedge of the stated opening around the echoes."""
        cloud = _largest_cloud(self._echoes)
        (rows,) = np.nonzero(cloud.any(axis=1))
        if self._fov_rad is None or len(rows) < 20:
            return None
        left = cloud[rows].argmax(axis=1) - 0.5
        right = self._width - cloud[rows, ::-1].argmax(axis=1) - 0.5
        axis = float(np.median((left + right)[rows > np.percentile(rows, 70)])) / 2
        reach = np.maximum(axis - left, right - axis)
        apex_v = float(np.percentile(rows + reach / math.tan(self._fov_rad / 2), 98))
        fan = self._out_to_the_echoes(
            Fan(axis, apex_v, self._fov_rad / 2, found_by="echoes"), cloud
        )
        half_width = fan.far_px * math.sin(fan.half_angle_rad)
        within = half_width < min(axis, self._width - axis) + 0.1 * self._width
        # Any cloud fits in a wedge that is large enough. A sonar's echoes reach towards its apex.
        tapers = apex_v - rows[-1] < 0.4 * fan.far_px
        fits = within and tapers and self._is_large(fan) and self._is_blank_beside(fan)
        return fan if fits else None

    def merit(self, fan: Fan) -> float:
        """A cloud of echoes fits a wedge either way up, and the tighter one is the likelier."""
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

    def _holds_most(self, sides: Sides) -> bool:
        between = sides.fan.covers(*self._grid())[self._echoes[::2, ::2]]
        return between.size == 0 or between.mean() > 0.5

    def _holds_all(self, fan: Fan, share: float) -> bool:
        inside = fan.covers(*self._grid())[self._echoes[::2, ::2]]
        return inside.size > 0 and inside.mean() > share and self._is_blank_beside(fan)

    def _is_blank_beside(self, fan: Fan) -> bool:
        """Even the dark parts of a photograph or of a polar picture have some grain."""
        beside = fan.polar(*self._grid())[1] > fan.half_angle_rad
        grain = cv2.morphologyEx(self._evidence.mean, cv2.MORPH_GRADIENT, np.ones((5, 5)))
        return beside.mean() > 0.05 and (grain[::2, ::2][beside] > 0.9).mean() < 0.35

    def _out_to_the_echoes(self, fan: Fan, echoes: Flags) -> Fan:
        v, u = np.nonzero(echoes)
        distance, angle = fan.polar(u * 1.0, v * 1.0)
        far_px = float(distance[angle <= fan.half_angle_rad].max(initial=1.0)) + 0.5
        return replace(fan, far_px=far_px)

    def completed(self, fan: Fan) -> Fan:
        """With its near edge, and with a far edge that the echoes did not reach."""
        if fan.found_by in ("sides", "echoes"):
            to_top_px = fan.apex_v + 0.5
            share_of_width = 2 * to_top_px * math.sin(fan.half_angle_rad) / self._width
            above = self._evidence.most[: max(int(to_top_px - fan.far_px) - 20, 1)]
            # Exports leave little margin, so a wide blank band above the echoes is empty water.
            short = fan.far_px < 0.88 * to_top_px and share_of_width < 1 and above.max() < 30
            cropped = abs(share_of_width - 1) < 0.02 and fan.half_angle_rad < math.pi / 4
            if short or cropped:
                fan = replace(fan, far_px=to_top_px)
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


def _largest_cloud(echoes: Flags) -> Flags:
    """The largest group of echoes that lie near one another, rid of thin lettering."""
    solid = cv2.morphologyEx(echoes.view(np.uint8), cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))
    reach = max(echoes.shape) // 25 + 1
    _, groups = cv2.connectedComponents(cv2.dilate(solid, np.ones((reach, reach), np.uint8)))
    sizes = np.bincount(groups[solid > 0], minlength=1)
    cloud: Flags = (solid > 0) & (groups == sizes.argmax())
    return cloud
