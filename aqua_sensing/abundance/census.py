"""What a calibration keeps of a survey, and of the stock that was known to be there."""

from __future__ import annotations

from typing import Annotated, Any

from pydantic import Field, field_validator, model_validator

from aqua_sensing.abundance.density.falloff import MAX_RATE
from aqua_sensing.abundance.density.recovery import PRIOR
from aqua_sensing.abundance.density.volume import BANDS
from aqua_sensing.abundance.interval import MAX_DEGREES_OF_FREEDOM
from aqua_sensing.core.settings import Group

# The 95% half-width of a stocking count, as a share of it, unless the user knows better.
USUAL_CENSUS_ERROR = 0.02

Bands = Annotated[list[float | None], Field(min_length=BANDS, max_length=BANDS)]
Curve = Annotated[
    list[Annotated[float, Field(ge=-20, le=20)]],
    Field(min_length=len(PRIOR), max_length=len(PRIOR)),
]


class SurveyReading(Group):
    """One survey before calibration."""

    fish: float = Field(ge=0)
    """The stratified estimate at the nominal aperture."""
    log_sd: float = Field(ge=0, le=10)
    """Its error from sampling and the gaps between tiers."""
    degrees_of_freedom: float = Field(MAX_DEGREES_OF_FREEDOM, gt=0)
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
    water_depth_m: float | None = Field(None, gt=0)
    audit_ratio: float | None = Field(None, gt=0)
    """Counts by eye over ours, if the survey was audited."""
    falloff: float | None = Field(None, ge=-MAX_RATE, le=MAX_RATE)
    """How fast the counted density falls with range. Unset for counts made elsewhere."""
    falloff_sd: float = Field(0.0, ge=0, le=MAX_RATE)
    shade: float | None = Field(None, ge=0, le=1000)
    """How much the fish shadow each other."""
    recovery_curve: Curve | None = None
    """The fit to test echoes that the counts were corrected with."""

    @model_validator(mode="before")
    @classmethod
    def _from_format_1(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        return {"degrees_of_freedom" if k == "freedom" else k: v for k, v in given.items()}


class Census(Group):
    survey: str = ""
    """The name of its folder."""
    path: str = ""
    """Where that was, so that the calibration can be remade."""
    first_ping: str = ""
    """A digest by which its recordings are known again."""
    known: float = Field(gt=0)
    """The fish known to be there."""
    known_error: float = Field(ge=0)
    """The 95% half-width of `known`, in fish."""
    reading: SurveyReading

    @field_validator("reading")
    @classmethod
    def _saw_fish(cls, reading: SurveyReading) -> SurveyReading:
        if not (reading.fish and reading.slice_fish):
            raise ValueError("a census must have seen fish")
        return reading
