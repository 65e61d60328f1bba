"""One step of training. A GPU records it once and replays it, or it would wait on Python."""

from __future__ import annotations

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from aqua_sensing.training.sonar_fish.loss import slot_loss
from aqua_sensing.training.sonar_fish.optimiser import Soap

MAX_GRADIENT = 20.0
# CUDA's libraries choose their kernels and take their memory in the first steps.
UNRECORDED_STEPS = 3


class Learner:
    def __init__(self, network: nn.Module, device: torch.device) -> None:
        self._network, self.optimiser = network, Soap(network.parameters())
        self._loss = torch.zeros((), device=device)
        self._batch: list[Tensor] = []
        self._taken = 0
        self._graph: torch.cuda.CUDAGraph | None = None

    def step(self, batch: Sequence[Tensor], rate: float, number: int) -> Tensor:
        """Learns from a `Batch` as step `number`, counted from 1, and returns its loss."""
        device = self._loss.device
        self._batch = self._batch or [torch.empty_like(part, device=device) for part in batch]
        for held, part in zip(self._batch, batch, strict=True):
            held.copy_(part, non_blocking=True)
        self.optimiser.prepare(rate, number)
        if device.type == "cuda" and self._taken == UNRECORDED_STEPS:
            self._graph = torch.cuda.CUDAGraph()
            # The loader's thread goes on pinning memory meanwhile.
            with torch.cuda.graph(self._graph, capture_error_mode="thread_local"):
                self._learn()
        (self._graph.replay if self._graph else self._learn)()
        self._taken += 1
        return self._loss.clone()

    def _learn(self) -> None:
        pictures, weights, fish = self._batch
        loss = slot_loss(self._network(pictures), weights, fish)
        self._loss.copy_(loss.detach())
        loss.backward()
        nn.utils.clip_grad_norm_(self._network.parameters(), MAX_GRADIENT)
        self.optimiser.step()
        self.optimiser.zero_grad()
