"""One pipeline from logs to tracks, in a process of its own. `compare.py` starts it.

python pipelines.py NAME MODEL OUT LOG...
"""

import os
import pickle
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import numpy as np

from aqua_sensing.formats.recording import open_recording
from aqua_sensing.settings import Settings
from aqua_sensing.settings.site import Site, Stock

SITE = Site(stock=Stock(length_m=0.152))
SIZE = (512, 640)
# Chosen for the highest F1 on other scenes.
MIN_SCORE, MAX_OVERLAP = 0.2, 0.4


def ours(model):
    from aqua_sensing.counting.pipeline import analyse
    from aqua_sensing.detection.stage import DetectionStage

    settings = Settings()
    detection = DetectionStage(settings, SITE)

    def track(log):
        found = []
        results = SimpleNamespace(
            add_image=lambda image: None,
            add_tracks=lambda tracks: found.append(tracks.fish().boxes.xylwa),
        )
        analyse(open_recording(log).frames(), settings, SITE, results, detection)
        return found

    return track


def load_yolo(model):
    os.environ |= {"YOLO_OFFLINE": "true", "YOLO_AUTOINSTALL": "false", "YOLO_VERBOSE": "false"}
    sys.modules["openvino_telemetry"] = None  # It would report the import.
    from ultralytics import YOLO

    return YOLO(model, task="obb")


def ultralytics(model, tracker):
    """It gets our reader and our denoised, temporal pictures, on which it was trained."""
    network = load_yolo(model)
    import torch
    from ultralytics.trackers import BOTSORT, BYTETracker
    from ultralytics.utils import ROOT, YAML, IterableSimpleNamespace

    from aqua_sensing.core.detections import Boxes
    from aqua_sensing.detection.decoding import long_side_first
    from aqua_sensing.detection.detector import boxes_in_metres
    from aqua_sensing.detection.temporal import temporal_picture
    from aqua_sensing.imaging.preprocess import Preprocessor

    # The sonar is still, so BoT-SORT is spared its optical flow.
    defaults = YAML.load(ROOT / f"cfg/trackers/{tracker}.yaml") | {"gmc_method": None}
    kind = {"botsort": BOTSORT, "bytetrack": BYTETracker}[tracker]

    def track(log):
        follower, found = kind(IterableSimpleNamespace(**defaults)), []
        for image in Preprocessor(Settings().imaging, SITE).run(open_recording(log).frames()):
            picture = temporal_picture(image)
            (result,) = network.predict(picture, imgsz=SIZE, conf=MIN_SCORE, iou=MAX_OVERLAP)
            torch.set_num_threads(os.cpu_count())  # Ultralytics lowers it.
            rows = np.asarray(follower.update(result.obb.cpu().numpy())).reshape(-1, 9)
            boxes = long_side_first(Boxes(rows[:, :5] - (0.5, 0.5, 0, 0, 0), rows[:, 6]))
            found.append(boxes_in_metres(boxes.xylwa, boxes.scores, image.grid).xylwa)
        return found

    return track


PIPELINES = {
    "ours": ours,
    "stock": lambda model: ultralytics(model, "botsort"),
    "tuned": lambda model: ultralytics(model, "bytetrack"),
}

if __name__ == "__main__":
    name, model, out, warm_up, *logs = sys.argv[1:]
    if name == "export":
        load_yolo(model).export(format="openvino", imgsz=SIZE)
        sys.exit()
    track = PIPELINES[name](model)
    track(warm_up)
    ready_at, start = time.time(), time.perf_counter()
    found = [track(log) for log in logs]
    Path(out).write_bytes(pickle.dumps((ready_at, time.perf_counter() - start, found)))
