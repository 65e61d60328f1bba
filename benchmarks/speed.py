"""Every ratio of docs/speed.md from one run: each job beside YOLO11n, and the graph's CPU time.

pip install '.[train]' openvino nncf lap
python benchmarks/speed.py DATA KEPT [--only sonar --only graph]

DATA is the folder of public recordings. KEPT keeps the inputs and the peers, which the first run
trains and exports. Delete a peer's folder there if the pictures that it is given have changed.
"""

import json
import re
import sys
import tempfile
from importlib.metadata import version
from pathlib import Path

from inputs import apart, made
from jobs import CASES, frames_in, header, interfaces, parser_of, row, timed
from peers import PEERS, accuracy, trials

from aqua_sensing.core.cores import usable_threads

TOLERANCE = 0.01
"""A peer may give up this much accuracy for speed."""
TIMED = {
    "sonar": "scored-sonar",
    "camera": "camera-long",
    "shrimp": "tray-long",
    "reef": "reef-long",
}
GRAPH_CASES = ("pond-long", "scan", "reef-long")
NAMES = {
    "ours": "Ours",
    "default": "Stock: `YOLO.track` as it comes",
    "botsort": "Stock: torch on every core, BoT-SORT",
    "onnx": "ONNX Runtime",
    "bf16": "OpenVINO, bfloat16",
    "int8": "OpenVINO, int8",
}
FEATURES = ("avx2", "avx512f", "avx_vnni", "avx512_vnni", "avx512_bf16", "amx_bf16", "amx_int8")
FEATURES += ("asimd", "asimddp", "bf16", "i8mm", "sve")


def describe_machine():
    about = Path("/proc/cpuinfo").read_text()
    name = re.search(r"(?:model name|CPU part)\s*: (.*)", about)[1]
    family = re.findall(r"cpu (family)\s*: (.*)", about)[:1]
    features = ", ".join(feature for feature in FEATURES if feature in about.split())
    print(f"{usable_threads()} cores of", ", ".join([name, *map(" ".join, family)]), end="")
    print(f", with {features}.")
    print(", ".join(f"{name} {version(name)}" for name in ("torch", "openvino", "onnxruntime")))


def prepared(folder, data, scored):
    """The peer's accuracy at each input size, by runtime."""
    if not (folder / "accuracy.json").exists():
        print(f"Preparing {folder}", file=sys.stderr)
        if not (folder / "int8/model.bin").exists():
            apart(trials.train_and_export, folder, data)
        apart(trials.score_sizes, folder, scored)
    scores = json.loads((folder / "accuracy.json").read_text())
    return {"onnx": scores["bf16"]} | scores


def compare(job, data, kept, least_s):
    """Prints the job's table, and returns its ratios."""
    folder, sizes = kept / "models" / job, PEERS[job].sizes
    source, scored = made(TIMED[job], data, kept), made(f"scored-{job}", data, kept)
    scores = prepared(folder, data, scored)
    ours = apart(trials.time_pipeline, folder, "ours", None, source, least_s)
    our_score = ours.f1 or apart(accuracy.mean_precision, job, scored)
    needed = min(max(map(max, scores.values())), our_score) - TOLERANCE

    def show(runtime, size, timing, score):
        row(
            *(NAMES[runtime], "{} x {}".format(*size) if size else "", f"{timing.frame_ms:.2f}"),
            *(f"{timing.frame_ms / ours.frame_ms:.1f}", f"{timing.f1 or score:.3f}"),
            *(f"{timing.busy_cores:.2f}", f"{timing.memory_mb:.0f}"),
        )
        return timing.frame_ms / ours.frame_ms, NAMES[runtime], timing.f1 or score, our_score

    def peer(runtime, size, score=0):
        timing = apart(trials.time_pipeline, folder, runtime, size, source, least_s)
        return show(runtime, size, timing, score)

    measure = "F1" if job == "sonar" else "mAP50-95"
    header(job.title(), "Input", "ms a frame", "Times ours", measure, "Cores busy", "MB")
    show("ours", None, ours, our_score)
    ratios, accurate = {}, []
    if job == "sonar":
        ratios["Sonar, beside stock Ultralytics"] = min(peer(r, sizes[-1]) for r in trials.STOCK)
    for runtime, own in scores.items():
        # The smallest input that is accurate enough, or else the most accurate.
        at = next(at for at, score in enumerate(own) if score >= min(needed, max(own)))
        ratio = peer(runtime, sizes[at], own[at])
        accurate += [ratio] * (own[at] >= needed)
    return ratios | {f"{job.title()}, beside its fastest peer": min(accurate)}


def graph_costs(data, kept):
    sources = {name: made(name, data, kept) for name in GRAPH_CASES}
    header("Job", "Frames", "Command, CPU s", "Graph, CPU s", "Ratio")
    for name, source in sources.items():
        with tempfile.TemporaryDirectory() as scratch:
            job, out = CASES[name][0], Path(scratch)
            words = interfaces(job, source, out)
            command, graph = (timed(words[way]).cpu_s for way in ("command", "graph"))
            frames = f"{frames_in(out / 'command'):,}"
        row(f"`{job}`", frames, f"{command:.1f}", f"{graph:.1f}", f"{graph / command:.2f}")


def main():
    parser = parser_of(__doc__, [*PEERS, "graph"])
    parser.add_argument("--seconds", type=float, default=5, help="to time each pipeline for")
    given = parser.parse_args()
    describe_machine()
    ratios = {}
    for part in given.only or [*PEERS, "graph"]:
        if part == "graph":
            graph_costs(given.data, given.kept)
        else:
            ratios |= compare(part, given.data, given.kept, given.seconds)
    if ratios:
        header("Job", "Times as fast", "The peer", "Its accuracy", "Ours")
        for label, (ratio, name, *scores) in ratios.items():
            row(label, f"{ratio:.1f}", name, *(f"{score:.3f}" for score in scores))


if __name__ == "__main__":
    main()
