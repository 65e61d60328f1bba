"""Preparing a peer and timing a pipeline. Each function is run in a process of its own."""

import json
import logging
import statistics
import sys
import time
from contextlib import redirect_stdout
from typing import NamedTuple

import numpy as np
import psutil

from peers import PEERS, accuracy, ours

CALIBRATION_BATCHES = 12
STOCK = ("default", "botsort")


class Timing(NamedTuple):
    frame_ms: float
    busy_cores: float
    memory_mb: float
    f1: float | None


def train_and_export(folder, data):
    from peers import examples, runtimes, training

    peer, weights = PEERS[folder.name], folder / "yolo11n.pt"
    draw_batch, random = examples.BATCHES[folder.name](data), np.random.default_rng(1)
    folder.mkdir(parents=True, exist_ok=True)
    pictures = [picture for _ in range(CALIBRATION_BATCHES) for picture, _ in draw_batch(random)]
    with redirect_stdout(sys.stderr):
        if not weights.exists():
            training.train(peer.task, peer.classes, draw_batch, peer.steps, weights)
        runtimes.export(weights, pictures)


def score_sizes(folder, scored):
    """Keeps the peer's accuracy at each of its input sizes."""
    from peers import pipelines, runtimes

    def score(runtime, size):
        if folder.name == "sonar":
            tracks = pipelines.sonar(folder, runtime, size)(scored).tracks
            return accuracy.tracked_f1(tracks, scored)
        return accuracy.mean_precision(folder.name, scored, runtimes.Network(folder, runtime, size))

    sizes = PEERS[folder.name].sizes
    scores = {runtime: [score(runtime, size) for size in sizes] for runtime in ("bf16", "int8")}
    (folder / "accuracy.json").write_text(json.dumps(scores))


def time_pipeline(folder, runtime, size, source, least_s):
    """Three or more rounds fill `least_s`, and fewer must fill twice that."""
    logging.disable(logging.WARNING)
    if runtime == "ours":
        run = ours.JOBS[folder.name]()
    else:
        from peers import pipelines

        make = pipelines.stock if runtime in STOCK else pipelines.TUNED[folder.name]
        run = make(folder, runtime, size)
    rounds_s, busy = [], []
    while not rounds_s or sum(rounds_s) < least_s * (1 if len(rounds_s) > 2 else 2):
        start_s, used_s = time.perf_counter(), cpu_s()
        frames, ended_s, tracks = run(source)
        rounds_s.append(ended_s - start_s)
        busy.append((cpu_s() - used_s) / (time.perf_counter() - start_s))
    warm = slice(len(rounds_s) // 2, None)  # A worker process may take seconds to start.
    return Timing(
        1000 * statistics.median_low(rounds_s[warm]) / frames,
        statistics.median(busy[warm]),
        sum(process.memory_full_info().pss for process in processes()) / 1e6,
        tracks and accuracy.tracked_f1(tracks, source),
    )


def processes():
    return [psutil.Process(), *psutil.Process().children(recursive=True)]


def cpu_s():
    return sum(sum(process.cpu_times()[:4]) for process in processes())
