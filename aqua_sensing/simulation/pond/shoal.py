"""Fish placed straight in a sonar's view: a school in a current, a milling ball, a few strays.

A `Population` spreads a stock over a whole pond, so its schools are seldom where the sonar looks.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from aqua_sensing.core.arrays import Floats
from aqua_sensing.simulation.pond.basin import Points
from aqua_sensing.simulation.pond.view import Fish

# The fish fill a square this many radii to each side. Past one radius they dive out of the beam.
SQUARE_RADII, DIVE_RAD = 1.25, 1.6
GLANCE_S = 0.05


@dataclass(frozen=True)
class Shoal:
    """An ellipse of fish. Points are x + iy in metres, in the sonar's frame."""

    count: int
    """About how many are within the ellipse."""
    length_m: float
    centre: complex
    radii_m: tuple[float, float]
    """Along the course and across it."""
    course_rad: float = math.pi / 2
    speed_m_s: float = 0.3
    """Fish stream through the ellipse at this speed, and others take their place."""
    milling: bool = False
    """They circle its centre instead."""
    drift_m_s: complex = 0
    """How the ellipse itself moves."""
    crab_rad: float = 0.0
    """The angle between heading and course, as in a current."""
    disorder_rad: float = 0.15
    """The standard deviation of that angle among the fish."""
    length_spread: float = 0.1
    """The standard deviation of the logarithm of length."""
    width_ratio: float = 0.18
    head_on_share: float = 1.0
    """How much of a body shows when it points at the sonar."""
    thickness_rad: float = 0.1
    """How far above and below the fan's plane the fish lie."""
    first_id: int = 100_000
    seed: int = 0

    @cached_property
    def _traits(self) -> tuple[Floats, Floats]:
        fish = round(self.count * (2 * SQUARE_RADII) ** 2 / math.pi)
        random = np.random.default_rng([self.seed, 7])
        return random.uniform(-1, 1, (4, fish)), random.standard_normal((5, fish)).clip(-2.5, 2.5)

    def at(self, time_s: float) -> Fish:
        (_, _, height, _), (_, size, girth, askew, _) = self._traits
        (place, radius), (later, _) = self._places(time_s), self._places(time_s + GLANCE_S)
        velocity = (later - place) / GLANCE_S
        heading = np.angle(velocity) + self.crab_rad + self.disorder_rad * askew
        length = self.length_m * np.exp(self.length_spread * size)
        width = length * self.width_ratio * (1 + 0.08 * girth)
        head_on = np.cos(heading - np.angle(place)) ** 4
        length = np.maximum(length * (1 - (1 - self.head_on_share) * head_on), 1.3 * width)
        dive = np.sign(height) * DIVE_RAD * np.maximum(radius - 1, 0)
        z = np.abs(place) * np.tan(np.clip(self.thickness_rad * height + dive, -1, 1))
        shown = np.flatnonzero((radius < SQUARE_RADII - 0.05) & (place.real > 0))
        columns = place.real, place.imag, z, heading, length, width
        velocities = np.column_stack([velocity.real, velocity.imag])
        return Fish(
            self.first_id + shown, *(each[shown].astype("f4") for each in (*columns, velocities))
        )

    def _places(self, time_s: float) -> tuple[Points, Floats]:
        """Each fish's place, and its distance from the centre in radii."""
        (along, across, _, phase), (pace, _, _, _, sway) = self._traits
        way = self.speed_m_s * (1 + 0.08 * pace) * time_s / self.radii_m[0]
        if self.milling:
            start = SQUARE_RADII * (along + 1j * across)
            unit = start * np.exp(1j * way / np.maximum(np.abs(start), 0.4))
        else:
            ahead = (SQUARE_RADII * (along + 1) + way) % (2 * SQUARE_RADII) - SQUARE_RADII
            unit = ahead + 1j * (SQUARE_RADII * across + 0.15 * np.sin(2 * ahead + self.seed))
        place = unit.real * self.radii_m[0] + 1j * unit.imag * self.radii_m[1]
        place += 0.1j * self.length_m * sway * np.sin(1.5 * time_s + np.pi * phase)
        turned = place * np.exp(1j * self.course_rad)
        return self.centre + self.drift_m_s * time_s + turned, np.abs(unit)


def together(*groups: Fish) -> Fish:
    return Fish(*map(np.concatenate, zip(*(vars(group).values() for group in groups), strict=True)))
