"""Algorithm settings. Site facts are in `site`, equipment settings in `deployment`."""

from __future__ import annotations

from pathlib import Path

from pydantic import Field

from aqua_sensing.abundance.settings import AbundanceSettings
from aqua_sensing.core.settings import Group, overlay
from aqua_sensing.counting.clutter.settings import ClutterSettings
from aqua_sensing.detection.settings import DetectionSettings
from aqua_sensing.imaging.settings import ImagingSettings
from aqua_sensing.reef.settings import ReefSettings
from aqua_sensing.settings.counting import CountingSettings
from aqua_sensing.shrimp.settings import ShrimpSettings
from aqua_sensing.tracking.settings import TrackingSettings


class Settings(Group):
    imaging: ImagingSettings = Field(default_factory=ImagingSettings)
    detection: DetectionSettings = Field(default_factory=DetectionSettings)
    tracking: TrackingSettings = Field(default_factory=TrackingSettings)
    clutter: ClutterSettings = Field(default_factory=ClutterSettings)
    counting: CountingSettings = Field(default_factory=CountingSettings)
    abundance: AbundanceSettings = Field(default_factory=AbundanceSettings)
    reef: ReefSettings = Field(default_factory=ReefSettings)
    shrimp: ShrimpSettings = Field(default_factory=ShrimpSettings)

    def overridden_by(self, chosen: Settings | None) -> Settings:
        """These settings, such as a bag's, changed only in the keys that `chosen` sets."""
        return overlay(self, chosen) if chosen else self

    def with_model(self, model: str | Path | None) -> Settings:
        """With this detector, if one is named."""
        chosen = Settings(detection=DetectionSettings(model=str(model))) if model else None
        return self.overridden_by(chosen)

    def with_default_model(self, model: str) -> Settings:
        """For a job with a model of its own. One that the user chose stays."""
        return self if "model" in self.detection.model_fields_set else self.with_model(model)
