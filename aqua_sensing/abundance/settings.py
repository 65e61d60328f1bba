"""Settings of the stock estimate."""

from pydantic import Field

from aqua_sensing.core.settings import Group


class AbundanceSettings(Group):
    retired_keys = ("crowd_fading",)

    probe_every: int = Field(5, ge=1, le=50)
    """Test echoes go into one frame in this many. A higher value is faster, and makes the
    correction for missed fish less certain."""
