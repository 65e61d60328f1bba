"""What a calibration keeps of a survey, and of the stock that was known to be there."""

from __future__ import annotations

from typing import Annotated

from pydantic import Field, field_validator

from aqua_sensing.abundance.density.falloff import MAX_RATE
from aqua_sensing.abundance.density.recovery import PRIOR
from aqua_sensing.abundance.density.volume import BANDS
from aqua_sensing.abundance.interval import MAX_FREEDOM
from aqua_sensing.core.settings import Group

Bands = Annotated[list[float | None], Field(min_length=BANDS, max_length=BANDS)]
Curve = Annotated[
    list[Annotated[float, Field(ge=-20, le=20)]],
    Field(min_length=len(PRIOR), max_length=len(PRIOR)),
]


class Reading(Group):
    """One survey before calibration."""

    fish: float = Field(ge=0)
    """The stratified estimate at the nominal aperture."""
    log_sd: float = Field(ge=0, le=10)
    """Its error from sampling and the gaps between tiers."""
    freedom: float = Field(MAX_FREEDOM, gt=0)
    """The degrees of freedom of `log_sd`."""
    dispersion: float = Field(1.0, ge=0, le=1e9)
    """How many times more its counts varied than those of independent fish."""
    crowding_correction: float = Field(gt=0)
    wall_correction: float = Field(gt=0)
    wall_error: float = Field(ge=0)
    wall_profile: Bands
    """Relative density without the falloff, in bands from the wall outward."""
    wall_profile_sd: Bands
    length_m: float | None = Field(None, gt=0)
    slice_fish: float = Field(ge=0)
    """The mean Poisson-corrected count, which `--method factors` scales."""
    depths_m: list[float] = Field(min_length=1)
    audit_ratio: float | None = Field(None, gt=0)
    """Counts by eye over ours, if the survey was audited."""
    falloff: float | None = Field(None, ge=-MAX_RATE, le=MAX_RATE)
    """How fast the counted density falls with range. Unset for counts made elsewhere."""
    falloff_sd: float = Field(0.0, ge=0, le=MAX_RATE)
    shade: float | None = Field(None, ge=0, le=1000)
    """How much the fish stand in each other's sound."""
    recovery_curve: Curve | None = None
    """The fit to test echoes that the counts were corrected with."""


class Census(Group):
    survey: str = ""
    known: float = Field(gt=0)
    """The fish known to be there."""
    known_error: float = Field(ge=0)
    """The 95% half-width of `known`, in fish."""
    reading: Reading

    @field_validator("reading")
    @classmethod
    def _saw_fish(cls, reading: Reading) -> Reading:
        if not (reading.fish and reading.slice_fish):
            raise ValueError("a census in which no fish were seen teaches nothing")
        return reading
