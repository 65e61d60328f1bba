"""A sonar frame as read, and as prepared for detection."""

from __future__ import annotations

from dataclasses import dataclass

from aqua_sensing.core.arrays import Floats, Pixels
from aqua_sensing.core.context import FrameInfo
from aqua_sensing.core.geometry import PictureMap


@dataclass(frozen=True, eq=False)
class SonarFrame:
    """One ping from any source."""

    info: FrameInfo
    echo: Pixels
    """Samples x beams as uint8, uint16 or finite float32, in the sonar's own units.

    The scale is arbitrary but steady from ping to ping. The array may be read-only.
    """


@dataclass(frozen=True, eq=False)
class FanImage:
    """One ping seen from above. All pictures are uint8 on `grid`, and 0 outside the fan."""

    info: FrameInfo
    grid: PictureMap
    image: Pixels
    """The denoised, contrast-stretched ping."""
    background: Pixels
    """What `image` would show without moving things, as learned so far in this segment."""
    previous: Pixels
    """The preceding `image`, aligned over the ground; `image` itself on a first frame."""
    age_s: float = 0.0
    """How long the background has been learning."""
    ground_motion: Floats | None = None
    """The 2 x 3 map taking a ground point's (x, y) in the preceding frame to this one.

    None while the sonar is still.
    """
