"""Gut fullness by two methods: Otsu's threshold in the inner box, and the box's brightness."""

from __future__ import annotations

from collections.abc import Sequence
from statistics import median, mode

import cv2
import numpy as np

from aqua_sensing.core.arrays import Floats
from aqua_sensing.shrimp.closeup import Closeup
from aqua_sensing.shrimp.settings import ShrimpSettings
from aqua_sensing.shrimp.types import Gut, GutReading

SCALE = np.array([0, 0.05, 0.125, 0.25, 0.375, 0.5, 0.625, 0.875, 1])
# To be food, a line must stand out by this share of the shell's contrast with the tray: more on
# the side where a rounded back makes a line of its own.
LEAST_CONTRAST = np.array([0.25, 0.12])
# And by this many times the noise, and this share of what food usually does under this camera.
LEAST_TO_NOISE, LEAST_OF_USUAL = 3.0, 0.4
# Where food stands out from the tray by this much, the water is clear, however faint the shells.
CLEAR_WATER_CONTRAST = 0.35
# Food this strong proves that the shell can be seen through.
CERTAIN_FOOD = 0.5
# A shell is opaque if it is darker than this beside the tray (as a log), or if it differs by this
# share from every shell that a gut is seen through.
DARKEST_SHELL, TONE_TOLERANCE, LEAST_TOLERANCE = -0.2, 0.45, 0.1
REMEMBERED_ANIMALS = 100
STRENGTHS, SHELL, CONTRAST, POOR = slice(0, 2), 2, 3, 4


class GutJudge:
    """Learns from one camera's recent animals whether food shows pale or dark, and how strongly."""

    def __init__(self, settings: ShrimpSettings) -> None:
        self._settings = settings
        self._animals: dict[int, Floats] = {}

    def judge(self, animal: int, closeups: Sequence[Closeup]) -> GutReading:
        traits = ((*v.strengths, v.shell, v.contrast, v.faint or bool(v.doubt)) for v in closeups)
        own = self._animals[animal] = np.array(list(map(median, zip(*traits, strict=True))))
        if len(self._animals) > REMEMBERED_ANIMALS:
            del self._animals[next(iter(self._animals))]
        known = np.array(list(self._animals.values()))
        side = int(np.maximum(known[:, STRENGTHS] - LEAST_CONTRAST, 0).sum(axis=0).argmax())
        usual, vivid = (
            _robust_maximum(known[:, side]),
            _robust_maximum(known[:, side] * known[:, CONTRAST]) > CLEAR_WATER_CONTRAST,
        )

        # Whether a view counts must not depend on its own gut, or only full ones would.
        clear = [view for view in closeups if not view.doubt and (vivid or not view.faint)]
        if 2 * len(clear) < len(closeups) or (known[:, POOR].mean() > 2 / 3 and not vivid):
            return GutReading(doubt=mode(view.doubt or "murky" for view in closeups))
        least = max(LEAST_CONTRAST[side], LEAST_OF_USUAL * usual)
        plain = max(least, CERTAIN_FOOD)
        if own[side] < plain and _is_opaque(own[SHELL], known[known[:, side] >= plain, SHELL]):
            return GutReading(doubt="opaque")
        food = own[side] if own[side] >= least else max(usual, 2 * least)
        boxes = [(view.inner[side], max(least, LEAST_TO_NOISE * view.noise)) for view in clear]
        by_otsu = median(_by_otsu(*box) for box in boxes)
        by_ratio = median(_by_ratio(*box, food) for box in boxes)
        chosen = by_otsu if self._settings.gut_method == "otsu" else by_ratio
        fullness = float(SCALE[np.abs(SCALE - chosen).argmin()])
        state = Gut.FULL if fullness >= self._settings.full_from else Gut.EMPTY
        ratio = median(view.brightness_ratio for view in clear)
        return GutReading(state, "", fullness, by_otsu, by_ratio, ratio)


def _robust_maximum(values: Floats) -> float:
    """The highest, less a tenth for outliers."""
    return float(np.sort(values)[-1 - len(values) // 10])


def _is_opaque(shell: float, seen_through: Floats) -> bool:
    if not len(seen_through):
        return shell < DARKEST_SHELL
    leeway = np.maximum(TONE_TOLERANCE * np.abs(seen_through + shell) / 2, LEAST_TOLERANCE)
    return not (np.abs(seen_through - shell) < leeway).any()


def _by_otsu(inner: Floats, least: float) -> float:
    """The share of the box that is food. Otsu splits any patch, so its split counts only where
    one side is food and the other is not."""
    top = max(float(inner.max()), least)
    levels = (np.maximum(inner, 0) * (255 / top)).astype(np.uint8)
    split = cv2.threshold(levels, 0, 255, cv2.THRESH_OTSU)[0] * top / 255
    rest = inner[inner <= split]
    all_food = not rest.size or rest.mean() >= least
    return float((inner > (least if all_food else max(split, least))).mean())


def _by_ratio(inner: Floats, least: float, food: float) -> float:
    """The inner box's mean brightness, from that of bare shell (0) to that of food (1)."""
    bare = inner[inner < least].tolist()
    empty = median(bare) if len(bare) > inner.size / 5 else 0.0
    return float(min(max((inner.mean() - empty) / (food - empty), 0), 1))
