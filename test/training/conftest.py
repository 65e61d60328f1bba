from importlib.util import find_spec

import cv2
import numpy as np
import pytest
import yaml

from aqua_sensing.core.corners import box_corners
from aqua_sensing.core.detections import Boxes
from aqua_sensing.training.datasets.shapes import upright
from aqua_sensing.training.datasets.yolo import yolo_text

SIZE = (64, 64)


@pytest.fixture(scope="session", autouse=True)
def train_extra():
    if not all(map(find_spec, ("torch", "ultralytics", "timm", "onnx"))):
        pytest.skip("needs the train extra: pip install '.[train]'")
    import aqua_sensing.training  # noqa: F401 - turns Ultralytics' network use off


def _draw(random, task):
    """A bright bar with a red head, on noise."""
    picture = random.integers(0, 40, (*SIZE, 3), dtype=np.uint8)
    centre, length = random.uniform(22, 42, 2), random.uniform(28, 38)
    angle = random.uniform(-np.pi, np.pi)
    xylwa = np.float32([[*centre, length, 13, angle]])
    ends = centre + np.outer((0.4, -0.4), (np.cos(angle), np.sin(angle))) * length
    cv2.fillConvexPoly(picture, np.int32(box_corners(xylwa)[0]), (220, 220, 220))
    cv2.circle(picture, np.int32(ends[0]).tolist(), 4, (0, 0, 255), -1)
    points = np.float32([np.column_stack([ends, (2, 2)])]) if task == "pose" else None
    boxes = Boxes(xylwa, np.ones(1), np.zeros(1, int), points)
    return picture, boxes if task == "obb" else upright(boxes)


@pytest.fixture(scope="session")
def bars(tmp_path_factory):
    """Makes a YOLO folder with eight pictures in each split."""

    def make(task, splits=("train",)):
        root, random = tmp_path_factory.mktemp(task), np.random.default_rng(0)
        for split in splits:
            for folder in ("images", "labels"):
                (root / folder / split).mkdir(parents=True)
            for number in range(8):
                picture, boxes = _draw(random, task)
                name = f"{split}/{split}clip_{number}"
                cv2.imwrite(str(root / f"images/{name}.png"), picture)
                text = yolo_text(boxes, SIZE, oriented=task == "obb")
                (root / f"labels/{name}.txt").write_text(text)
        about = {"names": ["bar"]} | {split: f"images/{split}" for split in splits}
        if task == "pose":
            about |= {"kpt_shape": [2, 3], "kpt_names": {0: ["head", "tail"]}}
        (root / "data.yaml").write_text(yaml.safe_dump(about))
        return root

    return make


@pytest.fixture(scope="session")
def learn(bars, tmp_path_factory):
    """Fits a narrow network to eight pictures, once. Gives the dataset and both model files."""
    from dataclasses import replace
    from functools import cache

    from aqua_sensing.training.datasets.reading import read_dataset
    from aqua_sensing.training.fit import fit
    from aqua_sensing.training.networks.names import parse_network
    from aqua_sensing.training.plan import TrainingPlan

    off = [
        "mosaic",
        "mixup",
        "scale",
        "translate",
        "degrees",
        "fliplr",
        "flipud",
        "hsv_s",
        "hsv_v",
        "warmup_bias_lr",
    ]
    quick = {"optimizer": "AdamW", "lr0": 0.01, "momentum": 0.9, "warmup_epochs": 0.2, "nbs": 8}
    arguments = dict.fromkeys(off, 0.0) | quick

    @cache
    def learn(name, width):
        source, run = bars(parse_network(name).task), tmp_path_factory.mktemp("run")
        dataset = read_dataset(source)
        plan = TrainingPlan(model=name, width=width, epochs=4, batch=8, arguments=arguments)
        if dataset.task == "pose":
            # The reef preset scores with a sigma of 0.05, and Ultralytics' validator with 0.5.
            plan = plan.model_copy(update={"preset": "general"})
        # Long epochs, since each ends with a checkpoint.
        fit(replace(dataset, samples=dataset.samples * 40), plan, run, run / "model.onnx")
        return source, run / "weights" / "best.pt", run / "model.onnx"

    return learn
