"""Regions and lines to count in."""

from aqua_sensing.settings.base import Group


class CountingSettings(Group):
    pass
