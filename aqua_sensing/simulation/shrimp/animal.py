"""One shrimp: where it is, how it bends, and what it does next. Places are x + iy in pixels."""

from __future__ import annotations

import cmath
import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from aqua_sensing.simulation.shrimp.body import Body

Points = NDArray[np.complexfloating[Any, Any]]
# Ranges of speed in body lengths a second, and of duration in seconds.
GAITS = {
    "rest": ((0.0, 0.0), (0.5, 5.0)),
    "walk": ((0.25, 1.1), (1.5, 6.0)),
    "dart": ((2.5, 4.5), (0.2, 0.4)),
    "back out": ((-0.7, -0.4), (30.0, 30.0)),
}


@dataclass(eq=False)
class Animal:
    number: int
    length_px: float
    fullness: float
    opaque: bool
    body: Body
    place: complex
    heading: float
    usual_bend: float
    front_bend: float
    """The share of the abdomen's curvature that the head has."""
    dead: bool = False
    peeking: bool = False
    """It comes only part of the way into view, and backs out."""
    gait: str = "walk"
    gait_left_s: float = 0.0
    speed: float = 0.0
    wanted_speed: float = 0.0
    turn: float = 0.0
    stride: float = 0.0
    """The phase of the legs and antennae."""

    @property
    def bend(self) -> float:
        """The curvature, in radians a body length. Never quite 0."""
        return (self.usual_bend - 0.6 * self.turn + 0.1 * math.sin(self.stride / 3)) or 1e-3

    def to_picture(self, points: Points) -> Points:
        """From the straight body's coordinates."""
        bend = self._curvature(points.real)
        bent = 1j / bend - 1j * (1 / bend - points.imag) * np.exp(1j * bend * points.real)
        placed: Points = self.place + bent * cmath.rect(self.length_px, self.heading)
        return placed

    def to_body(self, points: Points) -> Points:
        local = (points - self.place) / cmath.rect(self.length_px, self.heading)
        bend = self._curvature(local.real)
        polar = 1 + 1j * bend * local
        straight: Points = (np.angle(polar) + 1j * (1 - np.abs(polar))) / bend
        return straight

    def _curvature(self, x: NDArray[Any]) -> NDArray[Any]:
        return self.bend * np.where(x > 0, max(self.front_bend, 1e-3), 1.0)

    def begin(self, gait: str, random: Generator) -> None:
        self.gait = gait
        self.wanted_speed, self.gait_left_s = (random.uniform(*span) for span in GAITS[gait])

    def advance(self, step_s: float, crowded: bool, random: Generator) -> None:
        """A `crowded` animal lies on another, and does not stop there."""
        if self.dead:
            return
        self.gait_left_s -= step_s
        if self.gait_left_s <= 0:
            chosen = str(random.choice(["rest", "walk", "dart"], p=[0.4, 0.52, 0.08]))
            self.begin("walk" if crowded and chosen == "rest" else chosen, random)
            if self.peeking:
                self.begin("back out", random)
        self.speed += (self.wanted_speed - self.speed) * min(8 * step_s, 1)
        restless = 0.0 if self.peeking else min(abs(self.speed), 0.7)
        self.turn += -self.turn * min(step_s, 1) + restless * random.normal(0, 0.8 * step_s**0.5)
        self.heading += self.turn * step_s
        self.place += cmath.rect(self.speed * self.length_px * step_s, self.heading)
        self.stride += (1.5 + 12 * min(abs(self.speed), 1)) * step_s
