"""Simulated trays without end, and the form in which the network sees any training picture."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import count, islice

import cv2
import numpy as np

from aqua_sensing.core.arrays import Floats, Pixels
from aqua_sensing.imaging.illumination import GREY, level
from aqua_sensing.simulation.shrimp.scene import ShrimpScene
from aqua_sensing.simulation.shrimp.stills import stills

Example = tuple[Pixels, Floats]
"""A picture, and each box's centre, length, width and angle."""

FRAME = (256, 384)
# Video is padded above and below, so the simulated trays are too.
PADDING = 4
PICTURES_OF_A_TRAY = 4


def trays(seed: int, step: int) -> Iterator[Example]:
    """A run that goes on from a later `step` gets other trays."""
    for number in count(step << 20):
        # Every third is a tray as the simulator makes it by default, only more crowded.
        chosen = {"varied": True} if number % 3 else {"in_view": 8 + number % 8}
        scene = ShrimpScene(width_px=FRAME[1], height_px=FRAME[0] - 2 * PADDING, **chosen)
        for content, _, boxes in islice(stills(scene, seed, number), PICTURES_OF_A_TRAY):
            picture = cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_COLOR)
            yield np.asarray(picture), boxes


def levelled_and_padded(example: Example) -> Example:
    picture, boxes = example
    picture, rows = level(picture, picture.shape[:2]), (FRAME[0] - len(picture)) // 2
    padded = cv2.copyMakeBorder(picture, rows, rows, 0, 0, cv2.BORDER_CONSTANT, value=[GREY] * 3)
    return padded, np.add(boxes, (0, rows, 0, 0, 0))
