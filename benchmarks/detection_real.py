"""Fish found and false tracks of the whole pipeline on the real, model-labelled DIDSON clips.

python benchmarks/detection_real.py DATA [--model sonar-fish --model echo] [--range-m 5]
"""

import argparse
import json
from collections import defaultdict
from pathlib import Path

import numpy as np

from aqua_sensing.counting.pipeline import analyse
from aqua_sensing.formats.recording import open_recording
from aqua_sensing.settings import Settings
from aqua_sensing.settings.site import Site, Sonar

LABELS = Path(__file__).with_name("detection_labels.json")
NEAR_PX = 20
# A fish can be seen a little before and after its labelled path.
SLACK_FRAMES = 10


class Sightings:
    """Each counted track's frames and places in the video."""

    def __init__(self):
        self.tracks = defaultdict(list)

    def add_image(self, image):
        pass

    def add_tracks(self, tracks):
        fish = tracks.followed()
        places = tracks.info.geometry.picture.to_pixels(*fish.boxes.xylwa[:, :2].T)
        for track, u, v in zip(fish.ids, *places, strict=True):
            self.tracks[track].append((tracks.info.sequence, u, v))


def on_path(track, path):
    frames, u, v = np.transpose(track)
    labelled, *place = np.transpose(path)
    offset = np.hypot(
        u - np.interp(frames, labelled, place[0]), v - np.interp(frames, labelled, place[1])
    )
    in_time = (frames >= labelled[0] - SLACK_FRAMES) & (frames <= labelled[-1] + SLACK_FRAMES)
    return frames[in_time & (offset <= NEAR_PX)]


def judge(tracks, labels):
    """A track is false unless half of it lies on one labelled fish."""
    false = sum(
        all(
            len(on_path(track, path)) < len(track) / 2 for path in labels["clear"] + labels["faint"]
        )
        for track in tracks
    )
    followed = []
    for path in labels["clear"]:
        seen = {frame for track in tracks for frame in on_path(track, path)}
        followed.append(np.mean([frame in seen for frame in range(path[0][0], path[-1][0] + 1)]))
    return f"{len(tracks)} | {', '.join(f'{share:.0%}' for share in followed) or 'none'} | {false}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", action="append")
    parser.add_argument("--range-m", type=float)
    arguments = parser.parse_args()
    print(
        "| Clip | Detector | Tracks | Frames in which each clear fish is followed | False tracks |"
    )
    print("|---|---|---|---|---|")
    for name, labels in json.loads(LABELS.read_text())["clips"].items():
        sonar = Sonar(range_m=arguments.range_m or labels["range_m"], fov_deg=29)
        recording = open_recording(arguments.data / "sonar-didson-fish-clips" / name, sonar)
        frames = list(recording.frames())
        for model in arguments.model or ["sonar-fish", "echo"]:
            seen = Sightings()
            analyse(frames, Settings(detection={"model": model}), Site(sonar=sonar), seen)
            print(f"| {name} | {model} | {judge(list(seen.tracks.values()), labels)} |")


if __name__ == "__main__":
    main()
