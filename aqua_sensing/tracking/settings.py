"""Settings of the tracker."""

from pathlib import Path
from typing import Literal

from pydantic import Field

from aqua_sensing.core.settings import Group

Method = Literal["likelihood", "proximity-iou", "bot-sort", "strong-sort"]


class TrackingSettings(Group):
    method: Method = "likelihood"
    """How detections are matched to tracks. The last three are the published methods."""
    max_gap_s: float = Field(1.5, ge=0, le=30)
    """How long a fish may go unseen and keep its id. More also joins more strangers."""
    strong_score: float = Field(0.25, ge=0, le=1)
    """Weaker detections can continue a track but not make one. More drops faint fish."""
    min_sightings: int = Field(3, ge=1, le=20)
    """Detections that confirm a track of boxes. More drops false tracks and brief visits."""
    lag_s: float = Field(3.0, ge=0, le=30)
    """How long boxes wait to be relinked, confirmed, smoothed and bridged. 0 waits for nothing."""
    embedding: Path | None = None
    """An ONNX network from crops to appearance vectors. Unset: a colour histogram."""
