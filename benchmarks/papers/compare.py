"""Trains each paper's network beside its baseline, and prints one table. Needs the train extra.

OMP_NUM_THREADS=1 python benchmarks/papers/compare.py DATA OUT

DATA holds deepfish-yolo and shrimp-photos-yolo. Run it again to go on after an interruption.
Whatever OUT holds is reused, so give a new one after a change to the code or data.
"""

import argparse
import sys
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from pictures import prepared
from trials import OURS, TRIALS, bundled, milliseconds, result

from aqua_sensing.training.datasets.metrics import Ranking

RESAMPLES = 500
HEADER = (
    "| Data | Network | Width | mAP50 | mAP50-95 | Parameters, M | CPU, ms "
    "| Gain claimed | Gain found | Verdict |\n" + "|---" * 10 + "|"
)


def figures(run, repeats=None):
    """With `repeats`, recordings count that many times each, and only mAP50 is of use."""
    found, labels, hits = np.argsort(-run["scores"], kind="stable"), run["labels"], run["hits"]
    if repeats is not None:
        found = np.repeat(found, repeats[run["found_in"][found]])
        labels, hits = np.repeat(labels, repeats[run["labelled_in"]]), hits[:, :1]
    return Ranking(run["scores"][found], run["classes"][found], hits[found], labels).figures(0)


def gain(run, baselines, repeats=None):
    ours, *theirs = (figures(each, repeats)["map50"] for each in (run, *baselines))
    return ours - np.mean(theirs)


def seed_variance(baselines):
    return np.var([figures(run)["map50"] for run in baselines], ddof=1)


def noise(run, baselines, least_variance):
    """Two deviations of the gain, from the choice of held-out recordings and from the seeds."""
    count, random = int(run["recordings"]), np.random.default_rng(0)
    draws = random.multinomial(count, np.full(count, 1 / count), RESAMPLES)
    recordings = np.var([gain(run, baselines, repeats) for repeats in draws])
    seeds = max(seed_variance(baselines), least_variance) * (1 + 1 / len(baselines))
    return 2 * np.sqrt(recordings + seeds)


def rows(trial, dataset, baselines, others, least_variance):
    networks = {f"`{trial.baseline}`": baselines}
    networks |= {f"`{name}`": [run] for name, run in others.items()}
    verdicts = [("", "", "")]
    for name, run in others.items():
        found, within = gain(run, baselines), noise(run, baselines, least_variance)
        verdict = "not shown" if abs(found) <= within else "ahead" if found > 0 else "behind"
        verdicts.append((trial.claims[name], f"{round(found, 3) + 0:+.3f} ± {within:.3f}", verdict))
    if trial.baseline == OURS:
        networks[f"`{OURS}`, as bundled"] = [baselines[0] | bundled(dataset)]
        verdicts.append(verdicts[0])
    times = milliseconds([runs[0]["model"] for runs in networks.values()], dataset)
    title = trial.title
    for (name, runs), time, verdict in zip(networks.items(), times, verdicts, strict=True):
        scores = [
            ", ".join(f"{figures(run)[key]:.3f}" for run in runs) for key in ("map50", "map50_95")
        ]
        width, millions = 1 if OURS in name else trial.width, runs[0]["parameters"] / 1e6
        cells = (title, name, f"{width:g}", *scores, f"{millions:.2f}", f"{time:.1f}", *verdict)
        yield "| " + " | ".join(cells) + " |"
        title = ""


def compare(data, out, longer, full_width):
    def trained(name, seed=0):
        run = result(trial, name, seed, dataset, out)
        print(f"{name}, seed {seed}: mAP50 {figures(run)['map50']:.3f}", file=sys.stderr)
        return run

    out, finished = out / f"longer{longer}", []
    for usual in TRIALS:
        trial = replace(usual, steps=usual.steps * longer, width=1 if full_width else usual.width)
        dataset = prepared(trial.source, data, out, longer)
        others = {name: trained(name) for name in trial.claims}
        baselines = [trained(trial.baseline, seed) for seed in (0, 1)]
        finished.append((trial, dataset, baselines, others))
    # Two seeds may agree by chance, so no trial is taken to be steadier than the average one.
    least_variance = np.mean([seed_variance(baselines) for _, _, baselines, _ in finished])
    print(HEADER, *(row for each in finished for row in rows(*each, least_variance)), sep="\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--longer", type=int, default=1, help="times the steps and pictures")
    parser.add_argument("--full-width", action="store_true", help="narrow no network")
    cv2.setNumThreads(1)
    compare(**vars(parser.parse_args()))
