"""What is compared, and one network's training and scoring."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import groupby

import numpy as np
import pictures
import torch

from aqua_sensing.detection.runtime import Model
from aqua_sensing.training.datasets.dataset import read_picture
from aqua_sensing.training.datasets.evaluation import Evaluation
from aqua_sensing.training.export import export
from aqua_sensing.training.fit import fit
from aqua_sensing.training.networks.build import build, structure_of
from aqua_sensing.training.plan import TrainingPlan
from aqua_sensing.training.sonar_fish.__main__ import CARD, RATE
from aqua_sensing.training.sonar_fish.network import SonarFishNetwork, save_onnx
from aqua_sensing.training.sonar_fish.tune import TrainingSchedule, train

OURS, BATCH = "sonar-fish", 16
TIMED_PICTURES, ROUNDS = 60, 5


@dataclass(frozen=True)
class Trial:
    title: str
    source: Callable
    baseline: str
    claims: dict[str, str]
    """Each network, and what its paper says that it gains in mAP50."""
    width: float
    steps: int
    """They are rounded to whole epochs."""
    size: int
    test_size: int
    """Test pictures may be larger than the training crops, but are shown at the same scale."""
    arguments: dict = field(default_factory=dict)


TRIALS = [
    Trial("Simulated sonar, upright", pictures.sonar, "yolov8s", {"yolov8s-school": "+0.024"},
          0.25, 550, 128, 256),
    Trial("Real DeepFish", pictures.camera, "yolov8x",
          {"aquayolo": "better", "aquayolo3": "none"}, 0.125, 900, 128, 360),
    Trial("Simulated reefs, keypoints", pictures.reef, "yolov8n-pose",
          {"yolov8n-pose-rfsa": "+0.013", "yolov8n-pose-msa": "-0.006"}, 0.5, 250, 320, 320),
    Trial("Real shrimp, oriented", pictures.shrimp, "yolov8n-obb", {"ar-yolov5n": "none"},
          0.5, 800, 96, 96, {"flipud": 0.5}),
    Trial("Simulated sonar, oriented", pictures.sonar, OURS, {"yolo11n-obb": "none"},
          0.5, 900, 128, 256),
]  # fmt: skip


def result(trial, name, seed, dataset, out):
    """Trains and scores the network, or as much of that as `out` does not hold yet."""
    run = out / f"{name}-width{trial.width:g}-steps{trial.steps}-seed{seed}"
    model, scores = run / "model.onnx", run / "scores.npz"
    if not scores.exists():
        parameters = _train(trial, name, seed, dataset, model)
        scored = _score(Model(model, threads=1), dataset)
        np.savez(run / "part.npz", parameters=parameters, **scored)
        (run / "part.npz").replace(scores)
    return dict(np.load(scores)) | {"model": model}


def bundled(dataset):
    return _score(Model(OURS, threads=1), dataset) | {"model": OURS}


def _train(trial, name, seed, dataset, model):
    """Returns the number of parameters."""
    samples = dataset.split("train")
    batches = -(-len(samples) // BATCH)
    epochs = round(trial.steps / batches)
    if name == OURS:
        torch.manual_seed(seed)
        network = SonarFishNetwork()
        examples = [(read_picture(one.picture), dataset.boxes(one)) for one in samples]
        schedule = TrainingSchedule(epochs * batches, RATE, BATCH, seed)
        train(network, examples, schedule, model.parent)
        save_onnx(network, CARD, model)
    else:
        plan = TrainingPlan(
            model=name,
            preset="quick",
            width=trial.width,
            size=trial.size,
            epochs=epochs,
            batch=BATCH,
            seed=seed,
            arguments=trial.arguments,
        )
        fit(dataset, plan, model.parent, model)
        card = export(model, model, size=(trial.test_size, trial.test_size))
        structure = structure_of(name, trial.width)
        network = build(structure, card.task, len(card.classes), len(card.keypoints))
    return sum(weights.numel() for weights in network.parameters())


def _score(model, dataset):
    """Every detection and label, with the number of the recording that it is from."""
    parts = []
    recordings = groupby(dataset.split("test"), lambda sample: sample.recording)
    for number, (_, samples) in enumerate(recordings):
        evaluation = Evaluation(model, dataset, list(samples))
        for sample in evaluation.samples:
            evaluation.add(sample)
        ranking = evaluation.ranking("pose" if dataset.task == "pose" else "box")
        found_in, labelled_in = (np.full(len(of), number) for of in (ranking.hits, ranking.labels))
        parts.append(vars(ranking) | {"found_in": found_in, "labelled_in": labelled_in})
    joined = {key: np.concatenate([part[key] for part in parts]) for key in parts[0]}
    return joined | {"recordings": len(parts)}


def milliseconds(paths, dataset):
    """Each model's CPU time for a picture. They take turns, so they share any other load."""
    models, samples = [Model(path, threads=1) for path in paths], dataset.split("test")
    shown = [read_picture(one.picture) for one in samples[:: len(samples) // TIMED_PICTURES]]

    def spent(model):
        start = time.process_time()
        for picture in shown:
            model.detect(picture)
        return time.process_time() - start

    rounds = [list(map(spent, models)) for _ in range(ROUNDS)]
    return 1000 * np.median(rounds, axis=0) / len(shown)
