"""Settings of the shrimp job."""

from typing import Literal

from pydantic import Field

from aqua_sensing.core.settings import Group
from aqua_sensing.tracking.settings import Method


class ShrimpSettings(Group):
    gut_method: Literal["otsu", "ratio"] = "otsu"
    """Which estimate of fullness decides. Both are always reported."""
    full_from: float = Field(0.5, gt=0, le=1)
    """A gut with at least this fullness is Full, and any other Empty."""
    gut_width: float = Field(0.15, ge=0.05, le=0.5)
    """The inner box's width, as a share of the body's. Keep it within a full gut's."""
    motionless_s: float = Field(10.0, gt=0)
    """An animal is flagged once it has lain in one place for this long."""
    tracker: Method = "likelihood"
    """Takes the place of `tracking.method`. The paper uses `strong-sort`, which is slower."""
