"""HOTA and identity switches of our methods and of three peers, on identical detections.

Each peer has three settings tuned in turn for each data set, on seeds that are not scored.
Ours keeps its defaults throughout.
"""

import argparse
import json
from functools import partial
from pathlib import Path

from scoring import fill_gaps, score
from sequences import pond, zebrafish
from trackers import PEERS, ours

TUNING_SEED = 100
OURS = {
    "likelihood (default)": {},
    "likelihood, no lag": {"lag_s": 0},
    "proximity-iou": {"method": "proximity-iou"},
    "bot-sort": {"method": "bot-sort"},
    "strong-sort": {"method": "strong-sort"},
}


def data_sets(data: Path) -> dict:
    """How to make each set's sequences, and how many seeds are tuned on and scored."""
    return {
        "zebrafish": (partial(zebrafish, data), 2, 20),
        "pond 20": (partial(pond, 20), 2, 8),
        "pond 60": (partial(pond, 60), 1, 4),
        "pond 300": (partial(pond, 300, seconds=6), 1, 2),
    }


def run(tracker, sequences, *, also_filled: bool = False) -> dict:
    truths, results = (
        [each.truth for each in sequences],
        [tracker(each.detections) for each in sequences],
    )
    scores = score(truths, results)
    if also_filled:
        scores["filled"] = score(truths, [fill_gaps(result) for result in results])
    return scores


def tuned_peer(name: str, tuning, scored) -> dict:
    tracker, choices = PEERS[name]
    best = {setting: values[0] for setting, values in choices.items()}
    top = run(partial(tracker, name, **best), tuning)["hota"]
    for setting, values in choices.items():
        for value in values[1:]:
            hota = run(partial(tracker, name, **best | {setting: value}), tuning)["hota"]
            if hota > top:
                top, best = hota, best | {setting: value}
    return run(partial(tracker, name, **best), scored, also_filled=True) | {"settings": best}


def show(name: str, scores: dict) -> None:
    print(f"  {name:28} HOTA {scores['hota']:5.1f}  switches {scores['switches']:5}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds zebrafish-3dzef-tracks")
    parser.add_argument("--cache", type=Path, help="a JSON file that keeps the peers' scores")
    parser.add_argument("--ours", nargs="*", default=list(OURS), choices=list(OURS))
    parser.add_argument("--only", default="", help="the start of a data set's name")
    arguments = parser.parse_args()
    cache = arguments.cache
    known = json.loads(cache.read_text()) if cache and cache.exists() else {}
    for title, (make, tuning_seeds, seeds) in data_sets(arguments.data).items():
        if not title.startswith(arguments.only):
            continue
        tuning = [each for seed in range(tuning_seeds) for each in make(TUNING_SEED + seed)]
        scored = [each for seed in range(seeds) for each in make(seed)]
        frames = sum(len(each.detections) for each in scored)
        in_view = sum(len(each.truth) for each in scored) / frames
        print(f"{title}: {frames} frames, {in_view:.1f} fish a frame")
        for name in PEERS:
            key = f"{title}/{name}"
            known[key] = known.get(key) or tuned_peer(name, tuning, scored)
            if cache:
                cache.write_text(json.dumps(known, indent=1))
            show(name, known[key])
            show(f"{name}, gaps filled", known[key]["filled"])
        for name in arguments.ours:
            show(name, run(partial(ours, **OURS[name]), scored))


if __name__ == "__main__":
    main()
