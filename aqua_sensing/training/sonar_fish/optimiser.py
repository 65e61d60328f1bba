"""SOAP (Vyas and others, 2024): Adam in the eigenbasis of each layer's gradients.

Its eigendecompositions cost nothing on layers this small, and it needs far fewer steps.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

MOMENTUM, MEMORY = 0.95, 0.99
NEW_BASIS_STEPS = 100
WEIGHT_DECAY = 0.01


class Soap(torch.optim.Optimizer):
    """Its whole state is in tensors that change in place, so a GPU can replay a recorded step."""

    def __init__(self, parameters: Iterable[Tensor]) -> None:
        super().__init__(parameters, {})
        for weights in self.param_groups[0]["params"]:
            rows = weights.detach().reshape(len(weights), -1)
            self.state[weights] = {
                "products": [rows.new_zeros(side, side) for side in rows.shape],
                "bases": [torch.eye(side, device=rows.device) for side in rows.shape],
                "mean": rows.new_zeros(rows.shape),
                "square": rows.new_zeros(rows.shape),
            }
        self._size, self._kept = rows.new_zeros(2)

    def prepare(self, rate: float, step: int) -> None:
        """Before each step, counted from 1. This part cannot be recorded."""
        self._size.fill_(rate * (1 - MEMORY**step) ** 0.5 / (1 - MOMENTUM**step))
        self._kept.fill_(1 - rate * WEIGHT_DECAY)
        if step % NEW_BASIS_STEPS == 2 or step in (10, 40):
            self._renew_bases()

    def step(self) -> None:
        for weights, state in self.state.items():
            direction = _direction(weights.grad.reshape(len(weights), -1), state)
            weights.data.mul_(self._kept).addcmul_(
                direction.view(weights.shape), self._size, value=-1
            )

    def _renew_bases(self) -> None:
        for state in self.state.values():
            # Matrices this small are decomposed faster on a CPU than on a GPU.
            bases = [torch.linalg.eigh(p.cpu().double())[1].to(p) for p in state["products"]]
            left, right = (
                (new.T @ old) ** 2 for new, old in zip(bases, state["bases"], strict=True)
            )
            state["square"].copy_(left @ state["square"] @ right.T)
            for held, new in zip(state["bases"], bases, strict=True):
                held.copy_(new)


def _direction(gradient: Tensor, state: dict[str, Any]) -> Tensor:
    for held, side in zip(state["products"], (gradient, gradient.T), strict=True):
        held.addmm_(side, side.T, beta=MEMORY, alpha=1 - MEMORY)
    left, right = state["bases"]
    mean = state["mean"].lerp_(gradient, 1 - MOMENTUM)
    square = state["square"].lerp_((left.T @ gradient @ right) ** 2, 1 - MEMORY)
    direction: Tensor = left @ (left.T @ mean @ right / (square.sqrt() + 1e-8)) @ right.T
    return direction
