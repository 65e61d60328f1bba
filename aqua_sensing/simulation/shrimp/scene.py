"""What a user chooses about simulated trays. The seed chooses the rest."""

from __future__ import annotations

import datetime
from typing import Annotated, Literal

from pydantic import Field

from aqua_sensing.core.settings import Group

Share = Annotated[float, Field(ge=0, le=1)]
FEEDING_HOURS = (7.0, 17.0)
HOURS_TO_EMPTY = 8.0


class ShrimpScene(Group):
    format_version: Literal[1] = 1
    width_px: int = Field(1280, ge=128, le=4096, multiple_of=2)
    height_px: int = Field(720, ge=128, le=4096, multiple_of=2)
    view_mm: float = Field(480.0, ge=20, le=5000)
    """The width of the tray that the camera sees."""
    fps: float = Field(15.0, ge=1, le=120)
    duration_s: float = Field(20.0, gt=0, le=3600)
    """Of each clip."""
    cameras: int = Field(1, ge=1, le=16)
    days: int = Field(1, ge=1, le=365)
    """Days with recordings."""
    days_apart: int = Field(7, ge=1, le=60)
    hours: list[Annotated[float, Field(ge=0, lt=24)]] = Field([10.0], min_length=1, max_length=48)
    """The times of day at which clips start."""
    first_day: datetime.date = datetime.date(2026, 8, 3)
    in_view: float = Field(8.0, ge=0, le=100)
    """Animals in view, on average."""
    length_mm: float = Field(80.0, ge=5, le=400)
    """Mean length on the first day, from the rostrum's tip to the tail's."""
    growth_mm_per_day: float = Field(0.9, ge=0, le=10)
    length_spread: float = Field(0.1, ge=0, le=0.3)
    """The standard deviation, as a share of the mean."""
    full_share: Share | None = None
    """Animals whose gut is at least half full. Unset: falls after meals at 07:00 and 17:00."""
    opaque_share: Share = 0.0
    """Animals whose shell hides the gut."""
    dead_share: Share = 0.08
    """Of the animals in view at the start."""
    turbidity: Share = 0.15
    sediment: Share = 0.4
    """Silt, pellets and faeces on the tray."""
    uneven_light: Share = 0.5
    varied: bool = False
    """Any look of animal and tray, natural or not, as the bundled model is trained on."""

    @property
    def mm_per_px(self) -> float:
        return self.view_mm / self.width_px

    def mean_length_mm(self, day: int) -> float:
        return self.length_mm + self.growth_mm_per_day * day

    def share_full(self, hour: float) -> float:
        if self.full_share is not None:
            return self.full_share
        since_meal = min((hour - meal) % 24 for meal in FEEDING_HOURS)
        return max(0.9 - 0.8 * since_meal / HOURS_TO_EMPTY, 0.1)
