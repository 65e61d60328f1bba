"""One frame of followed boxes, in any unit."""

from __future__ import annotations

from dataclasses import dataclass

from aqua_sensing.core.arrays import Flags, Floats, Ints
from aqua_sensing.core.detections import Boxes
from aqua_sensing.core.tracks import Tracks


@dataclass(frozen=True, eq=False)
class Targets:
    time_s: float
    boxes: Boxes
    ids: Ints
    velocities: Floats
    """N x 2 float32: the boxes' unit a second, over the ground."""
    observed: Flags
    """False where the row bridges a missed detection."""

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, rows: Ints | Flags) -> Targets:
        return Targets(
            self.time_s,
            self.boxes[rows],
            self.ids[rows],
            self.velocities[rows],
            self.observed[rows],
        )


Followed = Targets | Tracks
"""What counting accepts: a camera's targets or a sonar's tracks."""
