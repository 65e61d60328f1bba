"""One camera's view of a tray, frame after frame, with the truth of each."""

from __future__ import annotations

import cmath
import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from aqua_sensing.core.arrays import Pixels
from aqua_sensing.simulation.shrimp.animal import Animal
from aqua_sensing.simulation.shrimp.body import Body
from aqua_sensing.simulation.shrimp.floor import make_floor
from aqua_sensing.simulation.shrimp.look import any_look, natural_look
from aqua_sensing.simulation.shrimp.optics import Optics
from aqua_sensing.simulation.shrimp.painting import paint
from aqua_sensing.simulation.shrimp.scene import ShrimpScene

# The paper's scale of fullness, on either side of one half.
EMPTY_LEVELS, FULL_LEVELS = (0.0, 0.0, 0.05, 0.125, 0.25, 0.375), (0.5, 0.625, 0.875, 1.0)
# An animal is labelled and counted once this share of its length is in the picture.
LEAST_VISIBLE = 0.2
PEEKING_SHARE = 0.15


@dataclass(frozen=True)
class Seen:
    animal: Animal
    xylwa: tuple[float, float, float, float, float]
    """The box around the body's visible part, without legs and antennae."""
    visible: float
    """The share of its length."""


class Tray:
    """`seed` and `camera` fix the look; each `clip` has its own animals and litter."""

    def __init__(
        self,
        scene: ShrimpScene,
        seed: int,
        camera: int = 0,
        clip: int = 0,
        day: int = 0,
        hour: float = 10.0,
    ) -> None:
        self.scene = scene
        self.look = (any_look if scene.varied else natural_look)(
            np.random.default_rng([seed, camera])
        )
        self._random = np.random.default_rng([seed, camera, clip + 1])
        self._length_px = scene.mean_length_mm(day) / scene.mm_per_px
        self._full_share = scene.share_full(hour)
        self._floor = make_floor(scene, self.look, self._length_px, self._random)
        self._optics = Optics(scene, self.look, self._length_px, self._random)
        self._numbers = itertools.count(1)
        self._size = complex(scene.width_px, scene.height_px)
        self._animals: list[Animal] = []
        self._first = [self._new_animal() for _ in range(round(scene.in_view))]
        self.scatter()

    def scatter(self) -> None:
        """Start again, with the first animals in new places."""
        random, self._animals = self._random, []
        for animal in self._first:
            animal.heading = random.uniform(0, 2 * np.pi)
            for _ in range(20):
                x, y = random.uniform(-0.03, 1.03, 2)
                animal.place = complex(x * self._size.real, y * self._size.imag)
                if not self._crowded(animal):
                    break
            animal.dead = random.random() < self.scene.dead_share
            animal.begin(str(random.choice(["rest", "walk"])), random)
            self._animals.append(animal)

    def frames(self) -> Iterator[tuple[Pixels, list[Seen]]]:
        """Without end, at the scene's frame rate."""
        for number in itertools.count():
            yield self.view(number / self.scene.fps)
            self._advance(1 / self.scene.fps)

    def view(self, time_s: float = 0.0) -> tuple[Pixels, list[Seen]]:
        picture = self._optics.expose(*paint(self._floor, self._animals, self.look), time_s)
        sightings = filter(None, map(self._seen, self._animals))
        return picture, [seen for seen in sightings if seen.visible >= LEAST_VISIBLE]

    def _new_animal(self) -> Animal:
        random, look = self._random, self.look
        length = self._length_px * (
            1 + self.scene.length_spread * np.clip(random.normal(), -2.5, 2.5)
        )
        levels = FULL_LEVELS if random.random() < self._full_share else EMPTY_LEVELS
        fullness, opaque = (
            levels[random.integers(len(levels))],
            random.random() < self.scene.opaque_share,
        )
        if self.scene.varied:
            look = replace(look, opacity=look.opacity * random.uniform(0.75, 1))
        return Animal(
            number=next(self._numbers),
            length_px=float(length),
            fullness=fullness,
            opaque=opaque,
            body=Body(look, length, fullness, opaque, random),
            place=0j,
            heading=random.uniform(0, 2 * np.pi),
            usual_bend=float(np.clip(random.normal(0, 2 * look.bend_rad), -2.0, 2.0)),
            front_bend=0.0 if look.stiff_head else 0.7,
            stride=random.uniform(0, 100),
        )

    def _crowded(self, animal: Animal) -> bool:
        """Whether it lies along another animal, or across its very middle."""
        for other in self._animals:
            apart = (other.place - animal.place) / cmath.rect(animal.length_px, animal.heading)
            parallel = abs(math.sin(other.heading - animal.heading)) < 0.4
            along = parallel and abs(apart.real) < 0.6 and abs(apart.imag) < animal.body.width
            if other is not animal and (along or abs(apart) < 0.1):
                return True
        return False

    def _advance(self, step_s: float) -> None:
        for animal in self._animals:
            animal.advance(
                step_s, animal.gait_left_s <= step_s and self._crowded(animal), self._random
            )
        self._animals = [animal for animal in self._animals if self._seen(animal)]
        wanted = self.scene.in_view
        if self._random.random() < step_s * (0.06 * wanted + 0.5 * (wanted - len(self._animals))):
            self._admit()

    def _admit(self) -> None:
        """A newcomer, with the tip of its rostrum just inside an edge."""
        random, animal = self._random, self._new_animal()
        inward, along = 1j ** int(random.integers(4)), random.uniform(-0.42, 0.42)
        edge = inward * complex(-0.5, along) + (0.5 + 0.5j)
        door = complex(edge.real * self._size.real, edge.imag * self._size.imag)
        animal.heading = cmath.phase(inward) + random.uniform(-0.8, 0.8)
        animal.place = door + 3 * inward - animal.to_picture(np.array([0.5 + 0j]))[0]
        animal.begin("walk", random)
        if random.random() < PEEKING_SHARE:
            animal.peeking = True
            animal.gait_left_s = random.uniform(0.4, 0.7) / animal.wanted_speed
        if not self._crowded(animal):
            self._animals.append(animal)

    def _seen(self, animal: Animal) -> Seen | None:
        points, size = animal.to_picture(animal.body.outline), self._size
        x, y = points.real, points.imag
        inside = (x >= 0) & (x <= size.real) & (y >= 0) & (y <= size.imag)
        if not inside.any():
            return None
        angle = cmath.phase(points[2, -1] - points[2, 0])
        aligned = points[inside] * cmath.rect(1, -angle)
        low, high = (complex(end(aligned.real), end(aligned.imag)) for end in (np.min, np.max))
        centre, sides = (low + high) / 2 * cmath.rect(1, angle), high - low
        box = (centre.real, centre.imag, sides.real, sides.imag, angle)
        return Seen(animal, box, float(inside.mean()))
