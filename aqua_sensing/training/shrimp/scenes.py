"""Training pictures without end, with their light evened out and a box on each animal."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import count, islice

import cv2
import numpy as np

from aqua_sensing.core.arrays import Floats, Pixels
from aqua_sensing.imaging.illumination import GREY, level
from aqua_sensing.simulation.shrimp.floor import make_floor
from aqua_sensing.simulation.shrimp.look import any_look
from aqua_sensing.simulation.shrimp.scene import ShrimpScene
from aqua_sensing.simulation.shrimp.stills import stills
from aqua_sensing.simulation.shrimp.tray import LEAST_VISIBLE
from aqua_sensing.training.shrimp.cutouts import cutouts, from_above
from aqua_sensing.training.shrimp.pasting import paste_animals, paste_decoy, placing, warped
from aqua_sensing.training.shrimp.photographs import Outlined
from aqua_sensing.training.shrimp.surroundings import draw_fish, draw_gear, under_water

Example = tuple[Pixels, Floats]
"""A picture, and each box's centre, length, width and angle."""

FRAME = (256, 384)
# Video is padded above and below, so the simulated trays are too.
PADDING = 4
FLOORS, PICTURES_OF_A_TRAY = 200, 4
# Apart from the seeds that shrimp-simulated was trained on, and those of the benchmark.
TRAY_SEED = 3
# The least, the commonest and the greatest.
LENGTHS_PX = (17, 50, 180)
GREY_SHARE = 0.3


class Scenes:
    def __init__(self, photographs: list[Outlined], seabeds: list[Pixels]) -> None:
        self._random = random = np.random.default_rng(0)
        self._photographs, self._seabeds = photographs, seabeds
        # Crowded photographs have more to teach.
        weights = np.sqrt([len(one.outlines) for one in photographs])
        self._chances = weights / weights.sum()
        # A few of each, since a crowded photograph's animals all look alike.
        self._cutouts = [own for one in photographs for own in islice(cutouts(one), 3)]
        self._from_above = [from_above(one, random) for one in self._cutouts]
        scene = ShrimpScene(width_px=FRAME[1], height_px=FRAME[0], varied=True)
        self._floors = [
            cv2.convertScaleAbs(
                make_floor(scene, any_look(random), random.uniform(30, 150), random), alpha=255
            )
            for _ in range(min(FLOORS, len(photographs)))
        ]
        self._trays = self._simulated()

    def make(self) -> Example:
        kinds = (self._photograph, self._pasted, self._trays.__next__)
        picture, boxes = kinds[self._random.choice(3, p=(0.26, 0.44, 0.3))]()
        picture, rows = level(picture, picture.shape[:2]), (FRAME[0] - len(picture)) // 2
        padded = cv2.copyMakeBorder(
            picture, rows, rows, 0, 0, cv2.BORDER_CONSTANT, value=[GREY] * 3
        )
        return padded, np.add(boxes, (0, rows, 0, 0, 0))

    def _simulated(self) -> Iterator[Example]:
        for number in count():
            # Every third is a tray as the simulator makes it by default, only more crowded.
            chosen = {"varied": True} if number % 3 else {"in_view": 8 + number % 8}
            scene = ShrimpScene(width_px=FRAME[1], height_px=FRAME[0] - 2 * PADDING, **chosen)
            for content, _, boxes in islice(stills(scene, TRAY_SEED, number), PICTURES_OF_A_TRAY):
                picture = cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_COLOR)
                yield np.asarray(picture), boxes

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
            paste_animals(picture, outlines, self._animals(6), self._length(), random)
        return self._filmed(picture, wet=random.random() < 0.15), visible_boxes(outlines)

    def _pasted(self) -> Example:
        random, picture = self._random, self._floor()
        length, wet = self._length(), random.random() < 0.6
        for _ in range(random.integers(4)):
            paste_decoy(picture, self._seabeds[random.integers(len(self._seabeds))], length, random)
        if random.random() < 0.65:
            draw_gear(picture, length, random)
        if wet and random.random() < 0.25:
            draw_fish(picture, length, random)
        outlines: list[Floats] = []
        paste_animals(picture, outlines, self._animals(2 + int(1200 / length)), length, random)
        return self._filmed(picture, wet=wet), visible_boxes(outlines)

    def _length(self) -> float:
        return float(np.exp(self._random.triangular(*np.log(LENGTHS_PX))))

    def _animals(self, most: int) -> list[Outlined]:
        random = self._random
        kind = self._from_above if random.random() < 0.6 else self._cutouts
        return [kind[at] for at in random.integers(len(kind), size=1 + random.integers(most))]

    def _floor(self) -> Pixels:
        random = self._random
        floor = self._floors[random.integers(len(self._floors))]
        floor = cv2.cvtColor(cv2.flip(floor, int(random.integers(-1, 2))), cv2.COLOR_GRAY2BGR)
        share = np.clip(random.uniform(-0.6, 1.4), 0, 1)
        tinted = cv2.transform(floor, np.diag(random.uniform(0.75, 1.25, 3)))
        floor = cv2.addWeighted(tinted, 1 - share, self._seabed(), share, 0)
        if random.random() < 0.35:  # A pond's plastic liner, or a plain tray.
            plain = np.full_like(floor, random.uniform(30, 190, 3))
            floor = cv2.addWeighted(floor, 0.2, plain, 0.8, 0)
        return floor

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
