"""A plain stand-in for a camera in a pond: dark fish that cross green water above a rough bed.

It exercises the camera job. No model is trained on it, and it says nothing of real accuracy.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator

import cv2
import numpy as np

from aqua_sensing.core.arrays import Floats, Pixels

# The upper half of a fish of length 1, from its snout to the fork of its tail.
_BACK = [
    *[(0.5, 0.0), (0.45, 0.06), (0.34, 0.125), (0.18, 0.17), (0.08, 0.22), (-0.12, 0.17)],
    *[(-0.2, 0.09), (-0.32, 0.04), (-0.5, 0.16), (-0.43, 0.0)],
]
_OUTLINE = np.array(_BACK + [(x, -0.85 * y) for x, y in reversed(_BACK)])
_NOISE_FIELDS = 7


def pond_pictures(
    seed: int = 0, fish: int = 3, size: tuple[int, int] = (360, 640), fps: float = 15.0
) -> Iterator[Pixels]:
    """Without end. Each fish swims to and fro in a lane of its own, so all are always in view."""
    random, (height, width) = np.random.default_rng(seed), size
    scenery = _scenery(random, height, width)
    noise = random.integers(0, 9, (_NOISE_FIELDS, height, width, 3), np.uint8)
    lanes = (0.1 + 0.6 * (np.arange(fish) + 0.5) / max(fish, 1)) * height
    lengths = random.uniform(0.08, 0.12, fish) * width
    phases, paces = random.uniform(0, 2 * np.pi, fish), random.uniform(0.2, 0.4, fish)
    for number in itertools.count():
        picture = scenery.copy()
        for lane, length, angle in zip(lanes, lengths, phases + paces * number / fps, strict=True):
            centre = np.array([width * (0.5 + 0.38 * np.sin(angle)), lane + 4 * np.sin(3 * angle)])
            _draw(picture, centre, np.array([np.sign(np.cos(angle)), -1]) * length)
        yield cv2.add(cv2.GaussianBlur(picture, (3, 3), 0), noise[number % _NOISE_FIELDS])


def _scenery(random: np.random.Generator, height: int, width: int) -> Pixels:
    def rough(columns: int) -> Pixels:
        cells = random.standard_normal((max(columns * height // width, 2), columns))
        return cv2.resize(cells, (width, height), interpolation=cv2.INTER_CUBIC)

    down = np.linspace(0, 1, height)[:, None]
    water = np.array([165, 190, 95]) * (1 - 0.35 * down[..., None])
    bed = np.array([85, 115, 85]) * (1 + 0.1 * rough(40) + 0.15 * rough(160))[..., None]
    is_bed = np.clip(20 * (down - 0.8 + 0.02 * rough(12)), 0, 1)[..., None]
    scenery: Pixels = np.clip(water + is_bed * (bed - water), 0, 255).astype(np.uint8)
    return scenery


def _draw(picture: Pixels, centre: Floats, scale: Floats) -> None:
    for outline, colour in ((_OUTLINE, (85, 92, 48)), (_OUTLINE * (0.7, 0.4), (100, 110, 62))):
        points = np.rint(16 * (centre + outline * scale)).astype(np.int32)
        cv2.fillPoly(picture, [points], colour, cv2.LINE_AA, 4)
