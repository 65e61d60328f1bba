"""One stay of a live rig at one tier."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Dwell:
    """Announced as `planned` before it starts, and again once finished or abandoned.

    Only the pings of finished dwells enter a final estimate. A tier that is redone keeps its
    sweep and tier, and has a new start.
    """

    station: str
    sweep: int
    tier: int
    depth_m: float
    start_s: float
    """On the clock that stamps the pings."""
    end_s: float
    """Excluded."""
    status: Literal["planned", "finished", "abandoned"] = "planned"
    reason: str = ""
    """Why it was abandoned."""
