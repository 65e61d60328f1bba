"""Accuracy of `aqua reef` on unseen simulated surveys: python benchmarks/reef.py

With --data, the folder of public recordings, it also counts false units in real reef-free pings.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import cv2
import numpy as np

from aqua_sensing.core.context import FrameInfo
from aqua_sensing.core.frames import SonarFrame
from aqua_sensing.core.geometry import FanGeometry
from aqua_sensing.core.settings import load
from aqua_sensing.detection.runtime import Model
from aqua_sensing.formats.oculus.log import write_oculus_log
from aqua_sensing.reef.job import reef
from aqua_sensing.reef.ping.reading import reading_stage
from aqua_sensing.simulation.reef.scene import ReefScene
from aqua_sensing.simulation.study.reef import MODEL, ReefScore, trial
from aqua_sensing.training.jobs.evaluate import evaluate

FIRST_SEED = 3000
SCENES = {
    "standard": [],
    "wide": ["sonar.fov_deg=130", "sonar.aperture_deg=20", "sonar.beams=256"],
    "section": ["look.drawing=section", "look.concrete_db=4", "look.gamma=0", "reef.yaw_deg=0"],
    "small": ["reef.size_m=[1.2,1.6]", "reef.pit_depth_m=[0.2,0.5]"],
    "turned": ["reef.yaw_deg=90", "seabed.slope_deg=5", "sailing.roll_deg=5"],
    "steep": ["reef.max_tilt_deg=30", "reef.least_tilt=1", "reef.tilted=1", "reef.frames=0.6"],
    "rough": [
        *("seabed.rocks=14", "seabed.rock_m=[1.5,3]", "seabed.ripple_m=0.08", "seabed.schools=6"),
        *("reef.spacing_m=[8,12]", "reef.frames=0.3"),
    ],
    "crossed": [
        *("sailing.lines=1", "sailing.crossing_lines=6", "sailing.crossing_deg=60"),
        *("reef.units_per_line=6", "reef.spacing_m=[8,12]", "reef.yaw_deg=90", "reef.frames=0.3"),
    ],
}
# The real frames do not state their range.
ASSUMED_RANGES_M = (10, 20, 40)


def keypoints(model: str, folder: Path, surveys: int) -> None:
    module = "aqua_sensing.training.reef_pictures"
    command = [sys.executable, "-m", module, folder / "strips", "--train=0", f"--test={surveys}"]
    subprocess.run(command, check=True)
    found = evaluate(model, folder / "strips", folder / "scores", report=False)
    print(f"{found['frames']} pings: pose mAP50 {found['pose']['map50']:.3f}", end=", ")
    print(f"mAP50-95 {found['pose']['map50_95']:.3f}; box mAP50 {found['map50']:.3f}")
    for name, each in found["classes"].items():
        print(f"  {name:7} {each['labels']:5} labels, pose AP50 {each['pose_map50']:.3f}")


def surveyed(model: str, folder: Path, name: str, seeds: range) -> ReefScore:
    scene, out = load(ReefScene, None, SCENES[name]), folder / "trial"
    scores = [trial(scene, out, seed=seed, model=model, overwrite=True)[1] for seed in seeds]
    return ReefScore.pooled(scores)


def show(name: str, score: ReefScore) -> None:
    print(f"{name}: {score.once} of {score.passed_over} units listed once, {score.false} false")
    print("  median errors:", ", ".join(f"{k} {v:.3f}" for k, v in score.median_errors().items()))
    tilts, areas = score.errors("tilt_deg"), score.errors("subsidence_m2")
    print(f"  worst tilt {np.abs(tilts).max():.1f}, over 2.5 degrees: {sum(np.abs(tilts) > 2.5)}")
    pits = np.array([match.true["subsidence_m2"] > 0 for match in score.matches])
    shares = score.errors("subsidence_m2", relative=True)
    bias = f"bias {np.median(shares):.3f}, " if len(shares) else ""
    print(f"  {pits.sum()} pits: {bias}{sum(shares == -1)} missed", end="")
    print(f", {np.count_nonzero(areas[~pits])} false")
    for key, errors, rows in ("tilt_sd_deg", tilts, ...), ("subsidence_sd_m2", areas, pits):
        misses = np.abs(errors / np.array([m.listed[key] for m in score.matches], float))[rows]
        print(f"  beyond 1, 2, 3 {key}: {[int(sum(misses > n)) for n in (1, 2, 3)]}")
    headed = [match.listed["heading_deg"] is not None for match in score.matches]
    if len(turns := np.abs((score.errors("heading_deg")[headed] + 45) % 90 - 45)):
        crossed = sum(match.true["crossed"] for match in score.matches)
        print(f"  headings for {len(turns)} of {crossed} crossed", end=", ")
        print(f"median error {np.median(turns):.1f}, worst {turns.max():.1f}", flush=True)


def real_frames(model: str, folder: Path, data: Path) -> None:
    files = sorted(data.glob("oculus-objects-yolo/*/images/*.png"), key=lambda file: file.name)
    echoes = [cv2.imread(str(file), cv2.IMREAD_GRAYSCALE) for file in files]
    reading = reading_stage(Model(model), live=True)
    for range_m in ASSUMED_RANGES_M:
        frames = []
        for number, echo in enumerate(echoes):
            bearings = np.radians(np.linspace(65, -65, echo.shape[1]))
            fan = FanGeometry(bearings, 0.0, range_m / len(echo), len(echo))
            frames.append(SonarFrame(FrameInfo(1.8e9 + number / 5, fan), echo))
        counts = [len(ping.units) for _, ping in reading.run(frames)]
        write_oculus_log(folder / "real.oculus", frames)
        listed = reef(folder / "real.oculus", folder / "real", model=model, overwrite=True)["reefs"]
        print(
            f"{len(frames)} real frames taken as {range_m} m: {sum(counts)} false sightings", end=""
        )
        print(f" in {np.count_nonzero(counts)} frames, {listed['count']} false units listed")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default=MODEL)
    parser.add_argument("--surveys", type=int, default=1, help="of each scene")
    parser.add_argument("--scene", action="append", choices=SCENES, help="default: all")
    parser.add_argument("--keypoints", type=int, metavar="SURVEYS", help="score the network too")
    parser.add_argument("--data", type=Path)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if given.keypoints:
            keypoints(given.model, folder, given.keypoints)
        scores = []
        for name in given.scene or SCENES:
            first = FIRST_SEED + 100 * list(SCENES).index(name)
            scores.append(surveyed(given.model, folder, name, range(first, first + given.surveys)))
            show(name, scores[-1])
        show("all", ReefScore.pooled(scores))
        if given.data:
            real_frames(given.model, folder, given.data)


if __name__ == "__main__":
    main()
