"""What the shrimp job knows about each animal and each frame. Unknown numbers are NaN."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import IntEnum

import numpy as np

from aqua_sensing.cameras.types import CameraInfo
from aqua_sensing.core.arrays import Flags, Pixels
from aqua_sensing.core.detections import Boxes

Box = Sequence[float]
"""Centre, length, width and angle, as plain numbers, which are quicker than NumPy's one by one."""


class Gut(IntEnum):
    """Messages carry these numbers."""

    UNKNOWN = 0
    EMPTY = 1
    FULL = 2


@dataclass(frozen=True)
class GutReading:
    state: Gut = Gut.UNKNOWN
    doubt: str = "not seen whole"
    """Why it is unknown: that, `overlapped`, `curled`, `too small`, `murky` or `opaque`."""
    fullness: float = math.nan
    """From 0 to 1 on the published scale, by the chosen method."""
    by_otsu: float = math.nan
    by_ratio: float = math.nan
    """Each method's estimate, before it is put on that scale."""
    brightness_ratio: float = math.nan
    """Of the inner box to the outer one."""


@dataclass(frozen=True)
class Shrimp:
    """One animal, from all its frames so far. Sizes need a frame that shows the whole of it."""

    track_id: int
    """From 1 for each camera, and never reused."""
    first: CameraInfo
    last: CameraInfo
    length_px: float
    width_px: float
    speed_px_s: float
    """The mean while it was seen whole, rests included."""
    still_s: float
    """How long it has now lain in one place."""
    motionless: bool
    gut: GutReading


@dataclass(frozen=True, eq=False)
class ShrimpView:
    """One frame. It says nothing about animals unless `info.health` is `OK`."""

    info: CameraInfo
    mm_per_px: float | None
    counted: int
    """This camera's individuals so far."""
    animals: list[Shrimp] = field(default_factory=list)
    """Those detected in this frame."""
    boxes: Boxes = field(default_factory=Boxes.empty)
    """A row for each of `animals`, in pixels, around its visible part."""
    whole: Flags = field(default_factory=lambda: np.zeros(0, bool))
    """Whether all of it is inside the picture."""
    left: list[Shrimp] = field(default_factory=list)
    """Visits that have ended. Each animal comes here exactly once."""
    picture: Pixels | None = None
