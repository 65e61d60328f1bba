"""Everything in the water that is not a fish, placed on the site's plan."""

from __future__ import annotations

from pydantic import Field

from aqua_sensing.core.settings import Group
from aqua_sensing.simulation.pond.echo import Decibels


class Fixture(Group):
    """A pipe or bracket."""

    x_m: float
    """Its centre on the plan."""
    y_m: float
    """Its centre on the plan."""
    heading_deg: float = 90.0
    """The direction of its length, anticlockwise from x."""
    length_m: float = Field(default=0.15, gt=0, le=100)
    """Along that direction."""
    width_m: float = Field(default=0.025, gt=0, le=10)
    """Across it."""
    depth_m: float | None = Field(default=None, ge=0)
    """Unset: it shows at every depth."""
    level_db: Decibels = 24.0
    """Its echo over the noise."""


class BubbleStream(Group):
    """Bubbles that rise from the bottom, as from an air stone."""

    x_m: float
    """The source on the plan."""
    y_m: float
    """The source on the plan."""
    rate_hz: float = Field(default=8.0, gt=0, le=500)
    """Bubbles a second."""
    spread_m: float = Field(default=0.05, ge=0, le=5)
    """The standard deviation of their places."""
    size_m: float = Field(default=0.015, gt=0, le=0.5)
    """The width of one bubble's echo."""
    drift_m_s: tuple[float, float] = (0.0, 0.0)
    """The current that carries them, along x and y."""
    level_db: Decibels = 20.0
    """A bubble's echo over the noise."""


class Bed(Group):
    """A rough bottom."""

    texture_db: float = Field(default=3.0, ge=0, le=15)
    """The standard deviation of its brightness."""
    rocks_per_m2: float = Field(default=3.0, ge=0, le=200)
    """Each has a bright face and casts a shadow."""
    rock_size_m: float = Field(default=0.15, ge=0.02, le=2)
    """A typical rock's width, which also scales the texture."""


class Scenery(Group):
    fixtures: list[Fixture] = Field(default_factory=list, max_length=1000)
    """Pipes and brackets."""
    bubbles: list[BubbleStream] = Field(default_factory=list, max_length=100)
    """Bubble streams."""
    bed: Bed | None = None
    """Unset: a smooth bottom."""
