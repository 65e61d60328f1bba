"""Training the sonar network, anew or onward from a model file."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from aqua_sensing.detection.heatmap import PLANES
from aqua_sensing.detection.model_card import ModelCard
from aqua_sensing.training.sonar_fish.batches import BATCH, CROP_PX, Batch, draw_batch
from aqua_sensing.training.sonar_fish.examples import Example
from aqua_sensing.training.sonar_fish.network import SonarFishNetwork, load_onnx, save_onnx
from aqua_sensing.training.sonar_fish.optimiser import Soap

TUNING_RATE = 1e-3
WARM_UP_STEPS = 60
CHECKPOINT_STEPS = 500
_BOX_WEIGHTS = torch.tensor([0.3, 0.3, 2.0, 0.4, 0.5, 0.5])


def fine_tune(
    start: Path, examples: Sequence[Example], epochs: int, card: ModelCard, out: Path, seed: int
) -> Path:
    """Writes `out/model.onnx`. An epoch shows about as many pixels as the examples hold."""
    pixels = examples[0][0][..., 0].size * len(examples)
    steps = max(epochs * pixels // (BATCH * CROP_PX**2), epochs)
    network = load_onnx(start)
    train(network, examples, steps, TUNING_RATE, out, seed)
    save_onnx(network, card, out / "model.onnx")
    return out / "model.onnx"


def train(
    network: SonarFishNetwork,
    examples: Sequence[Example],
    steps: int,
    rate: float,
    out: Path,
    seed: int,
) -> None:
    """Keeps a checkpoint in `out`, and goes on from it if there is one."""
    network.to(memory_format=torch.channels_last)
    optimiser = Soap(network.parameters())
    out.mkdir(parents=True, exist_ok=True)
    checkpoint, done, losses = out / "checkpoint.pt", 0, []
    if checkpoint.exists():
        saved = torch.load(checkpoint, weights_only=True)
        network.load_state_dict(saved["network"])
        optimiser.load_state_dict(saved["optimiser"])
        done = saved["steps"]
    for step in range(done + 1, steps + 1):
        share = min(step / min(WARM_UP_STEPS, steps / 4), 1, (steps + 1 - step) / (0.7 * steps))
        optimiser.param_groups[0]["lr"] = rate * share
        loss = _loss(network, draw_batch(examples, np.random.default_rng([seed, step])))
        optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 20.0)
        optimiser.step()
        losses.append(loss.item())
        if step % CHECKPOINT_STEPS == 0 or step == steps:
            logging.getLogger(__name__).info("step %d of %d: %.4f", step, steps, np.mean(losses))
            losses.clear()
            states = {"network": network.state_dict(), "optimiser": optimiser.state_dict()}
            torch.save({**states, "steps": step}, checkpoint.with_suffix(".part"))
            checkpoint.with_suffix(".part").replace(checkpoint)


def _loss(network: SonarFishNetwork, batch: Batch) -> Tensor:
    """Cross-entropy on the bumps and absolute error on the boxes."""
    output = network(torch.from_numpy(batch.pictures))
    count, _, rows, columns = output.shape
    planes = output.permute(0, 2, 3, 1).reshape(count, rows, columns, PLANES, 2, 2)
    cells = planes.permute(0, 1, 4, 2, 5, 3).reshape(-1, PLANES)
    heat, weight = torch.from_numpy(batch.heat), torch.from_numpy(batch.weight)
    finding = functional.binary_cross_entropy_with_logits(
        cells[:, 0], heat, weight, reduction="sum"
    )
    at = torch.from_numpy(batch.box_cells)
    errors = (cells[at, 1:] - torch.from_numpy(batch.boxes)).abs() @ _BOX_WEIGHTS
    return (finding + errors @ (heat * weight)[at]) / 100
