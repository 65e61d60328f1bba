"""Single animals to paste: cut out of photographs, and reshaped as they look from above."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from aqua_sensing.core.arrays import Floats, Pixels
from aqua_sensing.simulation.shrimp.body import SPRITE_SIDES, Body
from aqua_sensing.simulation.shrimp.look import natural_look
from aqua_sensing.training.shrimp.photographs import Outlined, filled

CUTOUT_PX = 128


def cutouts(photograph: Outlined) -> Iterator[Outlined]:
    """Of the animals that are whole and hardly touch another."""
    picture = photograph.picture
    masks = [filled(outline, picture.shape) for outline in photograph.outlines]
    for outline, own in zip(photograph.outlines, masks, strict=True):
        centre, (length, width), degrees = cv2.minAreaRect(outline.astype(np.float32))
        if width > length:
            length, width, degrees = width, length, degrees + 90
        rim = cv2.dilate(own, np.ones((5, 5), np.uint8)) - own
        touched = sum(cv2.countNonZero(rim & other) for other in masks)
        whole = outline.min() > 2 and (outline + 2 < picture.shape[1::-1]).all()
        if not whole or length < CUTOUT_PX / 2 or touched > 0.15 * cv2.countNonZero(rim):
            continue
        zoom = 0.94 * CUTOUT_PX / length
        size = (CUTOUT_PX, round(zoom * width) + 8)
        move: Floats = np.asarray(cv2.getRotationMatrix2D(centre, degrees, zoom))
        move[:, 2] += np.divide(size, 2) - centre
        layers = cv2.GaussianBlur(np.dstack([picture, own]), (0, 0), 0.4 / zoom)
        moved = np.asarray(cv2.transform(outline[None], move), float)
        yield Outlined(cv2.warpAffine(layers, move, size), moved)


def from_above(cutout: Outlined, random: Generator) -> Outlined:
    """The photographs show dead animals on their sides. This wraps the shell of one, mirrored
    about the back, around a simulated body that stands on its legs."""
    between = random.uniform
    look = replace(
        natural_look(random),
        body=0.5,
        gut=between(0.05, 0.5),
        opacity=1.0,
        width=between(0.13, 0.24),
        rostrum=between(0.02, 0.11),
        fan_width=between(0.6, 1.4),
        fade=max(between(-0.5, 0.6), 0),
        stomach=between(0, 2.5),
        eye_tone=0.1,
    )
    body = Body(look, CUTOUT_PX / SPRITE_SIDES[0], random.random(), False, random)
    tone, alpha = cv2.split(body.sprite)
    shell, rows = cutout.picture[..., 3] / 255 + 1e-6, np.arange(len(cutout.picture))
    x, y = np.meshgrid(
        np.arange(CUTOUT_PX, dtype=float), np.arange(len(alpha)) - len(alpha) / 2 + 0.5
    )
    across = np.minimum(np.abs(y) / ((alpha > 0.1).sum(axis=0) + 1), 0.5) - 0.25
    sources = rows @ shell / shell.sum(axis=0) + across * shell.sum(axis=0) * between(-1.5, 1.5)
    colours = _remapped(cutout.picture, 0.9 * x + 0.05 * CUTOUT_PX, sources)[..., :3]
    layers = np.dstack([colours * (2 * tone / (alpha + 1e-3))[..., None], 255 * alpha])

    swing = random.normal(0, 0.25) * np.maximum(0.6 * CUTOUT_PX - x[0], 0) ** 2 / CUTOUT_PX
    bent = _remapped(cv2.convertScaleAbs(layers), x, y + len(alpha) / 2 - 0.5 - swing)
    edge = np.append(body.outline[0], body.outline[-1, ::-1]) * CUTOUT_PX / SPRITE_SIDES[0]
    edge += complex(CUTOUT_PX, len(alpha)) / 2
    outline = np.column_stack([edge.real, edge.imag + np.interp(edge.real, x[0], swing)])
    return Outlined(bent, outline[None])


def _remapped(picture: Pixels, x: Floats, y: Floats) -> Pixels:
    return cv2.remap(picture, x.astype(np.float32), y.astype(np.float32), cv2.INTER_LINEAR)
