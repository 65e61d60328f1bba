"""False fish and counted fish of the whole pipeline under a moving sonar.

Every other pass is told the stock's length.
"""

import argparse
from collections import Counter
from functools import partial
from itertools import count, islice
from pathlib import Path

import cv2
import numpy as np
from plain_pass import PlainPass

from aqua_sensing.core.tracks import Verdict
from aqua_sensing.counting.pipeline import analyse
from aqua_sensing.settings import Settings
from aqua_sensing.settings.site import Site
from aqua_sensing.simulation.pond.clips import random_clip

PINGS = 60
# In body lengths, and body lengths a second.
SAME_FISH, SWIMMING = 0.6, 0.5
VISIBLE_DB = 6


class Collected(list):
    add_tracks = list.append

    def add_image(self, image):
        pass


def simulated(seed, coverage):
    """The fish's length and, for each ping, the frame, all fish and the plainly swimming ones."""
    for clip in (random_clip(each, coverage=coverage) for each in count(seed)):
        if clip.speed_m_s:
            length_m, pings = clip.fish.length_m, []
            for frame, truth in clip.frames(PINGS):
                brisk = np.hypot(*truth.velocity_m_s.T) > SWIMMING * length_m
                fish = truth.x_m + 1j * truth.y_m
                pings.append((frame, fish, fish[brisk & (truth.level_db > VISIBLE_DB)]))
            yield length_m, pings


def plain(seed, fish=0, *, textured=True, beds=()):
    for each in count(seed):
        drawn = PlainPass(each, fish, textured=textured)
        if beds:
            drawn.lay(cv2.imread(str(beds[37 * each % len(beds)]), cv2.IMREAD_GRAYSCALE))
        yield drawn.length_m, [(frame, shown, shown) for frame, shown in drawn.frames(PINGS)]


def judge(length_m, pings, site) -> Counter:
    results, tally = Collected(), Counter()
    analyse((frame for frame, _, _ in pings), Settings(), site, results)
    for tracks, (_, fish, swimming) in zip(results, pings, strict=True):
        places = tracks.boxes.xylwa[:, :2] @ (1, 1j)
        counted = places[tracks.verdicts == Verdict.FISH]
        swimming = swimming[tracks.info.geometry.contains(swimming.real, swimming.imag)]
        true = (np.abs(counted[:, None] - fish) < SAME_FISH * length_m).any(axis=1)
        found = (np.abs(swimming[:, None] - counted) < SAME_FISH * length_m).any(axis=1)
        tally.update(false=int((~true).sum()), swimming=len(found), found=int(found.sum()))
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
        "Simulator, no fish": partial(simulated, coverage=0),
        "Ovals on a textured bed, no fish": plain,
        "Ovals on a blank bed, no fish": partial(plain, textured=False),
        "Simulator, with fish": partial(simulated, coverage=0.015),
        "Ovals on a textured bed, 8 fish": partial(plain, fish=8),
    }
    if arguments.data:
        beds = sorted((arguments.data / "oculus-objects-yolo").glob("*/images/*.png"))
        kinds["Real seabed pictures, no fish"] = partial(plain, beds=beds)
    print("| Pass | Ground followed | Passes with a false fish | False fish a frame | Counted |")
    print("|---|---|---|---|---|")
    for title, make in kinds.items():
        tally, frames = Counter(), arguments.passes * PINGS
        for number, (length_m, pings) in enumerate(islice(make(arguments.seed), arguments.passes)):
            site = Site(stock={"length_m": length_m}) if number % 2 else Site()
            tally += judge(length_m, pings, site)
        counted = f"{tally['found'] / tally['swimming']:.0%}" if tally["swimming"] else ""
        print(
            f"| {title} | {tally['followed'] / frames:.0%} | {tally['spoiled']} of "
            f"{arguments.passes} | {tally['false'] / frames:.3f} | {counted} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
