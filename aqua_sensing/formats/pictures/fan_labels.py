"""Places a fan that opens upwards by the range labels along its sides.

DIDSON's software writes them in pairs, at even steps of range. They show where the fan is even
if the water was exported as black. The layout's proportions were measured on two real exports.
"""

from __future__ import annotations

import math
from dataclasses import replace

import cv2
import numpy as np

from aqua_sensing.core.arrays import Floats
from aqua_sensing.formats.pictures.fan import Fan

_MIN_PAIRS = 4
# In label heights: a label's width, and from its middle to the fan's side.
_LABEL_WIDTH, _LABEL_OFFSET = 1.75, 1.8
# In picture heights: the blank above the fan, and between the fan and its caption, "meters".
_TOP_MARGIN, _CAPTION_GAP = 0.021, 0.012


def labelled_fan(least: Floats, fov_rad: float | None) -> Fan | None:
    words = _words(least)
    pairs = _in_line(_pairs(words))
    if len(pairs) < _MIN_PAIRS:
        return None
    axis, half_gap, rows, width, height = pairs.T
    slope, at_top = np.polyfit(rows, half_gap, 1)
    steps = np.rint((rows - rows[0]) / max(np.diff(rows).min(), 1))
    if slope > -0.04 or steps[-1] < _MIN_PAIRS - 1:
        return None
    spacing, first_row = np.polyfit(steps, rows, 1)
    if np.abs(rows - spacing * steps - first_row).max() > 3:
        return None
    rough_apex = (at_top - _LABEL_OFFSET / _LABEL_WIDTH * np.median(width)) / -slope
    # The labels are whole multiples of their step, so the apex is where a label 0 would be.
    apex_v = float(first_row + spacing * round((rough_apex - first_row) / spacing))
    fan = Fan(float(np.median(axis)), apex_v, math.atan(-slope), found_by="labels")
    if fov_rad and abs(math.log(stretch := fan.stretch_for(min(fov_rad, 3.1)))) > 0.15:
        # Either the stated opening is wrong, or the picture and its lettering were stretched.
        lettering = float(np.median(width / height)) / _LABEL_WIDTH
        if abs(math.log(lettering / stretch)) < abs(math.log(lettering)):
            fan = fan.stretched(stretch)

    last_label_px = (apex_v - first_row) / math.cos(fan.half_angle_rad)
    u, v, wide, high = words.T
    captions = (np.abs(u - fan.apex_u) < 6) & (v > rows[-1]) & (wide > 2 * np.median(width))
    if not captions.any():
        return replace(fan, far_px=last_label_px)
    far_px = min(apex_v + 0.5 - _TOP_MARGIN * len(least), last_label_px + 1.1 * spacing)
    near_row = (v - high / 2)[captions].max() - _CAPTION_GAP * len(least)
    return replace(fan, near_px=max(apex_v - float(near_row), 1.0), far_px=far_px)


def _words(least: Floats) -> Floats:
    """The middle column and row, width and height of each lasting mark the size of a word."""
    bright = (least > max(0.4 * float(least.max()), 10)).astype(np.uint8)
    joined = cv2.morphologyEx(bright, cv2.MORPH_CLOSE, np.ones((1, 9), np.uint8))
    left, top, width, height, _ = cv2.connectedComponentsWithStats(joined)[2][1:].T
    words = np.column_stack([left + (width - 1) / 2, top + (height - 1) / 2, width, height])
    return words[(height >= 5) & (height <= 30) & (width >= height) & (width <= 8 * height)][:500]


def _pairs(words: Floats) -> Floats:
    """Like words on one row, about the commonest axis: axis, half gap, row, width and height."""
    u, v, width, height = words.T
    left, right = np.nonzero(
        (u[:, None] < u)
        & (np.abs(v[:, None] - v) <= 1.5)
        & (np.abs(width[:, None] - width) <= 3)
        & (np.abs(height[:, None] - height) <= 2)
    )
    if not _MIN_PAIRS <= len(left) <= 2000:
        return np.zeros((0, 5))
    axis, rows, width, height = ((words[left] + words[right]) / 2).T
    pairs = np.column_stack([axis, (u[right] - u[left]) / 2, rows, width, height])
    alike = (np.abs(axis[:, None] - axis) <= 1.5) & (np.abs(height[:, None] - height) <= 2)
    pairs = pairs[alike[alike.sum(axis=1).argmax()]]
    return pairs[pairs[:, 2].argsort()][:60]


def _in_line(pairs: Floats) -> Floats:
    """Without the pairs of echoes that happen to look like labels."""
    half_gap, rows = pairs[:, 1], pairs[:, 2]
    first, second = np.nonzero(rows[:, None] - rows > 10)
    if not len(first):
        return pairs[:0]
    slope = np.median((half_gap[first] - half_gap[second]) / (rows[first] - rows[second]))
    at_top = half_gap - slope * rows
    return pairs[np.abs(at_top - np.median(at_top)) <= 3]
