"""Settings of the clutter filter."""

from aqua_sensing.settings.base import Group


class ClutterSettings(Group):
    pass
