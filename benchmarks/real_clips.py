"""Checks of `aqua count` on real sonar clips that need no labels.

python benchmarks/real_clips.py DATA [--only smolts] [--model FILE]

A count should not change when a clip is exported in another way, and it should follow a plain
count of bright peaks where echoes lie apart.
"""

import argparse
import csv
import logging
import tempfile
from pathlib import Path

import av
import cv2
import numpy as np

import aqua_sensing as aqua

RIVER = "sonar-didson-fish-clips"
# The ranges of all but the smolts are assumed, and so are all the ping rates.
CLIPS = {
    "smolts": ("sonar-real-schools/smolts.mov", 5.83, 8),
    "tank": ("sonar-real-schools/tank-stills", 5, 1),
    "lamprey1": (f"{RIVER}/lamprey1.avi", 10.42, 10),
    "lamprey2": (f"{RIVER}/lamprey2.avi", 10.42, 10),
    "lamprey5": (f"{RIVER}/lamprey5.avi", 10.42, 10),
    "pike1": (f"{RIVER}/pike1.avi", 5.42, 10),
}
# A peak is this far above the clip's median, which gives about 330 a frame in the smolts.
PEAK_LEVELS = 40
# The near half of the smolts' school, in pixels from the top. The rest is bed and shadow.
SMOLT_ROWS = slice(250, 440)
# Echoes lie apart in a square of this side that holds at most this many peaks.
SQUARE_PX, APART_PEAKS = 38, 12


def regraded(curve):
    table = np.clip(255 * curve(np.arange(256) / 255), 0, 255).round().astype(np.uint8)
    return lambda frames: [table[frame] for frame in frames]


def resized(factor):
    method = cv2.INTER_AREA if factor < 1 else cv2.INTER_CUBIC
    return lambda frames: [cv2.resize(f, None, None, factor, factor, method) for f in frames]


VARIANTS = {
    "Pictures": list,
    "Mirrored": lambda frames: [cv2.flip(frame, 1) for frame in frames],
    "Backwards": lambda frames: frames[::-1],
    "Size 0.7": resized(0.7),
    "Size 1.5": resized(1.5),
    "Gamma 0.7": regraded(lambda level: level**0.7),
    "Gamma 1.4": regraded(lambda level: level**1.4),
    "Dimmed": regraded(lambda level: 0.6 * level),
}


def read(path):
    if path.is_dir():
        return [cv2.imread(str(each)) for each in sorted(path.glob("*.png"))]
    with av.open(str(path)) as video:
        return [frame.to_ndarray(format="bgr24") for frame in video.decode(video=0)]


def count_variant(frames, **options):
    with tempfile.TemporaryDirectory() as folder:
        for number, frame in enumerate(frames):
            cv2.imwrite(f"{folder}/{number:04}.bmp", frame)
        return aqua.count(folder, f"{folder}/out", **options)["in_view"]["mean"]


def against_peaks(path, out, range_m):
    """Detections and peaks of each frame: in the near school, and where its echoes lie apart."""
    greys = np.float32([cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY) for frame in read(path)])
    picture = next(aqua.open_recording(path, aqua.Sonar(range_m=range_m)).frames())
    picture, median = picture.info.geometry.picture, np.median(greys, axis=0)
    with (out / "detections.csv").open() as table:
        rows = [row for row in csv.DictReader(table) if row["verdict"] in ("fish", "brief")]
    frames, x_m, y_m = (np.float32([row[key] for row in rows]) for key in ("frame", "x_m", "y_m"))
    u, v = picture.to_pixels(x_m, y_m)
    edges = [np.arange(SMOLT_ROWS.start, SMOLT_ROWS.stop + 1, SQUARE_PX)]
    edges.append(np.arange(0, greys.shape[2], SQUARE_PX))
    found, peaks = [], []
    for number, grey in enumerate(greys):
        excess = cv2.GaussianBlur(grey - median, (0, 0), 1)
        peak = (excess == cv2.dilate(excess, np.ones((5, 5)))) & (excess > PEAK_LEVELS)
        peaks.append(np.histogram2d(*np.nonzero(peak), edges)[0])
        found.append(np.histogram2d(v[frames == number], u[frames == number], edges)[0])
    found, peaks = np.array(found), np.array(peaks)
    for title, squares in (("Near school", peaks >= 0), ("Echoes apart", peaks <= APART_PEAKS)):
        ours, theirs = ((each * squares).sum(axis=(1, 2)) for each in (found, peaks))
        print(
            f"{title}: {ours.mean():.0f} fish and {theirs.mean():.0f} peaks a frame, "
            f"ratio {ours.sum() / theirs.sum():.2f}, "
            f"correlation {np.corrcoef(ours, theirs)[0, 1]:.2f}"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", action="append", choices=CLIPS)
    parser.add_argument("--model")
    arguments = parser.parse_args()
    logging.disable(logging.WARNING)
    settings = aqua.Settings().with_model(arguments.model)
    print("| Clip | Fish in view | " + " | ".join(VARIANTS) + " |")
    print("|---" * (len(VARIANTS) + 2) + "|")
    with tempfile.TemporaryDirectory() as folder:
        for name in arguments.only or CLIPS:
            path, range_m, fps = CLIPS[name]
            path, options = arguments.data / path, {"range_m": range_m, "fps": fps}
            options["settings"], frames = settings, read(path)
            in_view = aqua.count(path, Path(folder, name), detections=True, **options)["in_view"]
            means = [count_variant(vary(frames), **options) for vary in VARIANTS.values()]
            # A share of less than one fish would only magnify single detections.
            cells = [
                f"{mean / in_view['mean'] - 1:+.0%}" if in_view["mean"] >= 1 else f"{mean:.2f}"
                for mean in means
            ]
            least = "at least " * in_view["at_least"]
            print(
                f"| {name} | {least}{in_view['mean']:.4g} | " + " | ".join(cells) + " |", flush=True
            )
        if Path(folder, "smolts").exists():
            against_peaks(arguments.data / CLIPS["smolts"][0], Path(folder, "smolts"), 5.83)


if __name__ == "__main__":
    main()
