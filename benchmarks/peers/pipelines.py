"""The peers from file to result. Each is made by a call, and gives what `ours.py` gives."""

import multiprocessing
import os
import time
from functools import cache
from itertools import chain, count, islice, repeat
from unittest.mock import patch

import av
import cv2
import numpy as np
import torch
from av.video.reformatter import VideoReformatter
from threadpoolctl import threadpool_limits
from ultralytics import YOLO
from ultralytics.engine import results
from ultralytics.trackers import BOTSORT, BYTETracker
from ultralytics.utils import ROOT, YAML, IterableSimpleNamespace

from aqua_sensing.core.cores import usable_threads
from aqua_sensing.core.detections import Boxes
from aqua_sensing.core.stage import InParallel
from aqua_sensing.detection.decoding import long_side_first
from aqua_sensing.detection.detector import boxes_in_metres
from aqua_sensing.detection.runtime import Model
from aqua_sensing.detection.temporal import temporal_picture
from aqua_sensing.formats.recording import open_recording
from aqua_sensing.imaging.preprocess import Preprocessor
from aqua_sensing.reef import job as reef_job
from aqua_sensing.settings import Settings
from peers import PEERS, ours
from peers.runtimes import Network

# Both more accurate and quicker than the defaults, on the ponds.
BYTETRACK = {"fuse_score": False, "track_buffer": 5}
BATCH = 4
STOCK_PINGS = 50  # Of each log, or it would take minutes.


def tracker_settings(name, **changes):
    return IterableSimpleNamespace(**YAML.load(ROOT / f"cfg/trackers/{name}.yaml") | changes)


def fans(log):
    """A peer gets our reader and our denoised, temporal pictures, on which it was trained."""
    return Preprocessor(Settings().imaging, ours.SITE).run(open_recording(log).frames())


def in_metres(rows, grid, zoom=1.0):
    xylwa = np.reshape(rows, (-1, 9))[:, :5] / (zoom, zoom, zoom, zoom, 1) - (0.5, 0.5, 0, 0, 0)
    boxes = long_side_first(Boxes(xylwa, np.ones(len(xylwa))))
    return boxes_in_metres(boxes.xylwa, boxes.scores, grid).xylwa


def stock(folder, runtime, size):
    """`default` is `YOLO.track` as it comes. `botsort` has every core, and no optical flow."""
    network, peer = YOLO(folder / "yolo11n.pt"), PEERS["sonar"]
    network.predict(np.zeros((*size, 3), np.uint8), imgsz=size)

    def pictures(log):
        """Widened to the input's shape, since this peer takes Ultralytics' grey bars for fish."""
        for fan in islice(fans(log), STOCK_PINGS):
            picture = temporal_picture(fan)
            beside = max(fan.grid.height * size[1] // size[0] - fan.grid.width, 0)
            yield fan, cv2.copyMakeBorder(picture, 0, 0, 0, beside, 0, value=peer.padding)

    def default(log):
        for number, (fan, picture) in enumerate(pictures(log)):
            (result,) = network.track(picture, imgsz=size, persist=number > 0)
            rows = result.obb.data.numpy()
            yield in_metres(np.pad(rows, ((0, 0), (0, 9 - rows.shape[1]))), fan.grid)

    def botsort(log):
        torch.set_num_threads(usable_threads())
        tracker = BOTSORT(tracker_settings("botsort", gmc_method=None))
        limits = {"conf": peer.min_score, "iou": peer.max_overlap}
        for fan, picture in pictures(log):
            (result,) = network.predict(picture, imgsz=size, **limits)
            yield in_metres(tracker.update(result.obb.cpu().numpy()), fan.grid)

    return ours.each_log({"default": default, "botsort": botsort}[runtime])


def _follow(item):
    global _tracker
    task, number, rows = item
    if number == 0:
        _tracker = BYTETracker(tracker_settings("bytetrack", **BYTETRACK))
    if task == "obb":
        return _tracker.update(results.OBB(rows[:, [0, 1, 2, 3, 6, 4, 5]], None))
    return _tracker.update(results.Boxes(rows, None))


class Tuned:
    """One thread reads, one on each core infers, and another process tracks.

    ByteTrack is mostly Python, and would hold up the threads of its own process.
    """

    def __init__(self, folder, runtime, size):
        torch.set_num_threads(1)
        threadpool_limits(1)
        self._follower = multiprocessing.get_context("fork").Pool(1)
        # The tracker cannot be shared out, so it must never wait for a core.
        os.nice(max(10 - os.nice(0), 0))
        self.network = Network(folder, runtime, size, BATCH)

    def tracks(self, pictures):
        fitted = map(self.network.fitted, pictures)
        batches = iter(lambda: list(islice(fitted, BATCH)), [])
        found = chain.from_iterable(InParallel(self.network.rows, usable_threads()).run(batches))
        items = zip(repeat(self.network.peer.task), count(), found)
        return list(self._follower.imap(_follow, items, chunksize=BATCH))


def sonar(*variant):
    tuned = Tuned(*variant)

    def track(log):
        grids = []
        pictures = (grids.append(fan.grid) or temporal_picture(fan) for fan in fans(log))
        for rows, grid in zip(tuned.tracks(pictures), grids, strict=True):
            yield in_metres(rows, grid, tuned.network.zoom(grid.height, grid.width))

    return ours.each_log(track)


def decoded(video):
    """Converting whole frames and shrinking them with OpenCV is quicker than FFmpeg's scaling."""
    reformatter = VideoReformatter()
    with av.open(video) as container:
        for frame in container.decode(video=0):
            yield reformatter.reformat(frame, format="bgr24", threads=1).to_ndarray()


def video(*variant):
    tuned = Tuned(*variant)

    def run(source):
        tracks = tuned.tracks(decoded(next(source.glob("*.mp4"))))
        return ours.Round(len(tracks), time.perf_counter())

    return run


class InOurPlace(Model):
    """Our model's card with the peer's network, in the job's worker processes too."""

    def __init__(self, *variant):
        super().__init__(ours.MODELS["reef"], threads=1)
        self._variant, self.detect = variant, Network(*variant).detect

    def __reduce__(self):
        return _in_our_place, self._variant


@cache
def _in_our_place(*variant):
    return InOurPlace(*variant)


def reef(*variant):
    """Our job with the peer in place of our network, since keypoints alone are no inventory."""
    return patch.object(reef_job, "reef_model", lambda *_: _in_our_place(*variant))(ours.reef())


TUNED = {"sonar": sonar, "camera": video, "shrimp": video, "reef": reef}
