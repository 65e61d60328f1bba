"""The cost of a replay through the graph, beside that of the command.

python benchmarks/graph_replay.py [--frames 1000]
"""

import argparse
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from aqua_sensing.jobs.simulate import simulate
from aqua_sensing.simulation.presets import load_scene


def measure(*words):
    def cpu_s():
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    started = time.perf_counter(), cpu_s()
    subprocess.run(
        [sys.executable, "-m", "aqua_sensing.cli", *words], check=True, capture_output=True
    )
    return time.perf_counter() - started[0], cpu_s() - started[1]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--frames", type=int, default=1000)
    frames = parser.parse_args().frames
    with tempfile.TemporaryDirectory() as folder:
        survey = Path(folder) / "survey"
        scene = load_scene(
            "pond", ["plan.tiers=10", "plan.sweeps=1", f"plan.dwell_s={frames / 100}"]
        )
        simulate(scene, survey)
        runs = {
            "aqua stock": measure("stock", survey, "--out", f"{folder}/command"),
            "aqua launch replay": measure(
                "launch", "replay", f"input:={survey}", f"out:={folder}/graph"
            ),
        }
    print(f"{scene.frame_count:,} simulated pings of {scene.sonar.beams} beams, start-up included")
    for name, (wall_s, cpu_s) in runs.items():
        print(
            f"{name:20} {wall_s:5.1f} s, {1000 * cpu_s / scene.frame_count:5.1f} ms of CPU a frame"
        )


if __name__ == "__main__":
    main()
