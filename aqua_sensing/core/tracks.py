"""The targets of one frame, with identities and clutter verdicts."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import IntEnum

import numpy as np

from aqua_sensing.core.arrays import Flags, Floats, Ints
from aqua_sensing.core.context import FrameInfo
from aqua_sensing.core.detections import Boxes, Crowding

UNRESOLVED_SHARE = 0.2


class Verdict(IntEnum):
    """What a target is taken to be. Bags store these numbers."""

    PROVISIONAL = 0
    FISH = 1
    """A fish that is followed from frame to frame."""
    BRIEF = 2
    """A fish that could not be followed. It is counted, but has no track."""
    STATIC = 3
    BUBBLES = 4
    WRONG_SIZE = 5
    OUTSIDE_WATER = 6
    NOISE = 7
    """A weak echo that flashed once or twice, far from any fish."""


@dataclass(frozen=True, eq=False)
class Tracks:
    """A row for every detection of the frame, and for gaps that the tracker bridged."""

    info: FrameInfo
    boxes: Boxes
    ids: Ints
    """Never reused within a run, across segments too."""
    velocities: Floats
    """N x 2 float32: metres a second over the ground, along the sonar's x and y."""
    observed: Flags
    """False where the row bridges a missed detection."""
    verdicts: Ints
    ground_motion: Floats | None = None
    crowding: Crowding = field(default_factory=Crowding)

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, rows: Ints | np.ndarray | slice) -> Tracks:
        return Tracks(
            self.info,
            self.boxes[rows],
            self.ids[rows],
            self.velocities[rows],
            self.observed[rows],
            self.verdicts[rows],
            self.ground_motion,
            self.crowding,
        )

    @property
    def is_fish(self) -> Flags:
        return (self.verdicts == Verdict.FISH.value) | (self.verdicts == Verdict.BRIEF.value)

    def fish(self) -> Tracks:
        """The fish present, whether or not they can be followed."""
        return self[self.is_fish]

    def followed(self) -> Tracks:
        """The fish whose ids and velocities mean something."""
        return self[self.verdicts == Verdict.FISH.value]

    @property
    def at_least(self) -> bool:
        """Whether so many of the fish are in an unresolved mass that their count is too low."""
        crowding = self.crowding
        in_mass = crowding.unresolved_fish + crowding.hidden_fish
        return in_mass > UNRESOLVED_SHARE * (int(self.is_fish.sum()) + crowding.hidden_fish)
