"""The tray without its animals: mesh, silt, pellets, faeces, a rim, and things left on it."""

from __future__ import annotations

import cv2
import numpy as np
from numpy.random import Generator

from aqua_sensing.core.arrays import Floats, Pixels
from aqua_sensing.simulation.shrimp.look import TrayLook
from aqua_sensing.simulation.shrimp.painting import draw_lines
from aqua_sensing.simulation.shrimp.scene import ShrimpScene


def clouds(shape: tuple[int, ...], size_px: float, random: Generator) -> Floats:
    """Smooth noise of about unit spread, with features `size_px` across."""
    cells = [int(side / max(size_px, 1)) + 2 for side in shape]
    noise = random.standard_normal(cells, np.float32)
    return np.asarray(cv2.resize(noise, shape[::-1], interpolation=cv2.INTER_CUBIC))


def make_floor(scene: ShrimpScene, look: TrayLook, length_px: float, random: Generator) -> Floats:
    shape, between = (scene.height_px, scene.width_px), random.uniform
    contrast = abs(look.body - look.floor) * look.opacity
    rough = between(0, 2) ** 2 / 2 if scene.varied else 0.7
    floor = look.floor + contrast * rough * sum(
        between(0.01, 0.08) * clouds(shape, length_px * size * between(0.6, 1.6), random)
        for size in (0.02, 0.1, 0.6)
    )
    if random.random() < 0.5:
        pitch_px = max(length_px * between(0.04, 0.5 if scene.varied else 0.12), 3)
        floor = floor + contrast * rough * between(-0.3, 0.3) * _mesh(shape, pitch_px, random)
    silt = np.clip(clouds(shape, length_px * between(0.2, 1), random) - 0.8, 0, 1)
    silt *= 1 + 0.5 * clouds(shape, length_px * 0.03, random)
    floor = floor + silt * scene.sediment * contrast * between(-0.5, 1)
    canvas = cv2.convertScaleAbs(np.maximum(floor, 0), alpha=255)
    if random.random() < 0.4:
        _rim(canvas, look, random)
    if scene.varied and random.random() < 0.35:
        _gear(canvas, length_px, random)
    _litter(canvas, scene, look, length_px, random)
    return canvas / np.float32(255)


def _mesh(shape: tuple[int, int], pitch_px: float, random: Generator) -> Floats:
    turn = np.exp(1j * random.choice([0, np.pi / 4, random.uniform(0, np.pi)]))
    reach = np.hypot(*shape) / 2
    threads = np.arange(-reach, reach, pitch_px)[:, None] + 1j * np.array([-reach, reach])
    mesh = np.zeros(shape, np.uint8)
    lines = np.array([threads, 1j * threads]) * turn + complex(*shape[::-1]) / 2
    draw_lines(mesh, lines, 255, pitch_px * random.uniform(0.03, 0.2))
    return mesh / np.float32(255)


def _rim(canvas: Pixels, look: TrayLook, random: Generator) -> None:
    height, width = canvas.shape
    if random.random() < 0.4:
        line = np.exp(1j * np.linspace(0, 2 * np.pi, 90)) * width * random.uniform(0.42, 0.56)
    else:
        corners = np.array([1 + 1j, -1 + 1j, -1 - 1j, 1 - 1j, 1 + 1j]) * random.uniform(0.44, 0.5)
        line = (corners.real * width + 1j * corners.imag * height) * np.exp(
            random.normal(0, 0.02) * 1j
        )
    level = 255 * look.floor * random.choice([0.4, 0.7, 1.4, 1.8])
    draw_lines(
        canvas, line + complex(width, height) / 2, level, width * random.uniform(0.004, 0.03)
    )


def _gear(canvas: Pixels, length_px: float, random: Generator) -> None:
    """Ropes, pipes, rulers, stones and bubbles: long or large, and not shrimp."""
    between = random.uniform
    for _ in range(random.integers(1, 6)):
        place = complex(*(random.random(2) * canvas.shape[::-1]))
        turn, level, kind = np.exp(1j * between(0, 7)), between(0, 255), random.integers(4)
        if kind == 0:
            steps = turn * np.exp(1j * np.cumsum(random.normal(0, 0.12, 30))) * length_px / 4
            draw_lines(canvas, place + np.cumsum(steps), level, length_px * between(0.01, 0.15))
        elif kind == 1:
            along = np.arange(0, between(2, 4), between(0.04, 0.15))[:, None]
            ribs = place + turn * length_px * (along + np.array([0, 1j * between(0.25, 0.9)]))
            corners = ribs[[0, 0, -1, -1], [0, 1, 1, 0]]
            cv2.fillPoly(canvas, [np.column_stack([corners.real, corners.imag]).astype(int)], level)
            draw_lines(canvas, ribs, level + between(-90, 90), 1)
        else:
            radius = length_px * between(0.04, 0.35)
            box = (
                (place.real, place.imag),
                (radius * between(2, 3.2), 2 * radius),
                between(0, 180),
            )
            cv2.ellipse(canvas, box, level, -1 if kind == 2 else 1, cv2.LINE_AA)


def _litter(
    canvas: Pixels, scene: ShrimpScene, look: TrayLook, length_px: float, random: Generator
) -> None:
    """Grains, pellets and strands of faeces, scattered and in heaps."""
    size = np.array(canvas.shape[::-1])
    amount = scene.sediment * min(canvas.size / length_px**2, 60)
    heaps = random.random((4, 2)) * size
    # How many to a square body length, their length and their width.
    for density, length, width in ((14, 0.004, 0.012), (2.5, 0.04, 0.035), (1.2, 0.2, 0.012)):
        for _ in range(3):
            count = random.poisson(amount * density * random.uniform(0, 0.7))
            heaped = heaps[random.integers(4, size=count)] + random.normal(
                0, length_px / 2, (count, 2)
            )
            places = np.where(
                random.random((count, 1)) < 0.4, heaped, random.random((count, 2)) * size
            )
            angles = random.uniform(0, 7, (count, 1)) + np.cumsum(
                random.normal(0, 0.4, (count, 5)), 1
            )
            steps = (
                np.exp(1j * angles) * random.uniform(0.5, 1.5, (count, 1)) * length * length_px / 4
            )
            lines = (places @ (1, 1j))[:, None] + np.cumsum(steps, axis=1)
            tone = random.choice([look.gut, look.body, look.floor / 2]) * random.uniform(0.8, 1.1)
            thickness = width * length_px * random.uniform(0.6, 2.2 if scene.varied else 1.3)
            level = look.floor + (tone - look.floor) * min(thickness, 1)
            draw_lines(canvas, lines, 255 * level, thickness)
