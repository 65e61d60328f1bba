"""Each tracker as a function from a sequence's detections to a table of boxes."""

import logging
import os
from types import SimpleNamespace

import numpy as np
from sequences import FPS

from aqua_sensing.core.detections import Boxes
from aqua_sensing.tracking.follower import Follower
from aqua_sensing.tracking.settings import TrackingSettings

os.environ |= {"YOLO_OFFLINE": "true", "YOLO_AUTOINSTALL": "false"}
logging.disable(logging.INFO)


def ours(detections: list[np.ndarray], **settings) -> np.ndarray:
    follower, frames = Follower(TrackingSettings(**settings)), []
    for frame, rows in enumerate(detections):
        xylwa = rows * np.float32([1, 1, 1, 1, 0])
        frames += follower.step(frame / FPS, Boxes(xylwa, rows[:, 4]))
    frames += follower.flush()
    return _table([(each.ids, each.boxes.xylwa[:, :4]) for each in frames])


def ultralytics(name: str, detections: list[np.ndarray], **settings) -> np.ndarray:
    """Without camera motion or appearance, since there are no pictures."""
    from ultralytics.engine.results import Boxes as TheirBoxes
    from ultralytics.trackers import BOTSORT, BYTETracker

    fixed = {"track_high_thresh": 0.25, "track_low_thresh": 0.1, "new_track_thresh": 0.25}
    fixed |= {"gmc_method": None, "with_reid": False, "proximity_thresh": 0.5}
    arguments = SimpleNamespace(**fixed, appearance_thresh=0.8, **settings)
    tracker = {"BoT-SORT": BOTSORT, "ByteTrack": BYTETracker}[name](arguments)
    return _from_corners(
        [tracker.update(TheirBoxes(_corners(rows), (4000, 4000))) for rows in detections]
    )


def strongsort(name: str, detections: list[np.ndarray], **settings) -> np.ndarray:
    """Every box gets the same embedding, which leaves its motion gate and cost."""
    from boxmot.trackers.box.strongsort.tracker import StrongSort

    tracker = StrongSort(max_cos_dist=0.4, nn_budget=1, **settings)
    tracker.cmc = None
    picture = np.zeros((8, 8, 3), np.uint8)
    return _from_corners(
        [
            tracker._track_detections(_corners(rows), picture, np.ones((len(rows), 4), np.float32))
            for rows in detections
        ]
    )


# The values to try for each setting, the default first.
_ULTRALYTICS = {
    "match_thresh": (0.8, 0.9, 0.98),
    "fuse_score": (True, False),
    "track_buffer": (30, 5),
}
_BOXMOT = {"max_iou_dist": (0.7, 0.85, 0.95), "n_init": (3, 1), "max_age": (30, 5)}
PEERS = {
    "BoT-SORT": (ultralytics, _ULTRALYTICS),
    "ByteTrack": (ultralytics, _ULTRALYTICS),
    "StrongSORT": (strongsort, _BOXMOT),
}


def _corners(rows: np.ndarray) -> np.ndarray:
    centre, half = rows[:, :2], rows[:, 2:4] / 2
    return np.column_stack([centre - half, centre + half, rows[:, 4], 0 * rows[:, 4]])


def _from_corners(outputs: list[np.ndarray]) -> np.ndarray:
    frames = [np.asarray(rows).reshape(-1, 8) for rows in outputs]
    return _table(
        [
            (rows[:, 4], np.hstack([(rows[:, :2] + rows[:, 2:4]) / 2, rows[:, 2:4] - rows[:, :2]]))
            for rows in frames
        ]
    )


def _table(frames: list[tuple[np.ndarray, np.ndarray]]) -> np.ndarray:
    ids, boxes = zip(*frames, strict=True)
    frame = np.repeat(np.arange(len(frames)), [len(each) for each in ids])
    return np.column_stack([frame, np.concatenate(ids), np.concatenate(boxes)])
