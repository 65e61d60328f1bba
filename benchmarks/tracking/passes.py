"""False fish and counted fish of the whole pipeline under a moving sonar."""

import argparse
from collections import Counter
from functools import partial
from itertools import count, islice
from pathlib import Path

import cv2
import numpy as np
from plain_pass import PlainPass

from aqua_sensing.counting.pipeline import analyse
from aqua_sensing.settings import Settings
from aqua_sensing.settings.site import Enclosure, Site
from aqua_sensing.simulation.pond.clips import Clip
from aqua_sensing.simulation.pond.random_echo import pond_echo
from aqua_sensing.simulation.pond.scene import Head
from aqua_sensing.simulation.pond.scenery import Bed, Scenery
from aqua_sensing.simulation.pond.stocking import Stocking
from aqua_sensing.simulation.pond.view import Viewpoint

PINGS = 60
# In body lengths.
SAME_FISH = 0.6
VISIBLE_DB = 6


class Collected(list):
    add_tracks = list.append

    def add_image(self, image):
        pass


def simulated(seed, crowding=0.0, *, navigated):
    """The fish's length and, for each ping, the frame, all fish and the visible ones.

    `crowding` is the number of fish in a cube as wide as the sonar's range.
    """
    for each in count(seed):
        random = np.random.default_rng(each)
        head = Head(beams=256, range_m=random.uniform(3, 8), fov_deg=random.choice([60, 80, 130]))
        far_m, length_m = head.range_m, head.range_m * random.uniform(0.05, 0.09)
        altitude_m = far_m * random.uniform(0.15, 0.3)
        water = Enclosure(
            shape="rectangle", length_m=12 + 2 * far_m, width_m=3 * far_m, depth_m=2 * altitude_m
        )
        volume = water.length_m * water.width_m * water.depth_m / far_m**3
        rock_m = length_m * random.uniform(0.3, 1.3)
        bed = Bed(
            texture_db=random.uniform(1.5, 6),
            rocks_per_m2=random.uniform(0.01, 0.15) / rock_m**2,
            rock_size_m=rock_m,
        )
        clip = Clip(
            head.fan(),
            pond_echo(each, length_m=length_m),
            water,
            Stocking(count=round(crowding * volume), length_m=length_m),
            Scenery(bed=bed),
            Viewpoint(0, 1.5 * far_m, 0, altitude_m, np.arcsin(altitude_m / far_m / 0.7)),
            aperture_deg=20,
            speed_m_s=random.uniform(0.3, 1.5),
            turn_rad_s=random.normal(0, 0.03),
            seed=each,
            navigated=navigated,
        )
        pings = []
        for frame, truth in clip.frames(PINGS):
            fish = truth.x_m + 1j * truth.y_m
            pings.append((frame, fish, fish[truth.level_db > VISIBLE_DB]))
        yield length_m, pings


def plain(seed, fish=0, *, textured=True, beds=()):
    for each in count(seed):
        drawn = PlainPass(each, fish, textured=textured)
        if beds:
            drawn.lay(cv2.imread(str(beds[37 * each % len(beds)]), cv2.IMREAD_GRAYSCALE))
        yield drawn.length_m, [(frame, shown, shown) for frame, shown in drawn.frames(PINGS)]


def judge(length_m, pings) -> Counter:
    results, tally = Collected(), Counter()
    analyse((frame for frame, _, _ in pings), Settings(), Site(), results)
    for tracks, (_, fish, visible) in zip(results, pings, strict=True):
        counted = tracks.fish().boxes.xylwa[:, :2] @ (1, 1j)
        visible = visible[tracks.info.geometry.contains(visible.real, visible.imag)]
        true = (np.abs(counted[:, None] - fish) < SAME_FISH * length_m).any(axis=1)
        found = (np.abs(visible[:, None] - counted) < SAME_FISH * length_m).any(axis=1)
        tally.update(false=int((~true).sum()), visible=len(found), found=int(found.sum()))
        tally["followed"] += tracks.ground_motion is not None
    tally["spoiled"] = int(tally["false"] > 0)
    return tally


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="?", help="holds oculus-objects-yolo")
    parser.add_argument("--passes", type=int, default=4, help="of each kind")
    parser.add_argument("--seed", type=int, default=101000)
    arguments = parser.parse_args()
    kinds = {
        "Navigated, no fish": partial(simulated, navigated=True),
        "Navigated, with fish": partial(simulated, crowding=80, navigated=True),
        "Simulator, no fish": partial(simulated, navigated=False),
        "Ovals on a textured bed, no fish": plain,
        "Ovals on a blank bed, no fish": partial(plain, textured=False),
        "Simulator, with fish": partial(simulated, crowding=80, navigated=False),
        "Ovals on a textured bed, 8 fish": partial(plain, fish=8),
    }
    if arguments.data:
        beds = sorted((arguments.data / "oculus-objects-yolo").glob("*/images/*.png"))
        kinds["Real seabed pictures, no fish"] = partial(plain, beds=beds)
    print("| Pass | Ground followed | Passes with a false fish | False fish a frame | Counted |")
    print("|---|---|---|---|---|")
    for title, make in kinds.items():
        tally, frames = Counter(), arguments.passes * PINGS
        for length_m, pings in islice(make(arguments.seed), arguments.passes):
            tally += judge(length_m, pings)
        counted = f"{tally['found'] / tally['visible']:.0%}" if tally["visible"] else ""
        print(
            f"| {title} | {tally['followed'] / frames:.0%} | {tally['spoiled']} of "
            f"{arguments.passes} | {tally['false'] / frames:.3f} | {counted} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
