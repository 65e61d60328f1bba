"""One measure of accuracy for each job, the same for our model and for its peer."""

import pickle

import numpy as np

from aqua_sensing.core.detections import Boxes
from aqua_sensing.detection.runtime import Model
from aqua_sensing.training.datasets.evaluation import Evaluation
from aqua_sensing.training.datasets.reading import read_dataset
from aqua_sensing.training.sonar_fish.scoring import Score
from peers.ours import MODELS


def tracked_f1(tracks, ponds):
    """The mean over the ponds."""
    scores = []
    for log, truths in zip(tracks, pickle.loads((ponds / "truth").read_bytes()), strict=True):
        scores.append(Score())
        for xylwa, truth in zip(log, truths[: len(log)], strict=True):
            scores[-1].add(Boxes(xylwa, np.ones(len(xylwa))), truth)
    return float(np.mean([score.f1 for score in scores]))


def mean_precision(job, pictures, peer=None):
    """mAP50-95, as `aqua evaluate` gives it. For reefs it is that of the keypoints."""
    dataset, model = read_dataset(pictures), Model(MODELS[job])
    if peer:
        model.detect = peer.detect
    evaluation = Evaluation(model, dataset, dataset.samples, stills=bool(peer))
    for sample in dataset.samples:
        evaluation.add(sample)
    figures = evaluation.figures()
    return (figures["pose"] or figures)["map50_95"]
