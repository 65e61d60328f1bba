"""Trajectories with known identities, and the noisy boxes that every tracker is given.

A table has a row per box: frame from 0, id, centre x and y, width, height.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from aqua_sensing.simulation.pond.scene import Scene
from aqua_sensing.simulation.simulation import Simulation

FPS = 10
DROPPED = 0.1
# The standard deviation of a box's centre and size, as a share of its sides.
JITTER = 0.05
PIXELS_PER_M = 400
# Fish a frame: the sonar's range in metres, and the stock that gives about that many.
PONDS = {20: (2.0, 3100), 50: (2.0, 7250), 60: (2.0, 8900), 300: (3.0, 13000)}
# A fish that returns after longer is a new identity, as no tracker could know it again.
NEW_VISIT_FRAMES = 15


@dataclass(frozen=True)
class Sequence:
    truth: np.ndarray
    detections: list[np.ndarray]
    """For each frame: centre x and y, width, height, score."""


def zebrafish(data: Path, seed: int) -> list[Sequence]:
    """The top camera of 3D-ZeF, at every sixth frame."""
    sequences = []
    for path in sorted((data / "zebrafish-3dzef-tracks").glob("gt_*.txt")):
        rows = np.loadtxt(path, delimiter=",")
        rows = rows[(rows[:, 0] - 1) % 6 == seed % 6]
        corner, size = rows[:, 7:9], rows[:, 9:11]
        truth = np.column_stack([(rows[:, 0] - 1) // 6, rows[:, 1], corner + size / 2, size])
        sequences.append(observe(truth, [seed, len(sequences)]))
    return sequences


def pond(in_view: int, seed: int, seconds: float = 10) -> list[Sequence]:
    """The upright bounds of simulated fish, in schools of five, while they are in the beam."""
    range_m, stock = PONDS[in_view]
    scene = Scene(
        fish={"count": stock, "school_size": 5, "resting_share": 0.05},
        sonar={"range_m": range_m},
        plan={"tiers": [1.0], "dwell_s": seconds, "ping_rate_hz": FPS},
    )
    rows, visits = [], {}
    for frame, (_, everything) in enumerate(Simulation(scene, seed).truths()):
        fish = everything[everything.in_aperture]
        for id_, (x, y, length, width, angle) in zip(fish.ids, fish.xylwa.tolist(), strict=True):
            visit, last = visits.get(id_, (0, -np.inf))
            visit = visit if frame - last <= NEW_VISIT_FRAMES else len(rows) + 1
            visits[id_] = visit, frame
            cos, sin = abs(np.cos(angle)), abs(np.sin(angle))
            box = (range_m - y, range_m - x, sin * length + cos * width, cos * length + sin * width)
            rows.append((frame, visit, *np.multiply(box, PIXELS_PER_M)))
    return [observe(np.array(rows), [seed, in_view])]


def observe(truth: np.ndarray, seed: list[int]) -> Sequence:
    rng = np.random.default_rng(seed)
    kept = rng.permutation(truth[rng.random(len(truth)) >= DROPPED])
    boxes = kept[:, 2:] + JITTER * np.tile(kept[:, 4:], 2) * rng.standard_normal((len(kept), 4))
    scored = np.column_stack([boxes, rng.uniform(0.6, 0.95, len(kept))]).astype(np.float32)
    frames = range(int(truth[:, 0].max()) + 1)
    return Sequence(truth, [scored[kept[:, 0] == frame] for frame in frames])
