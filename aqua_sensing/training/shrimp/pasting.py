"""Lays real animals on any floor, alone and in heaps, and makes the water between them murky."""

from __future__ import annotations

import cv2
import numpy as np
from numpy.random import Generator

from aqua_sensing.core.arrays import Floats, Pixels
from aqua_sensing.simulation.shrimp.floor import clouds
from aqua_sensing.simulation.shrimp.painting import draw_lines
from aqua_sensing.training.shrimp.photographs import Outlined, filled

MOST_HIDDEN = 0.3


def placing(source: Pixels, scales: Floats, angle: float, centre: Floats) -> Floats:
    """The affine map that stretches and turns a picture, and puts its middle at `centre`."""
    cos, sin = np.cos(angle), np.sin(angle)
    linear = np.array([[cos, -sin], [sin, cos]]) * scales
    return np.column_stack([linear, centre - linear @ source.shape[1::-1] / 2])


def warped(picture: Pixels, move: Floats, onto: Pixels, border: int) -> Pixels:
    """`move` works on outlines, whose pixel centres lie half a pixel from OpenCV's."""
    if abs(np.linalg.det(move[:, :2])) < 0.5**2:
        picture, move = cv2.resize(picture, None, fx=0.5, fy=0.5), move * (2, 2, 1)
    move = np.column_stack([move[:, :2], move @ (0.5, 0.5, 1) - 0.5])
    return cv2.warpAffine(picture, move, onto.shape[1::-1], onto, borderMode=border)


def paste_animals(
    floor: Pixels, outlines: list[Floats], animals: list[Outlined], length: float, random: Generator
) -> None:
    """Adds to `floor` and to `outlines` those that would not hide another."""
    between, size = random.uniform, np.array(floor.shape[1::-1])
    masks = [filled(outline / 4, size[::-1] // 4) for outline in outlines]
    heaped, in_rows, limbs = random.random(3) < (0.4, 0.2, 0.7)
    opacity, likeness = min(between(0.55, 1.4), 1), max(between(-0.5, 0.9), 0)
    tone = np.multiply(cv2.mean(floor)[:3], random.choice([0.4, 0.6, 0.75, 1.3, 1.6]))
    slimming, angle = min(between(0.45, 1.4), 1), between(0, 7)
    centre = between(0.25, 0.75, 2) * size
    for animal in animals:
        near = np.clip(centre + random.normal(0, 0.35 * length, 2), 0, size)
        centre = near if heaped or in_rows else between(-0.03, 1.03, 2) * size
        angle = angle + random.normal(0, 0.15) if in_rows else between(0, 7)
        scales = random.choice([-1, 1], 2) * (1, slimming) * between(0.8, 1.2) * length
        move = placing(animal.picture, scales / animal.picture.shape[1], angle, centre)
        outline = cv2.transform(animal.outlines, move)[0]
        own = filled(outline / 4, size[::-1] // 4)
        left = [cv2.subtract(mask, own) for mask in masks]
        if any(
            cv2.countNonZero(after) < (1 - MOST_HIDDEN) * cv2.countNonZero(before)
            for after, before in zip(left, masks, strict=True)
        ):
            continue
        masks = [*left, own]
        outlines.append(outline)
        usual = np.array(cv2.mean(animal.picture, animal.picture[..., 3] // 128)[:3]) + 5
        gains = (tone / usual) ** likeness * between(0.85, 1.15)
        if limbs:
            _limbs(floor, outline, length, usual * gains, random)
        _blend(floor, animal.picture, move, outline, np.append(gains, opacity))


def paste_decoy(floor: Pixels, source: Pixels, length: float, random: Generator) -> None:
    """A ragged piece of something else, so that being pasted does not make a shrimp."""
    lumps = np.pad(random.random(random.integers(2, 5, 2)), 1).astype(np.float32)
    shape = cv2.resize(lumps, (64, 64), interpolation=cv2.INTER_CUBIC)
    opacity = np.clip((shape - 0.4) * 3000, 0, 255).astype(np.uint8)
    top, left = random.integers(np.subtract(source.shape[:2], 64))
    piece = np.dstack([source[top:, left:][:64, :64], opacity])
    centre = random.random(2) * floor.shape[1::-1]
    move = placing(piece, random.uniform(0.4, 1.2, 2) * length / 64, random.uniform(0, 7), centre)
    corners = cv2.transform(np.array([[(0.0, 0), (64, 0), (64, 64), (0, 64)]]), move)[0]
    _blend(floor, piece, move, corners, np.append(random.uniform(0.7, 1.3, 3), 1))


def _blend(floor: Pixels, layers: Pixels, move: Floats, outline: Floats, gains: Floats) -> None:
    left, top = np.maximum(outline.min(axis=0) - 2, 0).astype(int)
    right, bottom = np.maximum(outline.max(axis=0) + 3, 0).astype(int)
    window = floor[top:bottom, left:right]
    if window.size:
        move = move - [(0, 0, left), (0, 0, top)]
        blank = np.zeros((*window.shape[:2], 4), np.uint8)
        laid = warped(cv2.transform(layers, np.diag(gains)), move, blank, cv2.BORDER_CONSTANT)
        share = laid[..., 3] / np.float32(255)
        window[:] = cv2.blendLinear(
            cv2.cvtColor(laid, cv2.COLOR_BGRA2BGR), window, share, 1 - share
        )


def _limbs(floor: Pixels, outline: Floats, length: float, tone: Floats, random: Generator) -> None:
    """Outlines leave out legs, antennae and claws, so they are drawn back on."""
    points = outline @ (1, 1j)
    end = points[np.abs(points - points.mean()).argmax()]
    for roots, reach, width in (
        (random.choice(points, 8), 0.15, 0.008),
        (np.full(2, end), random.uniform(0.3, 1.2), random.uniform(0.004, 0.03)),
    ):
        bends = random.normal(0, 0.3, (len(roots), 5)).cumsum(axis=1)
        angles = np.angle(roots - points.mean()) + random.normal(0, 0.6, len(roots))
        steps = np.exp(1j * (angles[:, None] + bends)) * reach * length / 5
        lines = roots[:, None] + np.insert(steps, 0, 0, axis=1).cumsum(axis=1)
        behind = np.array(cv2.mean(floor[::16, ::16])[:3])
        colour = behind + (tone - behind) * min(width * length, 1)
        draw_lines(floor, lines, colour.tolist(), width * length)


def under_water(picture: Pixels, random: Generator) -> Pixels:
    """Tinted, hazy and blurred, with shadows, and at times the sun's net of light."""
    between, size = random.uniform, picture.shape[:2]
    light = 1 + between(0, 0.2) * clouds(size, between(30, 150), random)
    if random.random() < 0.3:
        ripples = np.abs(clouds(size, between(10, 50), random))
        light += between(0, 0.4) * np.maximum(1 - between(2, 6) * ripples, 0)
    if random.random() < 0.25:
        light *= 1 - between(0, 0.4) * np.clip(8 * clouds(size, between(80, 250), random), 0, 1)
    water, haze = between((0.4, 0.8, 0.5), 1.1), between(0, 0.6)
    veil = np.column_stack([np.diag(water * (1 - haze)), water * haze * between(60, 160)])
    seen = cv2.GaussianBlur(cv2.transform(picture, veil), (0, 0), between(0.3, 1.3))
    return cv2.multiply(seen, cv2.merge([light] * 3), dtype=cv2.CV_8U)
