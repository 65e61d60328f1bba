"""SOAP (Vyas and others, 2024): Adam in the eigenbasis of each layer's gradients.

Its eigendecompositions cost nothing on layers this small, and it needs far fewer steps.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

MOMENTUM, MEMORY = 0.95, 0.99
NEW_BASIS_STEPS = 50
WEIGHT_DECAY = 0.01


class Soap(torch.optim.Optimizer):
    def __init__(self, parameters: Iterable[Tensor]) -> None:
        super().__init__(parameters, {"lr": 0.0})

    def step(self) -> None:
        rate = self.param_groups[0]["lr"]
        for weights in self.param_groups[0]["params"]:
            direction = _direction(weights.grad.reshape(len(weights), -1), self.state[weights])
            weights.data.mul_(1 - rate * WEIGHT_DECAY)
            weights.data.sub_(direction.view(weights.shape), alpha=rate)


def _direction(gradient: Tensor, state: dict[str, Any]) -> Tensor:
    products = [gradient @ gradient.T, gradient.T @ gradient]
    if not state:
        bases = [torch.eye(side, device=gradient.device) for side in gradient.shape]
        state.update(steps=0, products=products, bases=bases)
        state.update(mean=torch.zeros_like(gradient), square=torch.zeros_like(gradient))
    for held, product in zip(state["products"], products, strict=True):
        held.lerp_(product, 1 - MEMORY)
    if state["steps"] % NEW_BASIS_STEPS == 1:
        # Matrices this small are decomposed faster on a CPU than on a GPU.
        bases = [torch.linalg.eigh(p.cpu().double())[1].to(gradient) for p in state["products"]]
        left, right = ((new.T @ old) ** 2 for new, old in zip(bases, state["bases"], strict=True))
        state.update(bases=bases, square=left @ state["square"] @ right.T)
    state["steps"] += 1
    left, right = state["bases"]
    mean = state["mean"].lerp_(gradient, 1 - MOMENTUM) / (1 - MOMENTUM ** state["steps"])
    square = state["square"].lerp_((left.T @ gradient @ right) ** 2, 1 - MEMORY)
    spread = (square / (1 - MEMORY ** state["steps"])).sqrt_() + 1e-8
    direction: Tensor = left @ (left.T @ mean @ right / spread) @ right.T
    return direction
