"""The likelihood of a crop's fish, when each takes one slot and no two take the same."""

from __future__ import annotations

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional

from aqua_sensing.detection.slots import PLANES
from aqua_sensing.training.sonar_fish.labels import HIDDEN, LARGE_PX
from aqua_sensing.training.sonar_fish.network import CELLS_PX

# Errors that cost one unit: along and across in body lengths, then of the doubled angle's
# cosine and sine, of log length and of log width.
TOLERANCE = {"along": 0.12, "across": 0.07, "turn": 0.6, "length": 0.22, "width": 1.0}
# A fish that need not be found is as likely to stay without a slot as to take one this far off.
OPEN_ERROR = 2.5
# For one that must be found, add this.
WANTED_ERROR = 18.0
ROUNDS = 4
# Large fish are few, so the crowd around them must not make them count for less.
LARGE_WEIGHT = 2.5


def slot_loss(outputs: Sequence[Tensor], weights: Tensor, fish: Tensor) -> Tensor:
    """`fish` and each crop's weight are those of a `Batch`. Large fish take the coarse slots."""
    large = (fish[:, 3] > LARGE_PX) & (len(outputs) > 1)
    loss = _level_loss(outputs[0], CELLS_PX[0], fish[~large], weights)
    if len(outputs) > 1:
        few = torch.full_like(weights, LARGE_WEIGHT)
        loss = loss + _level_loss(outputs[1], CELLS_PX[1], fish[large], few)
        loss = loss + _hidden_loss(outputs[2][:, 0], fish[fish[:, 6] == HIDDEN], weights)
    return loss


def _hidden_loss(log_counts: Tensor, hidden: Tensor, weights: Tensor) -> Tensor:
    """Poisson's, on the hidden fish in each coarse cell."""
    column, row = (hidden[:, 1:3] / CELLS_PX[1]).long().clamp(0, log_counts.shape[1] - 1).T
    counts = torch.zeros_like(log_counts).index_put_(
        (hidden[:, 0].long(), row, column), torch.ones_like(hidden[:, 0]), accumulate=True
    )
    errors = functional.poisson_nll_loss(log_counts.clamp(max=6), counts, reduction="none")
    return errors.sum((1, 2)) @ weights / (16 * len(weights))


def _level_loss(output: Tensor, cell_px: int, fish: Tensor, weights: Tensor) -> Tensor:
    unit_px = cell_px / 2
    count, channels, rows, columns = output.shape
    slots = channels // PLANES
    planes = output.float().permute(0, 2, 3, 1).reshape(-1, PLANES, slots)
    crop, x, y, length, width, angle, wanted = fish.T[..., None, None]

    nine = torch.arange(9, device=output.device)[:, None]
    row, column = (y / cell_px).floor() + nine // 3 - 1, (x / cell_px).floor() + nine % 3 - 1
    inside = (row >= 0) & (row < rows) & (column >= 0) & (column < columns)
    cell = (((crop * rows + row) * columns + column) * inside).long().flatten()
    near = planes.index_select(0, cell).view(len(fish), 9, PLANES, slots)
    logit, dx, dy, log_length, log_width, cos, sin = near.unbind(2)
    dx, dy = dx * unit_px + (column + 0.5) * cell_px - x, dy * unit_px + (row + 0.5) * cell_px - y
    body = length.clamp(min=9)
    errors = {
        "along": (dx * angle.cos() + dy * angle.sin()) / body,
        "across": (dy * angle.cos() - dx * angle.sin()) / body,
        "turn": (cos - (2 * angle).cos()).abs() + (sin - (2 * angle).sin()).abs(),
        "length": log_length - (length / unit_px).log(),
        "width": log_width - (width / unit_px).log(),
    }
    error = torch.stack([each.abs() / TOLERANCE[name] for name, each in errors.items()]).sum(0)

    def by_slot(values: Tensor) -> Tensor:
        return torch.zeros_like(planes[:, 0]).index_add_(0, cell, values.flatten(0, 1))

    with torch.no_grad():
        fit = (logit.clamp(-8, 6) - error).clamp(min=-25).exp() * inside
        unplaced = (-OPEN_ERROR - WANTED_ERROR * (wanted > 0)).exp()
        # Belief propagation (Williams and Lau, 2014) gives each pairing's probability.
        claim = fit
        for _ in range(ROUNDS):
            bid = fit / (unplaced + _others(claim.sum((1, 2), keepdim=True), claim))
            free = 1 / (1 + _others(by_slot(bid)[cell].view_as(bid), bid))
            claim = fit * free
        share = claim / (unplaced + claim.sum((1, 2), keepdim=True))
        taken = by_slot(share).clamp(max=1)
    finding = functional.binary_cross_entropy_with_logits(planes[:, 0], taken, reduction="none")
    placing = (share * error).sum((1, 2)) * weights[crop.flatten().long()]
    return (finding.reshape(count, -1).sum(1) @ weights + placing.sum()) / (8 * count)


def _others(total: Tensor, own: Tensor) -> Tensor:
    """The floor is for rounding, when one term is nearly all of the total."""
    return torch.maximum(total - own, 1e-6 * total)
