"""The answer of a stock survey."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

Status = Literal["ok", "lower_bound", "insufficient"]
Z_95 = 1.96
"""Standard deviations from an estimate to either end of its 95% interval."""


@dataclass(frozen=True)
class StockEstimate:
    """Fish in the whole enclosure, with a 95% interval. A number that cannot be given is None."""

    status: Status
    estimate: float | None = None
    low: float | None = None
    high: float | None = None
    calibrated: bool = False
    sampling_error: float | None = None
    """The relative 95% half-width that more sweeps would shrink."""
    sweeps: int = 0
    frames: int = 0
    """The frames that the estimate rests on."""
    reason: str = ""
    """Why the status is not `ok`."""
