"""Draws animals onto the tray."""

from __future__ import annotations

from collections.abc import Sequence

import cv2
import numpy as np

from aqua_sensing.core.arrays import Floats, Pixels
from aqua_sensing.simulation.shrimp.animal import Animal, Points
from aqua_sensing.simulation.shrimp.body import SPRITE_SIDES
from aqua_sensing.simulation.shrimp.look import TrayLook

# The bend is worked out on a grid this many pixels apart, and interpolated.
GRID_PX = 4
SUBPIXEL_BITS = 4
_SIDES = np.array([1, -1])[:, None, None]


def paint(floor: Floats, animals: Sequence[Animal], look: TrayLook) -> tuple[Floats, Pixels]:
    """The picture, and how far animals cover each pixel, from 0 to 255."""
    cover = np.zeros(floor.shape, np.uint8)
    for animal in animals:
        width = look.limb_width * animal.length_px
        level = 255 * look.limb_opacity * min(width, 1)
        for limbs in _limbs(animal, look):
            draw_lines(cover, animal.to_picture(limbs), level, width)
    picture, drawn = floor.copy(), cover > 0
    picture[drawn] += (look.body - picture[drawn]) * (cover[drawn] / np.float32(255))
    for animal in animals:
        _paint_body(picture, cover, animal, look.shadow)
    return picture, cover


def draw_lines(picture: Pixels, lines: Points, level: float, width_px: float) -> None:
    points = np.stack([lines.real - 0.5, lines.imag - 0.5], axis=-1) * (1 << SUBPIXEL_BITS)
    each = list(points.reshape(-1, *points.shape[-2:]).astype(np.int32))
    cv2.polylines(picture, each, False, level, max(int(width_px), 1), cv2.LINE_AA, SUBPIXEL_BITS)


def _limbs(animal: Animal, look: TrayLook) -> list[Points]:
    """Lines in the body's coordinates, each kind as sides x limbs x points."""
    own, neck = animal.number * 2.4, 0.47 - look.rostrum
    kinds = []

    def limb(root: Points, length: float, angles: Floats) -> None:
        steps = np.exp(1j * angles * _SIDES) * length / angles.shape[-1]
        start = root.real + 1j * root.imag * _SIDES
        kinds.append(start + np.cumsum(np.insert(steps, 0, 0, axis=-1), axis=-1))

    flank, sway = 0.3j * animal.body.width, np.sin(animal.stride / 4 + own + _SIDES)
    if look.legs:
        order = np.arange(5)[:, None]
        swing = 0.3 * np.sin(animal.stride + 2 * order + _SIDES)
        limb(0.3 - 0.06 * order + flank, look.legs, 0.9 + 0.25 * order + swing + np.array([0, 0.4]))
    if look.antennae:
        curl = np.linspace(0, (1.3 + np.sin(own)) * look.antennae, 10)
        limb(np.array(neck + flank / 2), look.antennae, 0.4 + 0.2 * sway + curl)
        if look.legs:
            limb(np.array(neck + 0j), 0.18, 0.3 + 0.1 * sway + np.array([0, 0.1]))
    if look.claws:
        limb(np.array(0.3 + flank), look.claws, 0.3 * sway + np.array([1.0, 0.3, -0.4]))
    return kinds


def _paint_body(picture: Floats, cover: Pixels, animal: Animal, shadow: float) -> None:
    outline = animal.to_picture(animal.body.outline[::4, ::4])
    margin = 4 + 0.07 * animal.length_px
    left, top = (max(int(axis.min() - margin), 0) for axis in (outline.real, outline.imag))
    window = np.s_[
        top : max(int(outline.imag.max() + margin), 0),
        left : max(int(outline.real.max() + margin), 0),
    ]
    rows, columns = picture[window].shape
    if not (rows and columns):
        return
    # One more cell on every side, since resizing does not extrapolate.
    x, y = ((np.arange(-1, side // GRID_PX + 2) + 0.5) * GRID_PX for side in (columns, rows))
    on_body = animal.to_body(left + x + 1j * (top + y[:, None]))
    sprite = animal.body.sprite
    places = np.dstack([on_body.real, on_body.imag]) / SPRITE_SIDES + 0.5
    coarse = (places * sprite.shape[1::-1] - 0.5).astype(np.float32)
    fine = cv2.resize(coarse, None, fx=GRID_PX, fy=GRID_PX)[GRID_PX:, GRID_PX:][:rows, :columns]
    tone, alpha = cv2.split(cv2.remap(sprite, fine, np.empty(0), cv2.INTER_LINEAR))
    if shadow:
        shift = max(round(0.03 * animal.length_px), 1)
        cast = cv2.blur(alpha, (2 * shift + 1,) * 2)
        picture[window][shift:, shift:] *= 1 - shadow * cast[:-shift, :-shift]
    picture[window] = picture[window] * (1 - alpha) + tone
    cover[window] = np.maximum(cover[window], cv2.convertScaleAbs(alpha, alpha=255))
