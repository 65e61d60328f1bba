"""Our jobs from file to result, through the public functions. Imports neither torch nor a peer."""

import tempfile
import time
from functools import partial
from types import SimpleNamespace
from typing import NamedTuple

import aqua_sensing
from aqua_sensing.detection.stage import DetectionStage
from aqua_sensing.settings.site import Site, Stock

SITE = Site(stock=Stock(length_m=0.152))
MODELS = {"camera": "camera-fish", "shrimp": "shrimp", "reef": "reef-simulated"}


class Round(NamedTuple):
    frames: int
    ended_s: float
    tracks: list | None = None
    """For sonar: the tracked boxes of each ping of each log."""


def each_log(track):
    def run(ponds):
        tracks = [list(track(log)) for log in sorted(ponds.glob("*.oculus"))]
        return Round(sum(map(len, tracks)), time.perf_counter(), tracks)

    return run


def sonar():
    settings = aqua_sensing.Settings()
    detection = DetectionStage(settings, SITE)

    def track(log):
        found = []
        results = SimpleNamespace(
            add_image=lambda image: None,
            add_tracks=lambda tracks: found.append(tracks.fish().boxes.xylwa),
        )
        frames = aqua_sensing.open_recording(log).frames()
        aqua_sensing.analyse(frames, settings, SITE, results, detection)
        return found

    return each_log(track)


def video(function):
    """Until the last frame's tracks are written. A peer makes no report, so ours is left out."""

    def run(source):
        times_s = []
        with tempfile.TemporaryDirectory() as out:
            job = getattr(aqua_sensing, function)
            summary = job(source, out, progress=lambda *_: times_s.append(time.perf_counter()))
        return Round(summary["frames"], times_s[-1])

    return run


def reef():
    def run(source):
        with tempfile.TemporaryDirectory() as out:
            summary = aqua_sensing.map_reef(source, out, model=MODELS["reef"])
            return Round(summary["frames"], time.perf_counter())

    return run


JOBS = {
    "sonar": sonar,
    "camera": partial(video, "camera"),
    "shrimp": partial(video, "measure_shrimp"),
    "reef": reef,
}
