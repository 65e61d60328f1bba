"""Peak memory of tracking and counting over a million frames, as fish keep passing a line."""

import resource
import sys

import numpy as np

from aqua_sensing.core.detections import Boxes
from aqua_sensing.settings import Settings
from aqua_sensing.tracking.counting import Counter
from aqua_sensing.tracking.fish_table import FishTable
from aqua_sensing.tracking.follower import Follower

FISH, FRAMES_IN_VIEW, PERIOD = 20, 10, 200


def main(frames: int) -> None:
    settings = Settings(counting={"lines": {"gate": ((45, -100), (45, 100 * FISH))}})
    follower, table = Follower(settings.tracking), FishTable()
    counter, records = Counter(settings.counting, pixels=True), 0
    lanes = np.float32([(0, 100 * lane, 40, 12, 0) for lane in range(FISH)])
    scores = np.ones(FISH, np.float32)
    cycle = [
        Boxes(lanes + np.float32([10 * at, 0, 0, 0, 0]), scores) for at in range(FRAMES_IN_VIEW)
    ]
    cycle += [Boxes.empty()] * (PERIOD - FRAMES_IN_VIEW)
    for frame in range(frames):
        for fish in follower.step(frame / 10, cycle[frame % PERIOD]):
            counter.add(fish.time_s, fish)
            records += len(table.add(round(fish.time_s * 10), fish.time_s, fish))
        if (frame + 1) % (frames // 10) == 0:
            peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
            print(f"{frame + 1:9,} frames, {records:7,} fish: {peak_mb:.1f} MB", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1_000_000)
