"""Trains YOLO11n-obb on the data of `sonar-fish`, for a given time. Needs the train extra.

python benchmarks/detection_peer.py DATA OUT --minutes 5

OUT/yolo11n.onnx then goes to `detection.py --model`, and OUT/yolo11n.pt to `peers/compare.py`.
Crops are enlarged so that a pond's fan is about 600 px wide: at their own scale the fish are
thinner than YOLO's finest cell.
"""

import argparse
import shutil
from pathlib import Path

import cv2
import numpy as np
import onnx

from aqua_sensing.core.corners import box_corners
from aqua_sensing.detection.model_card import read_card
from aqua_sensing.detection.onnx_session import usable_threads
from aqua_sensing.imaging.fan import BODY_PX
from aqua_sensing.training.datasets.dataset import Dataset, Sample
from aqua_sensing.training.datasets.shapes import Shape
from aqua_sensing.training.fit import fit
from aqua_sensing.training.plan import TrainingPlan
from aqua_sensing.training.sonar_fish.__main__ import BATCH
from aqua_sensing.training.sonar_fish.batches import CROP_PX, random_crop
from aqua_sensing.training.sonar_fish.examples import training_examples

SIZE = 288
ZOOM = SIZE / CROP_PX
CROPS = 30_000


def crops(examples, folder):
    random = np.random.default_rng(0)
    folder.mkdir(parents=True, exist_ok=True)
    for number, index in enumerate(random.integers(len(examples), size=CROPS)):
        crop, rows = random_crop(*examples[index], random)
        path = folder / f"{number}.bmp"
        cv2.imwrite(str(path), cv2.resize(crop, (SIZE, SIZE)))
        corners = box_corners(rows[rows[:, 5] > 0, :5]) * ZOOM
        shapes = [Shape("fish", outline, oriented=True) for outline in corners]
        yield Sample(path, (SIZE, SIZE), shapes, temporal=path)


def train_peer(examples, out, minutes):
    dataset = Dataset("sonar-fish clips", list(crops(examples, out / "crops")), ["fish"], "obb")
    # The crops are augmented already, and exactly as for the bundled model.
    plain = {"mosaic": 0.0, "scale": 0.1, "translate": 0.0, "warmup_epochs": 0.5, "cache": False}
    plain |= {"nbs": BATCH, "workers": usable_threads()}
    plan = TrainingPlan(minutes=minutes, batch=BATCH, sensor="sonar", arguments=plain)
    model = out / "yolo11n.onnx"
    fit(dataset, plan, out / "run", model)
    shutil.copy(out / "run/weights/best.pt", model.with_suffix(".pt"))
    stored = onnx.load(model)
    metadata = {entry.key: entry.value for entry in stored.metadata_props}
    changes = {"size": None, "length_px": BODY_PX * ZOOM, "max_overlap": 0.4, "min_score": 0.3}
    card = read_card(metadata, model).model_copy(update=changes)
    onnx.helper.set_model_props(stored, metadata | card.metadata())
    onnx.save(stored, model)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--minutes", type=float, default=5)
    arguments = parser.parse_args()
    train_peer(training_examples(arguments.data), arguments.out, arguments.minutes)
