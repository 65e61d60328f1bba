"""Write simulated shrimp trays: videos with their truth, or labelled pictures."""

from __future__ import annotations

import datetime
import itertools
import json
import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import yaml

from aqua_sensing.core.cores import usable_threads
from aqua_sensing.core.detections import Boxes
from aqua_sensing.core.progress import Progress, reported
from aqua_sensing.report.folder import ResultsFolder
from aqua_sensing.report.video import VideoWriter
from aqua_sensing.simulation.shrimp.scene import ShrimpScene
from aqua_sensing.simulation.shrimp.stills import stills
from aqua_sensing.simulation.shrimp.tray import Tray
from aqua_sensing.simulation.shrimp.truth import BOXES_HEADER, ClipTruth, overall
from aqua_sensing.training.datasets.yolo import yolo_text

PICTURES_OF_A_TRAY = 3
# Of every this many trays, the last is held out.
TRAYS_PER_HELD_OUT = 40
TRAYS_PER_PROCESS = 50


def simulate_shrimp(
    scene: ShrimpScene,
    out: str | Path,
    *,
    seed: int = 0,
    overwrite: bool = False,
    progress: Progress | None = None,
) -> dict[str, Any]:
    """Write a video for each camera, day and hour. Returns the content of `truth.json`."""
    names = [f"tray{number + 1}" for number in range(scene.cameras)]
    days = range(0, scene.days * scene.days_apart, scene.days_apart)
    plan = list(itertools.product(days, sorted(set(scene.hours)), range(scene.cameras)))
    count, clips = max(round(scene.duration_s * scene.fps), 1), []
    with ResultsFolder(out, overwrite=overwrite, kind="survey") as folder:
        boxes = folder.table("truth.csv", BOXES_HEADER)
        for clip, (day, hour, camera) in enumerate(plan):
            midnight = datetime.datetime.combine(scene.first_day, datetime.time())
            start = midnight + datetime.timedelta(days=day, hours=hour)
            truth = ClipTruth(f"{names[camera]}_{start:%Y-%m-%d_%H-%M-%S}.mp4", scene.mm_per_px)
            frames = Tray(scene, seed, camera, clip, day, hour).frames()
            video = VideoWriter(folder.path(truth.file), quality=21)
            try:
                for number, (picture, seen) in enumerate(itertools.islice(frames, count)):
                    video.add(picture, number / scene.fps)
                    for row in truth.add(number, seen):
                        boxes.add_row(*row)
                    if progress:
                        progress(clip * count + number + 1, len(plan) * count)
            finally:
                video.close()
            clips.append({"camera": names[camera], "start": start.isoformat(), **truth.describe()})
        described = {
            "format_version": 1,
            "seed": seed,
            "scene": scene.model_dump(mode="json"),
            "mm_per_px": scene.mm_per_px,
            "frames": len(plan) * count,
            **overall([animal for clip in clips for animal in clip["animals"]]),
            "clips": clips,
        }
        folder.write_text("truth.json", json.dumps(described, indent=2) + "\n")
        cameras = {name: {"mm_per_px": scene.mm_per_px} for name in names}
        site = {"format_version": 1, "name": "Simulated shrimp pond", "cameras": cameras}
        folder.write_text("site.yaml", yaml.safe_dump(site, sort_keys=False))
    return described


def simulate_pictures(
    scene: ShrimpScene,
    out: str | Path,
    count: int,
    *,
    seed: int = 0,
    overwrite: bool = False,
    progress: Progress | None = None,
) -> None:
    """Write a dataset of oriented boxes for `aqua train` and `aqua evaluate`, split by tray."""
    trays = -(-count // PICTURES_OF_A_TRAY)
    workers = min(usable_threads(), 1 + trays // TRAYS_PER_PROCESS)
    with ResultsFolder(out, overwrite=overwrite, kind="dataset") as folder:
        about = {"format_version": 1, "sensor": "camera", "names": ["shrimp"]}
        root = folder.path("data.yaml").parent
        splits = {_split(tray) for tray in range(trays)}
        about |= {split: f"images/{split}" for split in sorted(splits)}
        folder.write_text("data.yaml", yaml.safe_dump(about, sort_keys=False))
        write = partial(_write_tray, scene, seed, count, root)
        context = multiprocessing.get_context("spawn")
        with ProcessPoolExecutor(workers, context, cv2.setNumThreads, (1,)) as pool:
            written = (
                pool.map(write, range(trays), chunksize=8)
                if workers > 1
                else map(write, range(trays))
            )
            for _ in reported(written, trays, progress):
                pass


def _split(tray: int) -> str:
    return "train" if (tray + 1) % TRAYS_PER_HELD_OUT else "val"


def _write_tray(scene: ShrimpScene, seed: int, count: int, root: Path, tray: int) -> None:
    own = range(min(PICTURES_OF_A_TRAY, count - tray * PICTURES_OF_A_TRAY))
    pictures, labels = (root / kind / _split(tray) for kind in ("images", "labels"))
    for place in (pictures, labels):
        place.mkdir(parents=True, exist_ok=True)
    for number, (content, size, xylwa) in zip(own, stills(scene, seed, tray), strict=False):
        name = f"seed{seed}-tray{tray}_{number}"
        boxes = Boxes(xylwa, np.ones(len(xylwa)), np.zeros(len(xylwa), np.int64))
        (pictures / f"{name}.jpg").write_bytes(content)
        (labels / f"{name}.txt").write_text(yolo_text(boxes, size, oriented=True))
