"""One animal's body, straight and seen from above: x runs from -0.5 at the tail to 0.5."""

from __future__ import annotations

import cv2
import numpy as np
from numpy.random import Generator

from aqua_sensing.core.arrays import Floats
from aqua_sensing.simulation.shrimp.look import OUTLINES, TrayLook

SPRITE_SIDES = (1.08, 0.5)
OUTLINE_POINTS = 49
GUT_PARTS = 8


class Body:
    def __init__(
        self, look: TrayLook, length_px: float, fullness: float, opaque: bool, random: Generator
    ) -> None:
        self.width = look.width * random.uniform(0.93, 1.07)
        self._look, self._random = look, random
        self._neck, self._waist = 0.5 - look.rostrum, -0.5 + 0.8 * look.fan
        along = np.linspace(-0.5, 0.5, OUTLINE_POINTS)
        half = np.maximum(self._trunk(along), self._ends(along))
        self.outline = along + 1j * np.outer([-1, -0.5, 0, 0.5, 1], half)
        """Points all over the body, as x + iy."""
        self.sprite = self._paint(length_px, fullness, opaque)
        """Tone times opacity, and opacity, at the camera's scale."""

    def _joints(self, x: Floats) -> Floats:
        """1 on the joints of the abdomen, 0 between them."""
        phase = (x - self._waist) / (0.1 - self._waist) * self._look.segments
        joints: Floats = np.cos(np.pi * phase) ** 8 * (x < 0.13)
        return joints

    def _trunk(self, x: Floats) -> Floats:
        shares = OUTLINES[self._look.outline]
        places = np.linspace(self._waist, self._neck, len(shares))
        half = np.interp(x, places, shares, left=0, right=0) * self.width / 2
        return half * (1 - self._look.beading * self._joints(x))

    def _ends(self, x: Floats) -> Floats:
        """The half width of the tail fan and of the rostrum."""
        look, half = self._look, np.zeros_like(x)
        if look.fan:
            places = -0.5 + look.fan * np.array([0, 0.15, 1.1])
            half += np.interp(x, places, (0.6, 1, 0.25), left=0, right=0) * look.fan_width
        if look.rostrum:
            half += np.interp(x, (self._neck - 0.03, 0.5), (0.4, 0.07), left=0, right=0)
        return half * self.width / 2

    def _paint(self, length_px: float, fullness: float, opaque: bool) -> Floats:
        look, random = self._look, self._random
        size = tuple(max(round(side * length_px), 4) for side in SPRITE_SIDES)
        fine = 2 if length_px < 100 else 1
        x, y = (
            ((np.arange(count * fine) + 0.5) / (count * fine) - 0.5).astype(np.float32) * side
            for count, side in zip(size, SPRITE_SIDES, strict=True)
        )
        y, pixel = np.abs(y)[:, None], 1 / (length_px * fine)

        def within(half: Floats) -> Floats:
            covered: Floats = np.clip(
                (half - y) / pixel + 0.5, 0, np.minimum(2 * half / pixel, 1), dtype=np.float32
            )
            return covered

        half = self._trunk(x).astype(np.float32)
        trunk, flank = within(half), np.minimum(y / (half + 1e-4), 1) ** 2
        dark_shell = look.floor * random.uniform(0.15, 0.4)
        # A black shell on a black tray would be no picture of an animal at all.
        shade = dark_shell if opaque and look.floor >= 0.2 else look.body
        shade += (shade - look.floor) * random.uniform(-0.12, 0.12)
        opacity = 1.0 if opaque else look.opacity
        spots = cv2.resize(random.standard_normal((10, 24), np.float32), trunk.shape[::-1])
        tone = shade * (1 - look.banding * self._joints(x) + look.mottling * spots)
        tone = tone + look.rim * shade * flank**3
        spread = y / np.maximum(self._ends(x), 1e-4)
        lobes = 1 - look.fork * (x < self._waist) * np.sin(np.pi * spread / 0.85) ** 2
        ends = within(self._ends(x)) * lobes * random.uniform(0.7, 1)
        alpha = opacity * np.maximum(trunk * (1 - look.rounding * flank), ends)
        alpha = alpha * (1 - look.fade * np.clip(0.2 - x, 0, 0.7) / 0.7)
        layers = [tone * alpha, alpha]

        def overlay(cover: Floats, colour: float) -> None:
            layers[:] = (
                layer + cover * (new - layer)
                for layer, new in zip(layers, (colour, 1), strict=True)
            )

        if not opaque:
            whole, filled = self._gut(x, fullness)
            overlay(np.maximum(within(filled), look.empty_gut * within(whole)) * trunk, look.gut)
        if look.eye:
            apart = np.hypot(x - self._neck + 0.045, y - 0.36 * self.width)
            overlay(np.clip((look.eye - apart) / pixel + 0.5, 0, 1), look.eye_tone)
        sprite = cv2.merge([layer.astype(np.float32) for layer in layers])
        return cv2.resize(sprite, size, interpolation=cv2.INTER_AREA)

    def _gut(self, x: Floats, fullness: float) -> tuple[Floats, Floats]:
        """The half width of the whole gut, and of what fills it."""
        look = self._look
        place = (x - look.gut_span[0]) / (look.gut_span[1] - look.gut_span[0])
        swelling = 1 + look.stomach * np.exp(-(((place - 0.9) / 0.08) ** 2))
        whole = look.gut_width * self.width / 2 * swelling * ((place >= 0) & (place < 1))
        if look.gut_filling == "width":
            return whole, whole * fullness
        if look.gut_filling == "patches":
            part, inside = np.divmod(np.clip(place, 0, 0.9999) * GUT_PARTS, 1)
            place = (self._random.permutation(GUT_PARTS)[part.astype(int)] + inside) / GUT_PARTS
        return whole, whole * ((1 - place if look.gut_filling == "front" else place) < fullness)
