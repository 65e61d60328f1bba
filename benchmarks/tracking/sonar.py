"""Verdicts, identities, length and speed of the whole sonar pipeline on simulated pings."""

import argparse
import time
from collections import Counter
from dataclasses import replace

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from aqua_sensing.core.context import Placement
from aqua_sensing.core.settings import load
from aqua_sensing.core.tracks import Verdict
from aqua_sensing.counting import pipeline as stages
from aqua_sensing.settings import Settings
from aqua_sensing.simulation.pond.scene import Scene
from aqua_sensing.simulation.simulation import Simulation
from aqua_sensing.training.sonar_fish.scenes import visible

SAME_FISH_M = 0.04
CLUTTER = {
    "fixtures": [
        {"x_m": 1.65, "y_m": 3.05, "heading_deg": 60, "length_m": 0.6, "width_m": 0.03},
        {"x_m": 1.2, "y_m": 4.15, "heading_deg": 105, "length_m": 0.15, "level_db": 22},
    ],
    "bubbles": [{"x_m": 1.5, "y_m": 4.6}, {"x_m": 1.6, "y_m": 3.8, "rate_hz": 30, "level_db": 24}],
}
LONG, SHORT = {"tiers": [0.8, 1.2], "dwell_s": 10}, {"tiers": 10, "dwell_s": 1.2}
SCENES = {
    "no fish, 10 s tiers": Scene(fish={"count": 0}, plan=LONG, scenery=CLUTTER),
    "no fish, 12 ping tiers": Scene(fish={"count": 0}, plan=SHORT, scenery=CLUTTER),
    "4,000 fish, 30% resting": Scene(fish={"count": 4000, "resting_share": 0.3}, plan=LONG),
    "4,000 fish, 12 ping tiers": Scene(fish={"count": 4000}, plan=SHORT),
    "4,000 fish, 30% at rest, 12 ping tiers": Scene(
        fish={"count": 4000, "resting_share": 0.3}, plan=SHORT
    ),
    "4,000 fish and the clutter": Scene(fish={"count": 4000}, plan=LONG, scenery=CLUTTER),
    "4,000 fish, the sonar sinking": Scene(fish={"count": 4000}),
    "20,000 fish, schools of 100": Scene(fish={"count": 20000, "school_size": 100}, plan=LONG),
}
PUBLISHED = ("proximity-iou", "bot-sort", "strong-sort")


def detect(simulation: Simulation, settings: Settings, pings=None) -> tuple[list, tuple]:
    frames, truths = zip(*(pings or simulation.frames()), strict=True)
    for stage in (stages.context_stage, stages.imaging_stage, stages.detection_stage):
        frames = stage(settings, simulation.site).run(frames)
    return list(frames), truths


def follow(detections: list, simulation: Simulation, settings: Settings) -> list:
    provisional = stages.tracking_stage(settings, simulation.site).run(detections)
    return list(stages.clutter_stage(settings, simulation.site).run(provisional))


def compare(frames: list, truths: tuple) -> str:
    tally, last, measures = Counter(), {}, []
    for tracks, truth in zip(frames, truths, strict=True):
        tracks, truth = tracks[tracks.observed], truth[truth.level_db > 0]
        kept = np.isin(tracks.verdicts, (Verdict.FISH, Verdict.BRIEF))
        apart = np.hypot(*(tracks.boxes.xylwa[:, None, :2] - truth.xylwa[:, :2]).transpose(2, 0, 1))
        tally["false"] += (kept & (apart > 2 * SAME_FISH_M).all(axis=1)).sum()
        for row, fish in zip(*linear_sum_assignment(np.minimum(apart, SAME_FISH_M)), strict=True):
            if apart[row, fish] >= SAME_FISH_M:
                continue
            speed = np.hypot(*truth.velocity_m_s[fish])
            kind = "resting" if speed < 0.03 else "swimming"
            tally.update({kind: 1, f"{kind} kept": int(kept[row])})
            if tracks.verdicts[row] == Verdict.FISH:
                key = tracks.info.segment, truth.ids[fish]
                tally["switches"] += last.get(key, tracks.ids[row]) != tracks.ids[row]
                last[key] = tracks.ids[row]
                found = tracks.boxes.xylwa[row, 2], np.hypot(*tracks.velocities[row])
                measures.append((*found, truth.length_m[fish], speed))
    false = f"{tally['false'] / len(frames):.2f} false echoes counted a frame"
    if not measures:
        return false
    length, speed, true_length, true_speed = np.mean(measures, axis=0)
    kinds = [kind for kind in ("swimming", "resting") if tally[kind] > 50]
    shares = ", ".join(f"{tally[f'{kind} kept'] / tally[kind]:.1%} of {kind}" for kind in kinds)
    errors = f"length {length / true_length - 1:+.1%}, speed {speed / true_speed - 1:+.1%}"
    return f"{shares} kept; {errors}; {tally['switches']} switches; {false}"


def identities(frames: list, truths: tuple) -> str:
    """IDF1 of the followed fish against the visible ones, and tracks for each fish that passed."""
    together, tracked, passed = Counter(), Counter(), Counter()
    for tracks, truth in zip(frames, truths, strict=True):
        tracks, truth = tracks.followed(), truth[visible(truth)]
        fish = truth.ids + 10**7 * tracks.info.segment
        rows, columns = np.nonzero(
            cdist(tracks.boxes.xylwa[:, :2], truth.xylwa[:, :2]) < truth.length_m / 3
        )
        together.update(zip(tracks.ids[rows].tolist(), fish[columns].tolist(), strict=True))
        tracked.update(tracks.ids.tolist())
        passed.update(fish.tolist())
    if not together:
        return ""
    at = tuple(np.unique(ids, return_inverse=True)[1] for ids in np.transpose(list(together)))
    shared = np.zeros([ids.max() + 1 for ids in at])
    shared[at] = list(together.values())
    idf1 = 2 * shared[linear_sum_assignment(-shared)].sum() / (tracked.total() + passed.total())
    tracks_a_fish = len(tracked) / sum(sightings >= 4 for sightings in passed.values())
    return f"IDF1 {idf1:.3f}, {tracks_a_fish:.2f} tracks a fish"


def sinking(simulation: Simulation):
    """From the surface to the bottom at 0.2 m/s, as a rig reports it."""
    for time_s in np.arange(85) / 10:
        frame, truth = simulation.ping(time_s, 0.2 + 0.2 * time_s)
        yield replace(frame, info=replace(frame.info, placement=Placement(settled=False))), truth


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--set", action="append", default=[], metavar="GROUP.KEY=VALUE")
    arguments = parser.parse_args()
    settings = load(Settings, None, arguments.set)
    for title, scene in SCENES.items():
        simulation = Simulation(scene, arguments.seed)
        detections, truths = detect(
            simulation, settings, "sinking" in title and sinking(simulation)
        )
        start = time.process_time()
        frames = follow(detections, simulation, settings)
        each_ms = 1000 * (time.process_time() - start) / len(frames)
        boxes = np.mean([len(each.boxes) for each in detections])
        print(
            f"{title}: {boxes:.0f} echoes and {each_ms:.2f} ms a frame; {compare(frames, truths)}"
        )
        print(f"  {identities(frames, truths)}")
        for name in PUBLISHED if "resting" in title or "schools" in title else ():
            changed = load(Settings, None, [*arguments.set, f"tracking.method={name}"])
            frames = follow(detections, simulation, changed)
            print(f"  {name:22} {identities(frames, truths)}", flush=True)


if __name__ == "__main__":
    main()
