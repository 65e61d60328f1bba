"""The environment that nodes run in."""

from __future__ import annotations

from collections.abc import Mapping

from aqua_sensing.launching.share import share_folder

SUPERVISOR = "AQUA_LAUNCH_PID"
"""Set by `aqua launch`, so that its nodes end if it is killed."""

_RANGE = "ROS_AUTOMATIC_DISCOVERY_RANGE"
_PROFILE = "FASTRTPS_DEFAULT_PROFILES_FILE"


def dds_defaults(given: Mapping[str, str]) -> dict[str, str]:
    """What to add so that discovery stays on this host and pings fit the transport."""
    discovery = given.get(_RANGE, "LOCALHOST").upper()
    reach = "localhost" if discovery == "LOCALHOST" else "subnet"
    profile = given.get(_PROFILE) or str(share_folder() / "config" / f"fastdds_{reach}.xml")
    return {_RANGE: discovery, _PROFILE: profile}
