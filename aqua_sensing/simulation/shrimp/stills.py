"""Single labelled pictures of widely varied trays, to train and to test on."""

from __future__ import annotations

from collections.abc import Iterator

import cv2
import numpy as np
from numpy.random import Generator

from aqua_sensing.core.arrays import Floats, Pixels
from aqua_sensing.simulation.shrimp.scene import ShrimpScene
from aqua_sensing.simulation.shrimp.tray import Tray

ASPECTS = (9 / 16, 9 / 16, 2 / 3, 3 / 4, 3 / 4, 1.0)
# The mean length, as a share of the picture's width.
LENGTHS = (0.06, 0.4)
MOST_COVERED = 0.22


def stills(
    scene: ShrimpScene, seed: int, number: int
) -> Iterator[tuple[bytes, tuple[int, int], Floats]]:
    """JPEG pictures of one tray without end, each with its size and its animals' boxes."""
    random = np.random.default_rng([seed, number, 0, 1])
    tray = Tray(_any_scene(scene, random) if scene.varied else scene, seed, number)
    while True:
        picture, seen = tray.view(random.uniform(0, 100))
        if scene.varied and random.random() < 0.15:
            _burn_in_time(picture, random)
        encoded = cv2.imencode(
            ".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, int(random.integers(65, 98))]
        )[1]
        boxes = np.array([each.xylwa for each in seen]).reshape(-1, 5)
        yield encoded.tobytes(), (picture.shape[0], picture.shape[1]), boxes
        tray.scatter()


def _any_scene(scene: ShrimpScene, random: Generator) -> ShrimpScene:
    """What the user did not set is drawn at random."""
    aspect = random.choice(ASPECTS)
    share = float(np.exp(random.triangular(*np.log([LENGTHS[0], 0.16, LENGTHS[1]]))))
    room = min(MOST_COVERED * aspect / (0.16 * share**2), 36)
    drawn = {
        "height_px": 2 * round(scene.width_px * aspect / 2),
        "length_mm": share * scene.view_mm,
        "length_spread": random.uniform(0.05, 0.25),
        "in_view": 0 if random.random() < 0.04 else 1 + room * random.random() ** 1.3,
        "full_share": random.random(),
        "opaque_share": random.choice([0, 0, 0, 0.2, 0.6]),
        "turbidity": 0.85 * random.random() ** 2,
        "sediment": random.random(),
        "uneven_light": random.random(),
    }
    return scene.model_copy(
        update={k: v for k, v in drawn.items() if k not in scene.model_fields_set}
    )


def _burn_in_time(picture: Pixels, random: Generator) -> None:
    height, width = picture.shape[:2]
    text = "CAM{} 2026-{:02}-{:02} {:02}:{:02}:{:02}".format(*random.integers(1, 24, 6))
    corner = (int(width * random.uniform(0, 0.6)), int(height * random.choice([0.06, 0.97])))
    size = width * random.uniform(0.0005, 0.001)
    cv2.putText(picture, text, corner, cv2.FONT_HERSHEY_SIMPLEX, size, (255,) * 3, 1, cv2.LINE_AA)
