"""The training steps of both shrimp models, made for one processor core."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path

import cv2
import numpy as np
import torch
import typer
from numpy.random import Generator
from torch import Tensor, nn
from ultralytics.optim import MuSGD

from aqua_sensing.detection.model_card import ModelCard
from aqua_sensing.training.export import to_onnx, write_onnx
from aqua_sensing.training.shrimp.trays import Example, levelled_and_padded

ExamplesFrom = Callable[[int], Iterator[Example]]
"""Given the number of steps that are done, so that a resumed run repeats no picture."""

BATCH = 16
# Making a picture costs as much as learning from it, so each is used a few times, mirrored.
NEW_IN_A_STEP, KEPT = 6, 1500
RATE, WARM_UP_STEPS, FALLING_SHARE = 0.007, 100, 0.3
SAVED_EVERY = 250


def train(
    network: nn.Module, card: ModelCard, examples_from: ExamplesFrom, steps: int, target: Path
) -> None:
    """Writes the model to `target`, going on from the checkpoint beside it if there is one."""
    target.parent.mkdir(parents=True, exist_ok=True)
    run = _steps(network, examples_from, steps, target.with_suffix(".checkpoint"))
    with typer.progressbar(run, steps, label="Training") as shown:
        for _ in shown:
            pass
    for values in network.parameters():
        values.data = values.data.half().float()  # The file then takes half the room.
    write_onnx(to_onnx(network), card, target)


def _steps(
    network: nn.Module, examples_from: ExamplesFrom, steps: int, checkpoint: Path
) -> Iterator[int]:
    network.to(memory_format=torch.channels_last).train()
    groups = [
        {"params": [p for p in network.parameters() if (p.ndim > 1) == muon], "use_muon": muon}
        for muon in (True, False)
    ]
    optimiser = MuSGD(groups, momentum=0.9, nesterov=True, muon=1.0, sgd=0.0)
    done = 0
    if checkpoint.exists():
        done, weights, momenta = torch.load(checkpoint)
        network.load_state_dict(weights)
        optimiser.load_state_dict(momenta)
    examples = map(levelled_and_padded, examples_from(done))
    random = np.random.default_rng([done, 1])
    kept = deque[Example](maxlen=KEPT)
    for step in range(done + 1, steps + 1):
        share = min(step / WARM_UP_STEPS, 1, (1.005 - step / steps) / FALLING_SHARE)
        for group in optimiser.param_groups:
            group["lr"] = RATE * share
        kept.extend(islice(examples, NEW_IN_A_STEP if len(kept) > 200 else BATCH))
        batch = make_batch([kept[at] for at in random.choice(len(kept), BATCH, False)], random)
        with torch.autocast("cpu", enabled=torch.cpu._is_avx512_bf16_supported()):
            raw = network(batch["img"])
        (network.loss(batch, raw)[0].sum() / BATCH).backward()
        nn.utils.clip_grad_norm_(network.parameters(), 10.0)
        optimiser.step()
        optimiser.zero_grad()
        if step % SAVED_EVERY == 0 or step == steps:
            partial = checkpoint.with_suffix(".partial")
            torch.save((step, network.state_dict(), optimiser.state_dict()), partial)
            partial.replace(checkpoint)
        yield step


def make_batch(examples: list[Example], random: Generator) -> dict[str, Tensor]:
    """Each picture is mirrored at random, and half of the batches stand upright."""
    pictures, labels, upright = [], [], random.random() < 0.5
    for number, (picture, given) in enumerate(examples):
        boxes = given.copy()
        if upright:
            picture, boxes = cv2.transpose(picture), boxes[:, [1, 0, 2, 3, 4]]
            boxes[:, 4] = np.pi / 2 - boxes[:, 4]
        boxes[:, :4] /= picture.shape[1::-1] * 2
        for axis in np.flatnonzero(random.random(2) < 0.5):
            picture = cv2.flip(picture, 1 - int(axis))
            boxes[:, axis], boxes[:, 4] = 1 - boxes[:, axis], -boxes[:, 4]
        pictures.append(cv2.cvtColor(picture, cv2.COLOR_BGR2RGB))
        labels.append(np.insert(boxes, 0, number, axis=1))
    rows = torch.from_numpy(np.vstack(labels)).float()
    return {
        "img": torch.from_numpy(np.stack(pictures)).permute(0, 3, 1, 2) / 255,
        "batch_idx": rows[:, 0],
        "cls": torch.zeros(len(rows)),
        "bboxes": rows[:, 1:],
    }
