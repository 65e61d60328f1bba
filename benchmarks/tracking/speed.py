"""CPU time a frame beside BoT-SORT, on one thread and identical simulated boxes."""

import time
from functools import partial

import numpy as np
from sequences import FPS, pond
from trackers import ours, ultralytics

from aqua_sensing.core.detections import Boxes
from aqua_sensing.tracking.engine import Tracker
from aqua_sensing.tracking.settings import TrackingSettings

REPEATS = 3


def engine(detections: list[np.ndarray]) -> None:
    tracker = Tracker(TrackingSettings())
    for frame, rows in enumerate(detections):
        tracker.update(frame / FPS, Boxes(rows * np.float32([1, 1, 1, 1, 0]), rows[:, 4]))


TRACKERS = {
    "BoT-SORT": partial(
        ultralytics, "BoT-SORT", match_thresh=0.8, fuse_score=True, track_buffer=30
    ),
    "ours, at once": engine,
    "ours, with the lag": ours,
}

if __name__ == "__main__":
    # Schools make one short sequence much fuller or emptier than the next.
    for in_view, seeds in ((50, 4), (300, 1)):
        sequences = [each for seed in range(seeds) for each in pond(in_view, seed)]
        frames = sum(len(each.detections) for each in sequences)
        best = dict.fromkeys(TRACKERS, np.inf)
        for _ in range(REPEATS):
            for name, tracker in TRACKERS.items():
                start = time.process_time()
                for sequence in sequences:
                    tracker(sequence.detections)
                best[name] = min(best[name], 1000 * (time.process_time() - start) / frames)
        print(f"{sum(len(each.truth) for each in sequences) / frames:.0f} fish a frame")
        for name, each_ms in best.items():
            print(f"  {name:20} {each_ms:6.2f} ms, {each_ms / best['BoT-SORT']:.2f} of BoT-SORT's")
