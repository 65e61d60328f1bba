"""What a camera sees besides bodies: limbs, fish, farm gear, shadows and the water."""

from __future__ import annotations

import cv2
import numpy as np
from numpy.random import Generator

from aqua_sensing.core.arrays import Floats, Pixels
from aqua_sensing.simulation.shrimp.animal import Points
from aqua_sensing.simulation.shrimp.floor import clouds
from aqua_sensing.simulation.shrimp.painting import draw_lines

_SIDES = np.array([1, -1])[:, None, None]


def _jointed(roots: Floats | complex, angles: Floats, length: float) -> Points:
    steps = np.exp(1j * angles) * length / angles.shape[-1]
    return roots + np.insert(steps, 0, 0, axis=-1).cumsum(axis=-1)


def draw_limbs(
    floor: Pixels, middle: complex, head: complex, tone: Floats, random: Generator
) -> None:
    """Legs, antennae and at times a prawn's long claws, none of which belong in its box."""
    between, body = random.uniform, 2 * (head - middle)
    legs = np.linspace(0.8, 2.1, 5)[:, None] + random.normal(0, 0.35, (2, 5, 2))
    feelers = 0.3 + random.normal(between(0, 0.3), 0.15, (2, 1, 8)).cumsum(axis=-1)
    antennules = random.normal(0.3, 0.35, (2, 2, 2))
    # Where each starts, its joints' angles, its length and width in bodies, and its shade.
    kinds: list[tuple[Floats | float, Floats, float, float, float]] = [
        (np.linspace(0.28, 0.05, 5)[:, None], legs, between(0.12, 0.38), between(0.004, 0.018), 1),
        (0.4, feelers, between(0.4, 1.4), between(0.003, 0.009), 1),
        (0.4, antennules, between(0.15, 0.45), between(0.006, 0.025), 1),
    ]
    if random.random() < 0.4:
        claws = between(0.4, 1.6, (2, 1, 1)) + random.normal(-0.4, 0.6, (2, 1, 3)).cumsum(axis=-1)
        kinds.append((0.3, claws, between(0.5, 1.4), between(0.015, 0.07), between(0.2, 1.1)))
    row, column = np.clip((middle.imag, middle.real), 0, np.subtract(floor.shape[:2], 1))
    behind = floor[int(row), int(column)].astype(float)
    for roots, angles, length, width, shade in kinds:
        colour = behind + (tone * shade - behind) * min(0.7 * width * abs(body), 1)
        lines = middle + body * _jointed(roots, angles * _SIDES, length)
        draw_lines(floor, lines, colour.tolist(), width * abs(body))


def draw_gear(floor: Pixels, length: float, random: Generator) -> None:
    """Creases, cords, ties, and ribbed pipes with their shadows, beside animals of `length`."""
    between, usual = random.uniform, np.array(cv2.mean(floor[::16, ::16])[:3])

    def anywhere() -> complex:
        return complex(*(random.random(2) * floor.shape[1::-1]))

    def colour() -> list[float]:
        return list(np.exp(between(np.log(15), np.log(230))) * between(0.7, 1.3, 3))

    def cord(start: complex, span: float, bend: float) -> Points:
        return _jointed(start, between(0, 7) + random.normal(0, bend, 12).cumsum(), span)

    for _ in range(random.integers(5)):
        crease, width = cord(anywhere(), length * between(1, 7), 0.06), between(1, 3)
        for shift in (0, width * (1 + 1j))[: random.integers(1, 3)]:
            draw_lines(floor, crease + shift, list(usual * between(0.7, 1.35)), width)
    knots = [anywhere() for _ in range(random.integers(3))]
    for _ in range(random.integers(4)):
        middle, turn = anywhere(), np.exp(1j * between(0, 7)) * length
        along = np.arange(-between(0.5, 2), between(0.5, 2), between(0.06, 0.25))[:, None]
        ribs = middle + turn * (along + 1j * between(0.25, 0.9) * np.array([-1, 1]))
        corners = ribs[[0, 0, -1, -1], [0, 1, 1, 0]]
        shadow = _polygon(
            np.zeros(floor.shape[:2], np.uint8),
            corners + between(0, 0.5) * turn * 1j ** between(0, 4),
            [between(0, 160)],
        )
        lit = 255 - cv2.blur(shadow, (int(between(3, 25)),) * 2)
        cv2.multiply(floor, cv2.merge([lit] * 3), floor, 1 / 255)
        paint = np.multiply(colour(), 0.6)
        _polygon(floor, corners, list(paint))
        draw_lines(floor, ribs, list(paint * between(0.3, 1.8)), length * between(0.01, 0.06))
        for _ in range(random.integers(3)):
            glints = ribs[:, :1] + np.diff(ribs) * (
                random.random() + np.array([0, between(0.02, 0.12)])
            )
            draw_lines(floor, glints, colour(), length * between(0.02, 0.08))
        knots.append(middle)
    for knot in knots:
        paint = colour()
        for _ in range(random.integers(1, 5)):
            span = length * np.exp(between(-0.5, 1.8))
            tie = cord(knot + length * complex(*random.normal(0, 0.3, 2)), span, between(0, 0.25))
            draw_lines(floor, tie, paint, min(span * between(0.01, 0.07), 0.15 * length))


def draw_fish(floor: Pixels, length: float, random: Generator) -> None:
    """Small fish from above, over their shadows: smooth, without legs, thinning to the tail."""
    between, along = random.uniform, np.linspace(0, 1, 16)
    half = np.sin(np.pi * along ** between(0.45, 0.7)) * between(0.06, 0.13) + 0.005
    usual, sun = np.array(cv2.mean(floor[::16, ::16])[:3]), complex(*random.normal(0, 0.2, 2))
    colour = usual * between(0.4, 0.9) * between((0.6, 0.8, 0.9), (1, 1.1, 1.6))
    for _ in range(random.integers(1, 6)):
        spine = along + 1j * random.normal(0, 0.12) * along**2
        body = np.append(spine + 1j * half, (spine - 1j * half)[::-1])
        body *= np.exp(between(-0.7, 0.1) + 1j * between(0, 7)) * length
        body += complex(*(random.random(2) * floor.shape[1::-1]))
        _polygon(floor, body + sun * length, list(usual * between(0.75, 1)))
        _polygon(floor, body, list(colour))


def _polygon(picture: Pixels, corners: Points, colour: list[float]) -> Pixels:
    points = np.column_stack([corners.real, corners.imag]).astype(np.int32)
    return cv2.fillPoly(picture, [points], colour, cv2.LINE_AA)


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
