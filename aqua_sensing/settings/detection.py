"""Settings of the detectors."""

from aqua_sensing.settings.base import Group


class DetectionSettings(Group):
    pass
