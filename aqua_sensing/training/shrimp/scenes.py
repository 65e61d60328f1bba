"""Real and simulated training pictures without end, with a box on each animal."""

from __future__ import annotations

import cv2
import numpy as np

from aqua_sensing.core.arrays import Floats, Pixels
from aqua_sensing.simulation.shrimp.floor import make_floor
from aqua_sensing.simulation.shrimp.look import any_look
from aqua_sensing.simulation.shrimp.scene import ShrimpScene
from aqua_sensing.simulation.shrimp.tray import LEAST_VISIBLE
from aqua_sensing.training.shrimp.pasting import (
    paste_animals,
    paste_decoy,
    placing,
    under_water,
    warped,
)
from aqua_sensing.training.shrimp.photographs import Outlined, cutouts
from aqua_sensing.training.shrimp.trays import FRAME, Example, trays

FLOORS = 200
# Apart from the seeds that shrimp-simulated was trained on, and those of the benchmark.
TRAY_SEED = 3
LENGTHS_PX = (22, 170)
GREY_SHARE = 0.3


class Scenes:
    def __init__(self, photographs: list[Outlined], seabeds: list[Pixels], seed: int) -> None:
        self._random = random = np.random.default_rng(seed)
        self._photographs, self._seabeds = photographs, seabeds
        # Crowded photographs have more to teach.
        weights = np.sqrt([len(one.outlines) for one in photographs])
        self._chances = weights / weights.sum()
        self._cutouts = [own for one in photographs if (own := list(cutouts(one)))]
        scene = ShrimpScene(width_px=FRAME[1], height_px=FRAME[0], varied=True)
        self._floors = [
            cv2.convertScaleAbs(
                make_floor(scene, any_look(random), random.uniform(30, 150), random), alpha=255
            )
            for _ in range(min(FLOORS, len(photographs)))
        ]
        self._trays = trays(TRAY_SEED, seed)

    def __iter__(self) -> Scenes:
        return self

    def __next__(self) -> Example:
        kinds = (self._photograph, self._pasted, self._tray, self._pond)
        return kinds[self._random.choice(4, p=(0.37, 0.22, 0.33, 0.08))]()

    def _tray(self) -> Example:
        return next(self._trays)

    def _pond(self) -> Example:
        """Simulated animals, which unlike the real ones are seen from above, on a real bottom."""
        picture, boxes = next(self._trays)
        bed, strength = self._seabed()[: len(picture)], self._random.uniform(0.15, 0.5)
        mixed = cv2.addWeighted(picture, 1 - strength, bed, strength, 0)
        return under_water(mixed, self._random), boxes

    def _photograph(self) -> Example:
        random, between = self._random, self._random.uniform
        source = self._photographs[random.choice(len(self._photographs), p=self._chances)]
        zoom = FRAME[1] / max(source.picture.shape) * np.exp(random.triangular(-0.9, 0, 0.35))
        square = random.random() < 0.5
        angle = random.integers(4) * np.pi / 2 if square else between(0, 7)
        centre = np.multiply(FRAME[::-1], between(0.35, 0.65, 2))
        move = placing(source.picture, zoom * np.exp(between(-0.2, 0.2, 2)), angle, centre)
        picture = self._floor()
        if random.random() < 0.7:
            picture[:] = 0 if random.random() < 0.15 else source.picture[::16, 8].mean(axis=0)
        warped(source.picture, move, picture, cv2.BORDER_TRANSPARENT)
        outlines = list(cv2.transform(source.outlines, move))
        if random.random() < 0.35:
            self._add_animals(picture, outlines, most=6)
        return self._filmed(picture, wet=random.random() < 0.15), visible_boxes(outlines)

    def _pasted(self) -> Example:
        picture = self._floor()
        outlines: list[Floats] = []
        self._add_animals(picture, outlines, most=28)
        return self._filmed(picture, wet=self._random.random() < 0.6), visible_boxes(outlines)

    def _add_animals(self, picture: Pixels, outlines: list[Floats], most: int) -> None:
        random = self._random
        length = float(np.exp(random.uniform(*np.log(LENGTHS_PX))))
        for _ in range(0 if outlines else random.integers(4)):
            paste_decoy(picture, self._seabeds[random.integers(len(self._seabeds))], length, random)
        wanted = random.integers(1, min(most, 3 + int(2000 / length)) + 1)
        groups = (self._cutouts[at] for at in random.integers(len(self._cutouts), size=wanted))
        animals = [group[random.integers(len(group))] for group in groups]
        paste_animals(picture, outlines, animals, length, random)

    def _floor(self) -> Pixels:
        random = self._random
        floor = self._floors[random.integers(len(self._floors))]
        floor = cv2.cvtColor(cv2.flip(floor, int(random.integers(-1, 2))), cv2.COLOR_GRAY2BGR)
        share = np.clip(random.uniform(-0.6, 1.4), 0, 1)
        tinted = cv2.transform(floor, np.diag(random.uniform(0.75, 1.25, 3)))
        return cv2.addWeighted(tinted, 1 - share, self._seabed(), share, 0)

    def _seabed(self) -> Pixels:
        random = self._random
        bed = self._seabeds[random.integers(len(self._seabeds))]
        centre = random.random(2) * FRAME[::-1]
        move = placing(bed, random.uniform(0.8, 3, 2), random.uniform(0, 7), centre)
        return warped(bed, move, np.empty((*FRAME, 3), np.uint8), cv2.BORDER_REFLECT)

    def _filmed(self, picture: Pixels, *, wet: bool) -> Pixels:
        """In any colours, or in infrared, where a dark shell may well look pale."""
        random = self._random
        picture = under_water(picture, random) if wet else picture
        if random.random() < GREY_SHARE:
            mixing = np.tile(np.append(random.dirichlet((1, 1, 2)), 0), (3, 1))
            if random.random() < 0.35:
                mixing = (0, 0, 0, 255) - mixing
        else:
            mixing = 1 / 3 + (np.eye(3) - 1 / 3) * random.uniform(0.4, 1.4)
            mixing = mixing * random.uniform(0.75, 1.15, (3, 1))
            if random.random() < 0.2:
                mixing = random.permutation(mixing)
        grain = random.standard_normal(FRAME, np.float32) * random.uniform(0, 2) ** 2
        return cv2.add(cv2.transform(picture, mixing), cv2.merge([grain] * 3), dtype=cv2.CV_8U)


def visible_boxes(outlines: list[Floats]) -> Floats:
    """Around the part of each animal that is in the frame."""
    boxes = []
    for outline in outlines:
        inside = ((outline >= 0) & (outline <= FRAME[::-1])).all(axis=1)
        if inside.mean() >= LEAST_VISIBLE:
            centre, sides, degrees = cv2.minAreaRect(outline[inside].astype(np.float32))
            boxes.append((*centre, *sides, np.radians(degrees)))
    return np.reshape(boxes, (-1, 5))
