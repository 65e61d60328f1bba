"""Settings of the stock estimate."""

from aqua_sensing.settings.base import Group


class AbundanceSettings(Group):
    pass
