"""Cuts an animal out of its picture, and straightens it along its line of symmetry."""

from __future__ import annotations

import itertools
import math
from dataclasses import dataclass

import cv2
import numpy as np

from aqua_sensing.core.arrays import Floats, Pixels
from aqua_sensing.shrimp.types import Box

# A box is resampled to this many pixels (units) in length, and cut into half as many sections.
LENGTH = 128
SECTIONS = LENGTH // 2
MARGIN, BEYOND, SPINE = 14, 7, 3
# A body may be this many times as wide as its box suggests.
WIDEST = 1.5
ALONG = (np.arange(SECTIONS) + 0.5) / SECTIONS * 2 - 1
# Shares of a box's length: the width from which the animal is too curled to be straightened, and
# the part of any box's width that its midline does not reach, as measured on real outlines.
CURLED, FLESH = 1 / 3, 0.11
# A body that is less symmetric than this lies on its side, and its midline is found too straight.
FROM_ABOVE = 0.5
_FITTED = slice(5, -5, 2)
_CUBIC = np.vander(ALONG, 4)
# Candidate midlines: shifted, turned and bowed, in units.
_SHAPES = np.array(
    list(itertools.product(range(-3, 4), np.arange(-5, 5.1, 1.25), np.arange(-11, 11.1, 1.375)))
)
_MIDLINES = _SHAPES @ np.array([np.ones(SECTIONS), ALONG, ALONG**2 - 0.5])[:, _FITTED]
_HALF_STEPS = np.rint(2 * _MIDLINES).astype(np.intp)


@dataclass(frozen=True, eq=False)
class Straight:
    grey: Floats
    """Sections x units across, with the midline in the middle."""
    spine: Floats
    """The few units around the midline, for `BEYOND` more sections at each end."""
    half_width: float
    """Roughly, in units: the box's, less the bend."""
    length_px: float
    """Along the midline, between the ends of the box."""


def is_curled(box: Box) -> bool:
    return box[3] > CURLED * box[2]


def length_in_box(box: Box) -> float:
    """A shrimp bends mostly at one joint, so its midline is taken as a V that fills the box."""
    return math.hypot(box[2], 2 * max(box[3] - FLESH * box[2], 0))


def straighten(picture: Pixels, box: Box) -> Straight:
    half_width = min(box[3] / box[2], 0.5) * LENGTH / 2
    crop = _crop(picture, box, round(half_width) + MARGIN)
    midline, symmetry = _midline(crop[BEYOND:-BEYOND])
    half_width = max(half_width - 0.15 * float(np.ptp(midline)), 0.7 * half_width, 4.0)
    reach = round(WIDEST * half_width) + MARGIN // 2
    longer = np.pad(midline, BEYOND, "reflect", reflect_type="odd")
    across = (crop.shape[1] // 2 + longer[:, None] + np.arange(-reach, reach + 1)).astype("f4")
    along = np.indices(across.shape, np.float32)[0]
    remapped = cv2.remap(crop, across, along, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    grey = np.asarray(remapped, np.float32)
    spine = grey[:, reach - SPINE : reach + SPINE + 1]
    stretch = np.hypot(1, np.diff(midline) * SECTIONS / LENGTH).mean()
    length_px = box[2] * float(stretch) if symmetry >= FROM_ABOVE else length_in_box(box)
    return Straight(grey[BEYOND:-BEYOND], spine, float(half_width), length_px)


def _crop(picture: Pixels, box: Box, reach: int) -> Floats:
    u, v, length, _, angle = box
    down = complex(np.cos(angle), np.sin(angle)) * length / LENGTH
    right, rows = 1j * down, LENGTH + 4 * BEYOND
    corner = complex(u - 0.5, v - 0.5) - right * reach - down * (rows - 1) / 2
    to_picture = np.array(
        [[right.real, down.real, corner.real], [right.imag, down.imag, corner.imag]]
    )
    flags, size = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, (2 * reach + 1, rows)
    crop = cv2.warpAffine(picture, to_picture, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)
    grey = cv2.cvtColor(crop, cv2.COLOR_BGR2GRAY) if crop.ndim == 3 else crop
    half = cv2.resize(grey.astype(np.float32), (size[0], rows // 2), interpolation=cv2.INTER_AREA)
    return np.asarray(half, np.float32)


def _midline(crop: Floats) -> tuple[Floats, float]:
    """Each section's offset from the box's axis, and the body's symmetry from 0 to 1.

    Mirrored edges have opposite slopes, so convolving a section's slopes with themselves finds
    its middle, be it pale or dark.
    """
    slopes = np.gradient(cv2.GaussianBlur(crop, (5, 3), 0.9)[_FITTED], axis=1)
    count = crop.shape[1]
    energy = (slopes**2).sum(axis=1, keepdims=True)
    symmetry = -np.fft.irfft(np.fft.rfft(slopes, 2 * count) ** 2) / (
        energy + 0.3 * energy.mean() + 1e-6
    )
    rows = np.arange(len(symmetry))
    best = _HALF_STEPS[
        symmetry.take(rows * 2 * count + count - 1 + _HALF_STEPS).sum(axis=1).argmax()
    ]
    near = best[:, None] + np.arange(-4, 5)
    scores = symmetry[rows[:, None], count - 1 + near]
    places, weights = near[rows, scores.argmax(axis=1)] / 2, np.maximum(scores.max(axis=1), 0.02)
    terms = _CUBIC[_FITTED] * weights[:, None]
    midline: Floats = _CUBIC @ np.linalg.solve(terms.T @ terms, terms.T @ (places * weights))
    return midline, float(weights.mean())
