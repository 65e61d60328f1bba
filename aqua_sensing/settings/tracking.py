"""Settings of the tracker."""

from aqua_sensing.settings.base import Group


class TrackingSettings(Group):
    pass
