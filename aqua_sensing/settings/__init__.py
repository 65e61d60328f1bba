"""Algorithm settings. Site facts are in `site`, equipment settings in `deployment`."""

from pydantic import Field

from aqua_sensing.settings.abundance import AbundanceSettings
from aqua_sensing.settings.base import Group
from aqua_sensing.settings.clutter import ClutterSettings
from aqua_sensing.settings.counting import CountingSettings
from aqua_sensing.settings.detection import DetectionSettings
from aqua_sensing.settings.imaging import ImagingSettings
from aqua_sensing.settings.reef import ReefSettings
from aqua_sensing.settings.tracking import TrackingSettings


class Settings(Group):
    imaging: ImagingSettings = Field(default_factory=ImagingSettings)
    detection: DetectionSettings = Field(default_factory=DetectionSettings)
    tracking: TrackingSettings = Field(default_factory=TrackingSettings)
    clutter: ClutterSettings = Field(default_factory=ClutterSettings)
    counting: CountingSettings = Field(default_factory=CountingSettings)
    abundance: AbundanceSettings = Field(default_factory=AbundanceSettings)
    reef: ReefSettings = Field(default_factory=ReefSettings)
