"""Every job through the command, Python and the ROS graph, on a short and a long input.

python benchmarks/jobs.py DATA KEPT [--only school --only scan-long]

DATA is the folder of public recordings, and KEPT keeps the inputs for the next run.
Times include start-up and the report.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from http.client import HTTPConnection
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from inputs import AQUA, made

KINDS = {
    "pond": ("count", "A pond"),
    "school": ("count", "A dense school, real"),
    "wide-fan": ("count", "130 degrees at 10 m"),
    "scan": ("stock", "A scan"),
    "reef": ("reef", "A reef"),
    "tray": ("shrimp", "A tray, 720p"),
    "camera": ("camera", "A pond, 720p"),
}
CASES = {kind + length: case for kind, case in KINDS.items() for length in ("", "-long")}
FUNCTIONS = {"reef": "map_reef", "shrimp": "measure_shrimp"}
MODELS = {"reef": "reef-simulated", "shrimp": "shrimp", "camera": "camera-fish"}
LAUNCH_FILES = {"shrimp": "shrimp_monitor", "camera": "camera_monitor"}


class Cost(NamedTuple):
    wall_s: float
    cpu_s: float
    peak_mb: float


def timed(words):
    with tempfile.TemporaryFile("w+") as said:
        start = time.perf_counter()
        _, status, usage = os.wait4(subprocess.Popen(words, stdout=said, stderr=said).pid, 0)
        if status:
            said.seek(0)
            sys.exit(f"{' '.join(map(str, words))} failed:\n{said.read()}")
    cpu_s = usage.ru_utime + usage.ru_stime
    return Cost(time.perf_counter() - start, cpu_s, usage.ru_maxrss / 1024)


def interfaces(job, source, out):
    model, site = MODELS.get(job, "sonar-fish"), source / "site.yaml"
    options, arguments, keywords = [], [], ""
    if job == "count":
        (source,) = set(source.iterdir()) - {site}
        options, arguments, keywords = ["--site", site], [f"site:={site}"], f", site={str(site)!r}"
    call = (
        f"import aqua_sensing as a; a.{FUNCTIONS.get(job, job)}({str(source)!r}, "
        f"{str(out / 'python')!r}, settings=a.Settings(detection={{'model': {model!r}}}){keywords})"
    )
    arguments += [f"input:={source}", f"out:={out / 'graph'}", f"model:={model}"]
    return {
        "command": [*AQUA, job, source, "--model", model, *options, "--out", out / "command"],
        "python": [sys.executable, "-c", call],
        "graph": [*AQUA, "launch", LAUNCH_FILES.get(job, "replay"), *arguments],
    }


def frames_in(results):
    return json.loads((results / "summary.json").read_bytes())["frames"]


def first_frame_s(results):
    """From typing `aqua review` until its server gives the page a picture."""
    start, words = time.perf_counter(), [*AQUA, "review", results, "--port", "0"]
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        try:
            address = urlsplit(server.stdout.readline().split()[-1].decode())
            page = HTTPConnection(address.hostname, address.port, timeout=60)
            while time.perf_counter() < start + 60:
                page.request("GET", f"/review/{results.name}/api/frames")
                if json.load(page.getresponse()):
                    return time.perf_counter() - start
                time.sleep(0.02)
            sys.exit("the review showed no frame within a minute")
        finally:
            server.kill()


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def header(*names):
    print()
    row(*names)
    print("|---" * len(names) + "|")


def every_interface(names, data, kept, scratch):
    sources = {name: made(name, data, kept) for name in names}
    times = ("Command, s", "Its largest process, MB", "Python, s", "Graph, s", "The graph's CPU")
    header("Job", "Input", "Frames", *times, "Review's first frame, s")
    for name, source in sources.items():
        (job, label), out = CASES[name], scratch / name
        command, python, graph = map(timed, interfaces(job, source, out).values())
        row(
            *(f"`{job}`", label, f"{frames_in(out / 'command'):,}", f"{command.wall_s:.1f}"),
            *(f"{command.peak_mb:.0f}", f"{python.wall_s:.1f}", f"{graph.wall_s:.1f}"),
            f"{graph.cpu_s / command.cpu_s:.2f}x",
            f"{first_frame_s(out / 'command'):.1f}" if job in ("count", "stock") else "",
        )


def other_commands(log, out):
    counted = ("--video", "--mot", "--out", out / "count")
    tracked = (out / "count/tracks.mot.txt", "--fps", "10", "--out", out / "track")
    header("Command", "Seconds", "Its largest process, MB")
    for label, words in {
        "`aqua --help`": ["--help"],
        "`aqua info`, the long pond": ["info", log],
        "`aqua count --video --mot`, the long pond": ["count", log, *counted],
        "`aqua track`, its boxes": ["track", *tracked],
    }.items():
        cost = timed([*AQUA, *words])
        row(label, f"{cost.wall_s:.1f}", f"{cost.peak_mb:.0f}")


def parser_of(description, parts):
    formatter = argparse.RawDescriptionHelpFormatter
    parser = argparse.ArgumentParser(description=description, formatter_class=formatter)
    parser.add_argument("data", type=lambda path: Path(path).absolute())
    parser.add_argument("kept", type=lambda path: Path(path).absolute())
    parser.add_argument("--only", action="append", choices=parts)
    return parser


def main():
    given = parser_of(__doc__, [*CASES, "commands"]).parse_args()
    wanted = given.only or [*CASES, "commands"]
    with tempfile.TemporaryDirectory() as scratch:
        if names := [name for name in wanted if name in CASES]:
            every_interface(names, given.data, given.kept, Path(scratch))
        if "commands" in wanted:
            log = made("pond-long", given.data, given.kept) / "pond.oculus"
            other_commands(log, Path(scratch))


if __name__ == "__main__":
    main()
