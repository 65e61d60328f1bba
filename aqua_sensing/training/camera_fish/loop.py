"""The training loop, with the clips and the network that it takes."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import groupby
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim.swa_utils import AveragedModel

from aqua_sensing.datasets.camera_fish import without_bars
from aqua_sensing.datasets.dataset import Sample
from aqua_sensing.detection.model_card import ModelCard
from aqua_sensing.training.camera_fish.cutouts import Clip
from aqua_sensing.training.camera_fish.loss import aligned_loss
from aqua_sensing.training.networks.build import build
from aqua_sensing.training.networks.names import PRUNED
from aqua_sensing.training.networks.pretrained import prune
from aqua_sensing.training.weights import read_start

WARM_UP, WEIGHT_DECAY, AVERAGED_SHARE = 0.03, 0.05, 0.1


def read_clips(samples: list[Sample]) -> list[Clip]:
    clips = []
    for _, frames in groupby(samples, lambda sample: sample.recording):
        clip = Clip([], [])
        for picture, shapes in map(without_bars, frames):
            corners = [[*one.outline.min(axis=0), *one.outline.max(axis=0)] for one in shapes]
            clip.pictures.append(picture)
            clip.boxes.append(np.reshape(corners, (-1, 4)).clip(0, picture.shape[1::-1] * 2))
        clips.append(clip)
    # Overlays and decoys need empty pictures, and Fish4Knowledge has none.
    if all(sample.shapes for sample in samples):
        for clip in clips:
            clip.pictures.append(np.median(clip.pictures[::4], axis=0).astype(np.uint8))
            clip.boxes.append(np.zeros((0, 4)))
    return clips


def pruned_start(path: Path) -> tuple[nn.Module, ModelCard]:
    structure, weights, card = read_start(path)
    network = build(structure, card.task, len(card.classes))
    network.load_state_dict(weights, strict=False)
    if card.network != PRUNED:
        prune(network.model[0])
        network.yaml["network"] = PRUNED
    return network, card.model_copy(update={"network": PRUNED})


def train(
    network: nn.Module, batches: Iterable[tuple[float, Tensor, Tensor]], rate: float
) -> nn.Module:
    """Each batch comes after the share of the run that is done. Returns the averaged weights."""
    network.to(memory_format=torch.channels_last).train()
    average = AveragedModel(network, avg_fn=_averaged, use_buffers=True)
    groups = [
        {"params": [p for p in network.parameters() if p.ndim > 1], "weight_decay": WEIGHT_DECAY},
        {"params": [p for p in network.parameters() if p.ndim == 1], "weight_decay": 0.0},
    ]
    optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.99))
    for done, pictures, labels in batches:
        for group in optimiser.param_groups:
            group["lr"] = rate * min(done / WARM_UP, 1.02 - done)
        output = network(pictures.contiguous(memory_format=torch.channels_last))
        aligned_loss(output, labels).backward()
        nn.utils.clip_grad_norm_(network.parameters(), 5.0)
        optimiser.step()
        optimiser.zero_grad()
        average.update_parameters(network)
    return average.module


def _averaged(kept: Tensor, current: Tensor, steps: Tensor | int) -> Tensor:
    return kept + (current - kept) / (1 + AVERAGED_SHARE * steps)
