"""Settings of sonar preprocessing."""

from aqua_sensing.settings.base import Group


class ImagingSettings(Group):
    pass
