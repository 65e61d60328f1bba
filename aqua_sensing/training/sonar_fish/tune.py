"""Training the sonar network, anew or onward from a model file."""

from __future__ import annotations

import logging
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.utils.data import DataLoader

from aqua_sensing.core.cores import usable_threads
from aqua_sensing.core.errors import FileError
from aqua_sensing.detection.model_card import ModelCard
from aqua_sensing.training.sonar_fish.batches import CROP_PX, Batch, draw_batch
from aqua_sensing.training.sonar_fish.examples import Example
from aqua_sensing.training.sonar_fish.loss import slot_loss
from aqua_sensing.training.sonar_fish.network import SonarFishNetwork, load_onnx, save_onnx
from aqua_sensing.training.sonar_fish.optimiser import Soap

TUNING_RATE, TUNING_BATCH = 1e-3, 8
WARM_UP_STEPS = 60
CHECKPOINT_STEPS = 500
MAX_GRADIENT = 20.0


@dataclass(frozen=True)
class TrainingSchedule:
    steps: int
    rate: float
    batch: int
    seed: int = 0
    bfloat16: bool = False
    """Much quicker on a processor that has it, and much slower on one that does not."""
    minutes: float = float("inf")
    """If the steps would take longer, the rate winds down within this time instead."""


def fine_tune(
    start: Path, examples: Sequence[Example], epochs: int, card: ModelCard, out: Path, seed: int
) -> Path:
    """Writes `out/model.onnx`. An epoch shows about as many pixels as the examples hold."""
    pixels = examples[0][0][..., 0].size * len(examples)
    steps = max(epochs * pixels // (TUNING_BATCH * CROP_PX**2), epochs)
    network = load_onnx(start)
    train(network, examples, TrainingSchedule(steps, TUNING_RATE, TUNING_BATCH, seed), out)
    # It now follows the labels, in its lengths too.
    save_onnx(network, card.model_copy(update={"refine_on_echoes": False}), out / "model.onnx")
    return out / "model.onnx"


def train(
    network: SonarFishNetwork, examples: Sequence[Example], schedule: TrainingSchedule, out: Path
) -> None:
    """Keeps a checkpoint in `out`, and goes on from it if there is one."""
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    network.to(device, memory_format=torch.channels_last)
    optimiser = Soap(network.parameters())
    out.mkdir(parents=True, exist_ok=True)
    checkpoint, done, losses = out / "checkpoint.pt", 0, []
    if checkpoint.exists():
        saved = torch.load(checkpoint, device, weights_only=True)
        if saved["network"].keys() != network.state_dict().keys():
            raise FileError(checkpoint, "is of another release's network; start the run anew")
        network.load_state_dict(saved["network"])
        optimiser.load_state_dict(saved["optimiser"])
        done = saved["steps"]
    steps, start_s = schedule.steps, time.monotonic()
    for step, batch in enumerate(_batches(examples, schedule, done, device), done + 1):
        spent = (time.monotonic() - start_s) / (60 * schedule.minutes)
        left = min((steps + 1 - step) / steps, 1 - spent)
        if left <= 0:
            break
        share = min(step / min(WARM_UP_STEPS, steps / 4), 1, left / 0.7)
        optimiser.param_groups[0]["lr"] = schedule.rate * share
        pictures, weights, fish = (each.to(device, non_blocking=True) for each in batch)
        with torch.autocast(device.type, torch.bfloat16, enabled=schedule.bfloat16):
            outputs = network(pictures)
        loss = slot_loss(outputs, weights, fish)
        optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), MAX_GRADIENT)
        optimiser.step()
        losses.append(loss.detach())
        if step % CHECKPOINT_STEPS == 0 or step == steps:
            mean = torch.stack(losses).mean()
            logging.getLogger(__name__).info("step %d of %d: %.4f", step, steps, mean)
            losses.clear()
            states = {"network": network.state_dict(), "optimiser": optimiser.state_dict()}
            torch.save({**states, "steps": step}, checkpoint.with_suffix(".part"))
            checkpoint.with_suffix(".part").replace(checkpoint)
    network.cpu()


def _batches(
    examples: Sequence[Example], schedule: TrainingSchedule, done: int, device: torch.device
) -> DataLoader[Batch]:
    def drawn(step: int) -> list[Tensor]:
        batch = draw_batch(examples, schedule.batch, np.random.default_rng([schedule.seed, step]))
        return [torch.from_numpy(array) for array in batch]

    # A GPU needs the other cores to feed it. Forked workers share the examples.
    feeding = device.type == "cuda" and sys.platform == "linux"
    return DataLoader(
        range(done + 1, schedule.steps + 1),
        batch_size=None,
        collate_fn=drawn,
        num_workers=usable_threads() - 1 if feeding else 0,
        multiprocessing_context="fork" if feeding and usable_threads() > 1 else None,
        worker_init_fn=lambda _: cv2.setNumThreads(1),
        pin_memory=feeding,
    )
