"""Time and memory of `aqua count`, start-up and report included: python benchmarks/count.py

The pings are simulated, 512 beams x 400 samples. Longer inputs repeat them with later stamps.
"""

import argparse
import itertools
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

AQUA = [sys.executable, "-m", "aqua_sensing.cli"]
DISTINCT_PINGS = 200
RATE_HZ = 10


def write_logs(folder: Path, lengths: list[int]) -> None:
    from aqua_sensing.core.frames import SonarFrame
    from aqua_sensing.formats.oculus.log import write_oculus_log
    from aqua_sensing.simulation.presets import load_scene
    from aqua_sensing.simulation.simulation import Simulation

    scene = load_scene("pond", ["plan.tiers=[0.8]", f"plan.dwell_s={DISTINCT_PINGS / RATE_HZ}"])
    pings = [frame for frame, _ in Simulation(scene, seed=0).frames()]
    start_s = pings[0].info.time_s
    for length in lengths:
        # Back and forth, so that no fish jumps.
        looped = itertools.islice(itertools.cycle(pings + pings[-2:0:-1]), length)
        frames = (
            SonarFrame(replace(ping.info, time_s=start_s + index / RATE_HZ), ping.echo)
            for index, ping in enumerate(looped)
        )
        write_oculus_log(folder / f"{length}.oculus", frames)


class Cost(NamedTuple):
    wall_s: float
    cpu_s: float
    peak_mb: float


def timed(words: list) -> Cost:
    start = time.perf_counter()
    _, status, usage = os.wait4(subprocess.Popen(words, stdout=subprocess.DEVNULL).pid, 0)
    if status:
        sys.exit(f"failed: {words}")
    cpu_s = usage.ru_utime + usage.ru_stime
    return Cost(time.perf_counter() - start, cpu_s, usage.ru_maxrss / 1024)


def measure(label: str, frames: int, *words: str | Path) -> None:
    wall_s, cpu_s, peak_mb = timed([*AQUA, *words])
    rate = f"{frames / wall_s:9.0f}" if frames > 100 else " " * 9
    print(f"{label:30} {wall_s:7.2f} {cpu_s:7.2f} {rate} {peak_mb:8.0f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--long", type=int, default=11_000, help="pings; an hour is 36000 (7 GB)")
    parser.add_argument("--write", type=Path, help=argparse.SUPPRESS)
    given = parser.parse_args()
    lengths = [10, 1100, given.long]
    if given.write:
        return write_logs(given.write, lengths)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        # In a process of its own: a child's peak memory starts from its parent's.
        subprocess.run([sys.executable, __file__, *sys.argv[1:], "--write", name], check=True)
        out = ("--out", folder / "out", "--overwrite")
        print(f"{'':30} {'wall s':>7} {'CPU s':>7} {'frames/s':>9} {'peak MB':>8}")
        measure("aqua --help", 0, "--help")
        for length in lengths:
            measure(f"count, {length:,} pings", length, "count", folder / f"{length}.oculus", *out)
        measure("info", 0, "info", folder / f"{given.long}.oculus")
        usual = folder / "1100.oculus"
        measure("count --video, 1,100 pings", 1100, "count", usual, "--video", "--mot", *out)
        boxes = (folder / "out/tracks.mot.txt").rename(folder / "boxes.txt")
        measure("track, their boxes", 1100, "track", boxes, "--fps", str(RATE_HZ), *out)


if __name__ == "__main__":
    main()
