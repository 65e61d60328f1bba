"""Settings of the clutter filter."""

from typing import Literal

from pydantic import Field

from aqua_sensing.core.settings import Group


class ClutterSettings(Group):
    rules: Literal["places", "relative"] = "places"
    """`places` finds fixtures and bubble streams by where echoes stay.

    `relative` is the published filter, which compares each target with the mean speed and
    length in view. It drops resting fish, and keeps a fixture in an empty pond.
    """
    lag_s: float = Field(3.0, ge=1, le=30)
    """How long a verdict waits for later frames. More tells slower drifts from fixtures."""
    min_sightings: int = Field(4, ge=2, le=20)
    """Detections that make a track. More drops false tracks and those of brief visits."""
    still_m_s: float = Field(0.008, ge=0, le=1)
    """Slower echoes are fixtures. More drops swaying ropes, and resting fish with them."""
    shortest: float = Field(0.4, ge=0, lt=1)
    """The least length of a fish, as a share of the mean, under the `relative` rules."""
    longest: float = Field(3.0, gt=1)
    """The greatest length, as a multiple of the mean, under the `relative` rules."""
