"""Settings of the stock estimate."""

from pydantic import Field

from aqua_sensing.core.settings import Group


class AbundanceSettings(Group):
    probe_every: int = Field(5, ge=1, le=50)
    """Test echoes go into one frame in this many. Raising it is faster, with a less sure
    correction for missed fish."""
    crowd_fading: float = Field(0.0, ge=0, le=0.2)
    """Loss to shadows, which test echoes cannot show: the count is raised by about exp(this x fish
    per cubic metre x length squared x range). In simulation `sonar-fish` needs none; a detector
    that loses faint fish in a crowd may need 0.03."""
