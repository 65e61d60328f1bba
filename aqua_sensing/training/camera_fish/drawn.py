"""Draws fish of shapes and patterns that the clips lack, to be pasted like the real ones."""

from __future__ import annotations

import cv2
import numpy as np

from aqua_sensing.core.arrays import Floats
from aqua_sensing.training.camera_fish.cutouts import CUTOUT_SIZE, MARGIN, Cutout, fitted

LENGTH_PX = 100.0


def drawn_fish(random: np.random.Generator) -> Cutout:
    between = random.uniform
    # Along from the snout at 0 to the tail's tips at 1, and down from the back at -1.
    rows, columns = (np.linspace(-MARGIN, MARGIN, side) for side in CUTOUT_SIZE)
    along, down = np.meshgrid((columns + 1) / 2, rows)
    root, depth, flat = between(0.74, 0.87), between(0.72, 0.98), between(0.28, 0.62)
    down = down - between(-0.5, 0.5) * (along - 0.45) ** 2
    stalk, trunk = between(0.13, 0.28), np.clip(along / root, 0, 1)
    swell = np.abs(np.sin(np.pi * trunk ** between(0.65, 1))) ** between(0.55, 1)
    half = np.maximum(depth * swell, stalk * (trunk > 0.5)) + 1e-6
    body = (np.abs(down) < half) & (along > 0) & (along < root)

    spread, tail = between(0.45, 0.95), (along - root) / (1 - root)
    fins = (tail >= 0) & (np.abs(down) < stalk + (spread - stalk) * tail)
    fins &= tail < 1 - between(0, 0.7) * (1 - np.abs(down) / spread)
    for side in (-1, 1):
        start, end = between(0.25, 0.55), between(0.8, 0.95)
        rise = np.interp(trunk, (start, between(start, end), end), (0, between(1, 1.8), 0))
        fins |= (
            (side * down > 0)
            & (side * down < np.minimum(half + (1 - depth) * rise, 1))
            & (rise > 0)
        )

    across = np.clip(down / half, -1, 1)
    shade = between(-0.06, 0.1) * across + between(0, 0.08) * np.sqrt(1 - across**2)
    shade += _pattern(along, across, random) + 0.02 * fitted(random.normal(size=(4, 6)))
    eye = np.hypot(along - between(0.07, 0.12), (down + 0.12) * flat / 2) < between(0, 0.028)
    shade = np.where(body, shade, between(-0.08, 0.03)) - 0.15 * eye + random.normal(-0.03, 0.07)
    colour = shade[..., None] * between(0.8, 1.2, 3) + random.normal(0, 0.025, 3)
    layers = np.dstack([colour, np.maximum(body, between(0.5, 1) * fins)]).astype(np.float32)
    # Some swim towards the camera.
    sides = LENGTH_PX * np.array([min(between(0.3, 2), 1), flat])
    return Cutout(np.asarray(cv2.GaussianBlur(layers, (0, 0), between(0.6, 2))), sides)


def _pattern(along: Floats, across: Floats, random: np.random.Generator) -> Floats:
    """Bars, stripes, mottling, a spot, or nothing."""
    between = random.uniform
    kinds = (
        np.tanh(2 * np.sin(between(15, 60) * along + between(0, 6))),
        np.sin(between(4, 14) * across),
        np.tanh(2 * fitted(random.normal(size=random.integers(6, 30) * np.array([1, 2])))),
        -2.0 * (np.hypot(along - between(0.2, 0.75), (across + 0.2) / 6) < 0.04),
        0 * along,
    )
    return between(0.01, 0.1) * kinds[random.choice(5, p=(0.15, 0.1, 0.25, 0.1, 0.4))]
