"""Paints a cut-out fish or a decoy into a scene, at any size, tilt and contrast."""

from __future__ import annotations

import math
from dataclasses import dataclass

import cv2
import numpy as np

from aqua_sensing.cameras.foreground import LEVELS
from aqua_sensing.core.arrays import Floats
from aqua_sensing.training.camera_fish.cutouts import MARGIN, Cutout

LENGTHS_PX = (8, 170)
DISTANT_CHANCE = 0.25
"""A distant fish is blurred, and hardly stands out from what is behind it."""
# In new water most false fish are leaves and rocks, and their stillness is what gives them away.
STILL_FISH_CHANCE, STILL_DECOY_CHANCE = 0.08, 0.7
GHOST_CHANCE = 0.07
"""A ghost shows only as motion, like a fish that has left."""
# A paste never covers more of a fish's box, and a fish with less in view loses its label.
MOST_COVERED, LEAST_SHOWN = 0.35, 0.2


@dataclass(eq=False)
class Scene:
    picture: Floats
    """BGR, in grey levels."""
    moved: Floats
    boxes: Floats
    """N x 4: left, top, right and bottom."""


def in_view(boxes: Floats, size: tuple[int, ...]) -> Floats:
    inside = boxes.clip(0, size * 2)
    return inside[_area(inside) > LEAST_SHOWN * _area(boxes)]


def spread(random: np.random.Generator, low: float, high: float, count: int = 1) -> Floats:
    """Factors, spread evenly over their logarithm."""
    return np.exp(random.uniform(math.log(low), math.log(high), count)).astype(np.float32)


def paste(
    scene: Scene, cutout: Cutout, seabed: Floats, random: np.random.Generator, *, is_fish: bool
) -> None:
    """`seabed` is a picture of the scene's size without fish, whose pattern the fish may take."""
    size, sides = scene.moved.shape[::-1], cutout.sides * spread(random, 0.85, 1.18, 2)
    half = sides / 2 * min((spread(random, *LENGTHS_PX)[0] / sides.max()) ** 0.85, 2.5)
    centre = random.random(2) * size
    angle = random.uniform(-0.4, 0.4) * (4 if random.random() < 0.2 else 1)
    turn = np.array([[math.cos(angle), -math.sin(angle)], [math.sin(angle), math.cos(angle)]])
    reach = np.linalg.norm(turn * half, axis=1)  # A fish turns like the ellipse in its box.
    box = in_view(np.concatenate([centre - reach, centre + reach])[None], size)
    if not len(box):
        return
    covered = _area(scene.boxes.clip(np.tile(box[0, :2], 2), np.tile(box[0, 2:], 2)))
    if (covered > MOST_COVERED * _area(scene.boxes)).any():
        return

    corner, end = (centre + np.outer((-1, 1), MARGIN * reach + 4)).clip(0, size).astype(int)
    place = np.s_[corner[1] : end[1], corner[0] : end[0]]
    axes = turn * half * MARGIN * (random.choice((-1, 1)), 1)
    layers = _warped(cutout.layers, axes, centre - corner, end - corner)
    if distant := random.random() < DISTANT_CHANCE:
        blur_px = 0.3 + random.uniform(0.03, 0.14) * half.min()
        layers = np.asarray(cv2.GaussianBlur(layers, (0, 0), blur_px))
    behind, opacity = scene.picture[place], layers[..., 3].clip(0, 1)
    if (weight := opacity.sum()) < 1:
        return
    water = np.tensordot(opacity, behind, 2) / weight
    fish = water + _colour(layers[..., :3], seabed[place], random)
    contrast = _grey(np.abs(behind - water))
    usual = np.vdot(contrast, opacity) / weight
    if random.random() < 0.3:  # It swims behind whatever stands out.
        opacity *= ((1.6 * usual + 8 - contrast) / 6 + 0.5).clip(0, 1)
    added = (fish - behind) * (opacity * min(random.uniform(0.6, 1.5), 1))[..., None]
    if distant:
        strength = np.abs(_grey(added)).sum() / weight
        added *= min((spread(random, 3, 12)[0] + usual) / (strength + 1e-3), 1)
    if random.random() > (STILL_FISH_CHANCE if is_fish else STILL_DECOY_CHANCE):
        change = cv2.blur(np.abs(_grey(added)), (5, 5)) / (spread(random, 1.3, 6) + 0.15 * usual)
        scene.moved[place] = np.maximum(scene.moved[place], LEVELS * np.log2(change.clip(1)))
    if random.random() > GHOST_CHANCE:
        behind += added
        scene.boxes = np.vstack([scene.boxes, box]) if is_fish else scene.boxes


def _warped(layers: Floats, axes: Floats, centre: Floats, size: Floats) -> Floats:
    """The columns of `axes` lead from the centre to the middles of the right and lower edges."""
    while len(layers) > max(3.5 * np.linalg.norm(axes[:, 1]), 1):  # Against aliasing.
        layers = np.asarray(cv2.resize(layers, None, fx=0.5, fy=0.5))
    half = np.divide(layers.shape[1::-1], 2)
    matrix = np.column_stack([axes / half, centre - 0.5 - axes / half @ (half - 0.5)])
    return np.asarray(cv2.warpAffine(layers, matrix, size.tolist()))


def _colour(own: Floats, seabed: Floats, random: np.random.Generator) -> Floats:
    """Paler, darker, greyer or patterned like the seabed."""
    grey, gain = random.uniform(0, 0.8), spread(random, 0.5, 2) * spread(random, 0.8, 1.25, 3)
    mix = 255 * gain[:, None] * (grey / 3 + (1 - grey) * np.eye(3))
    colour: Floats = np.asarray(cv2.transform(own, mix))
    if random.random() < 0.3:
        colour += random.uniform(-30, 30)
    if random.random() < 0.2:
        colour += random.uniform(0.3, 1) * (seabed - np.array(cv2.mean(seabed)[:3], np.float32))
    return colour


def _grey(picture: Floats) -> Floats:
    return np.asarray(cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY))


def _area(boxes: Floats) -> Floats:
    return np.asarray((boxes[:, 2:] - boxes[:, :2]).prod(axis=1))
