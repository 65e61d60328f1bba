"""Accuracy by density, or speed, of sonar detectors on unseen simulated scenes.

python benchmarks/detection.py [--model sonar-fish --model echo --model FILE] [--speed-only]
"""

import argparse
import itertools
import time
from collections import deque
from dataclasses import replace

import numpy as np

from aqua_sensing.core.context import Placement
from aqua_sensing.core.cores import usable_threads
from aqua_sensing.core.stage import InParallel
from aqua_sensing.detection.stage import DetectionStage
from aqua_sensing.imaging.preprocess import Preprocessor
from aqua_sensing.settings import Settings
from aqua_sensing.settings.site import Site
from aqua_sensing.simulation.pond.random_echo import pond_echo
from aqua_sensing.simulation.presets import load_scene
from aqua_sensing.simulation.simulation import Simulation
from aqua_sensing.training.sonar_fish.scenes import coverage, random_scene, stocked
from aqua_sensing.training.sonar_fish.scoring import Score

FIRST_SEED = 1_000_000  # Far beyond the training clips'.
COVERAGES = (0.0, 0.01, 0.025, 0.05, 0.1, 0.2, 0.35)
SCORED_PINGS = (0, 4, 9, 14, 19)


def pond(seed):
    """The 2 m, 80 degree, 512-beam pond with its pipe and bubbles, at a random depth and echo.

    Its fish-sized bracket is left out: telling that from a resting fish takes a track.
    """
    random = np.random.default_rng(seed)
    changes = [f"plan.tiers=[{random.uniform(0.2, 1.8)}]", "fish.layer_depth_m="]
    scene = load_scene("pond", changes)
    scenery = scene.scenery.model_copy(update={"fixtures": scene.scenery.fixtures[:1]})
    return scene.model_copy(update={"echo": pond_echo(seed), "scenery": scenery})


def anywhere(seed):
    """Any sonar, grey scale and fish size, as in training."""
    return random_scene(seed, river=False)


def scored_frames(family, wanted, seeds):
    for seed in seeds:
        scene = family(seed)
        simulation = Simulation(stocked(scene, wanted, seed), seed)
        preprocessor = Preprocessor(Settings().imaging, Site())
        pings = itertools.islice(simulation.frames(), SCORED_PINGS[-1] + 1)
        for index, (frame, truth) in enumerate(pings):
            (image,) = preprocessor.step(frame)
            if index in SCORED_PINGS:
                yield image, truth


def accuracy(detectors, family, scenes):
    print(f"\n{family.__name__}: precision / recall / F1 (false boxes a frame, if empty)\n")
    print("| Coverage | Fish a frame | " + " | ".join(detectors) + " |")
    print("|---" * (len(detectors) + 2) + "|")
    scores = {name: [Score() for _ in COVERAGES] for name in detectors}
    for row, wanted in enumerate(COVERAGES):
        seeds, covered = range(FIRST_SEED + row * scenes, FIRST_SEED + (row + 1) * scenes), []
        for image, truth in scored_frames(family, wanted, seeds):
            covered.append(coverage(truth, image.info.geometry))
            for name, detector in detectors.items():
                scores[name][row].add(detector.detect(image), truth)
        here = [each[row] for each in scores.values()]
        cells = [
            f"{s.precision:.3f} / {s.recall:.3f} / {s.f1:.3f}"
            if wanted
            else f"{s.false / len(covered):.2f}"
            for s in here
        ]
        fish = (here[0].found + here[0].missed) / len(covered)
        print(f"| {np.mean(covered):.1%} | {fish:.0f} | " + " | ".join(cells) + " |", flush=True)
    means = [f"{np.mean([s.f1 for s in each[1:]]):.3f}" for each in scores.values()]
    print("| Mean F1 | | " + " | ".join(means) + " |")
    apart = [f"{np.mean([f for s in each for f in s.apart]):.3f}" for each in scores.values()]
    print("| Recall of fish half a length apart | | " + " | ".join(apart) + " |")
    ratios = [np.concatenate([s.length_ratios for s in each[:4]]) for each in scores.values()]
    lengths = [f"{np.median(each) - 1:+.1%}" if len(each) else "" for each in ratios]
    print("| Length error, to 5% | | " + " | ".join(lengths) + " |")


def speed(stages):
    simulation = Simulation(load_scene("pond", ["plan.tiers=[0.9]"]), FIRST_SEED)
    tier = [frame for frame, _ in simulation.frames()]
    loose = [replace(frame, info=replace(frame.info, placement=Placement())) for frame in tier]
    ways = {"Preprocessing": iter}
    for name, stage in stages.items():
        ways[f"{name}, a ping on each core"] = InParallel(stage.step, usable_threads()).run
        ways[f"{name}, one at a time"] = stage.run
    print("\nMean ms a 512-beam ping with preprocessing, best of 5 runs: wall clock (CPU time)\n")
    print("| | A survey's tier | No site file |\n|---|---|---|")
    for label, detect in ways.items():
        cells = []
        for frames, site in ((tier, simulation.site), (loose, Site())):
            runs = []
            for _ in range(5):
                start = np.array([time.perf_counter(), time.process_time()])
                deque(detect(Preprocessor(Settings().imaging, site).run(frames)), 0)
                runs.append(np.array([time.perf_counter(), time.process_time()]) - start)
            cells.append("{:.2f} ({:.2f})".format(*np.min(runs, axis=0) * 1000 / len(frames)))
        print(f"| {label} | " + " | ".join(cells) + " |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", action="append")
    parser.add_argument("--scenes", type=int, default=10, help="for each density")
    parser.add_argument("--pond-only", action="store_true")
    parser.add_argument("--speed-only", action="store_true")
    arguments = parser.parse_args()
    stages = {
        model: DetectionStage(Settings(detection={"model": model}), Site())
        for model in arguments.model or ["sonar-fish", "echo"]
    }
    if arguments.speed_only:
        speed(stages)
    else:
        detectors = {model: stage.detector for model, stage in stages.items()}
        for family in (pond,) if arguments.pond_only else (pond, anywhere):
            accuracy(detectors, family, arguments.scenes)


if __name__ == "__main__":
    main()
