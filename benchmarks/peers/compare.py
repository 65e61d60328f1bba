"""Our pipeline beside two made of Ultralytics, on the same simulated pings, from file to tracks.

pip install '.[train]' openvino lap
python benchmarks/peers/compare.py OUT/yolo11n.pt

`benchmarks/detection_peer.py` trains that model on the data of `sonar-fish`.
"""

import argparse
import os
import pickle
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

HERE = Path(__file__).parent
sys.path.append(str(HERE.parent))

COVERAGES = (0.025, 0.05, 0.1, 0.2)
WARM_UP_PINGS = 2


def write_logs(folder, first_seed):
    """A log for each density after a very short one, and the truth of each ping."""
    from detection import pond

    from aqua_sensing.formats.oculus.log import write_oculus_log
    from aqua_sensing.simulation.simulation import Simulation
    from aqua_sensing.training.sonar_fish.scenes import stocked

    truths = []
    for number, coverage in enumerate(COVERAGES, 1):
        seed = first_seed + number
        frames, truth = zip(
            *Simulation(stocked(pond(seed), coverage, seed), seed).frames(), strict=True
        )
        write_oculus_log(folder / f"{number}.oculus", frames)
        truths.append(truth)
    write_oculus_log(folder / "0.oculus", frames[:WARM_UP_PINGS])
    (folder / "truth").write_bytes(pickle.dumps(truths))


def run(name, model, folder):
    logs = sorted(folder.glob("*.oculus"))
    started_at = time.time()
    words = [sys.executable, HERE / "pipelines.py", name, model, folder / name, *logs]
    _, status, usage = os.wait4(subprocess.Popen(words).pid, 0)
    if status:
        sys.exit(f"{name} failed")
    return started_at, usage.ru_maxrss / 1024


def report(runs, folder):
    import numpy as np

    from aqua_sensing.core.detections import Boxes
    from aqua_sensing.training.sonar_fish.scoring import Score

    truths = pickle.loads((folder / "truth").read_bytes())
    pings = sum(map(len, truths))
    print(f"{pings} simulated pings of 512 beams; F1 of the tracked boxes\n")
    print("| Pipeline | ms a ping | Times ours | Start-up s | Peak MB | F1 | F1 by density |")
    print("|---" * 7 + "|")
    ours_s = None
    for name, (started_at, peak_mb) in runs.items():
        ready_at, seconds, found = pickle.loads((folder / name).read_bytes())
        scores, ours_s = [Score() for _ in truths], ours_s or seconds
        for score, log, truth in zip(scores, found, truths, strict=True):
            for xylwa, fish in zip(log, truth, strict=True):
                score.add(Boxes(xylwa, np.ones(len(xylwa))), fish)
        f1 = [score.f1 for score in scores]
        print(
            f"| {name} | {1000 * seconds / pings:.1f} | {seconds / ours_s:.1f} "
            f"| {ready_at - started_at:.1f} | {peak_mb:.0f} | {np.mean(f1):.3f} "
            f"| {', '.join(f'{each:.2f}' for each in f1)} |"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("--seed", type=int, default=1_100_000)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        # In a process of its own: a child's peak memory starts from its parent's.
        with ProcessPoolExecutor(1) as worker:
            worker.submit(write_logs, folder, given.seed).result()
        model = shutil.copy(given.model, folder / "peer.pt")
        run("export", model, folder)
        models = {"ours": "", "stock": model, "tuned": folder / "peer_openvino_model"}
        report({name: run(name, model, folder) for name, model in models.items()}, folder)


if __name__ == "__main__":
    main()
