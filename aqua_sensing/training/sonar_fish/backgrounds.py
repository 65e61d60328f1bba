"""Real, fishless pings to put simulated fish on."""

from __future__ import annotations

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from aqua_sensing.core.arrays import Pixels
from aqua_sensing.core.errors import FileError
from aqua_sensing.formats.pictures.images import decode_image
from aqua_sensing.formats.recording import open_recording
from aqua_sensing.settings.site import Sonar

View = list[Pixels]
"""The polar pings of one still sonar, in order."""

RAW_RECORDINGS = ("aris-raw-sample/sample.aris", "oculus-raw-pings/three_pings_8bit.raw")
# The frames in which no fish could be made out. The other clips are kept for testing.
RIVER_CLIPS = {"lamprey2.avi": [slice(0, 20), slice(36, 49)], "pike1.avi": [slice(None)] * 2}


class Backgrounds(NamedTuple):
    seabeds: list[View]
    rivers: list[View]


@cache
def real_backgrounds(data: Path) -> Backgrounds:
    pictures = sorted((data / "oculus-objects-yolo").glob("*/images/*.png"))
    if not pictures:
        raise FileError(data, "holds no oculus-objects-yolo/*/images")
    seabeds = [[np.atleast_3d(decode_image(path))[..., 0]] for path in pictures]
    for name in RAW_RECORDINGS:
        seabeds += [[frame.echo for frame in open_recording(data / name).frames()]] * 25
    rivers = []
    for name, parts in RIVER_CLIPS.items():
        clip = open_recording(
            data / "sonar-didson-fish-clips" / name, Sonar(range_m=10, fov_deg=29)
        )
        pings = [frame.echo for frame in clip.frames()]
        rivers += [pings[part] for part in parts]
    return Backgrounds(seabeds, rivers)


def varied(view: View, random: np.random.Generator) -> View:
    """A part of the view, from any ping on, to and fro, at another gain and black level."""
    rows = len(view[0])
    near, far = (round(rows * random.uniform(0, 0.3) * (random.random() < 0.5)) for _ in range(2))
    black = random.uniform(0, np.median(view[0])) * (random.random() < 0.3)
    greys = np.clip((np.arange(256) - black) * random.lognormal(0, 0.2), 0, 255).astype(np.uint8)
    loop, start = view + view[-2:0:-1], random.integers(2 * len(view))
    turned = [loop[(start + at) % len(loop)] for at in range(min(len(loop), 16))]
    return [greys[ping[near : rows - far]] for ping in turned]
