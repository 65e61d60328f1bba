"""The environment that nodes run in. Launch files set it within a group, so it is theirs alone."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path

from aqua_sensing.launching.share import share_folder

SUPERVISOR = "AQUA_LAUNCH_PID"
"""Set by `aqua launch`, so that its nodes end if it is killed."""
NO_PARENT = "AQUA_LAUNCH_NO_PARENT"
"""Set when no other launch file includes ours, so that every argument is meant for us."""
LAUNCH_NAME = "AQUA_LAUNCH_NAME"
LAUNCH_FOLDER = "AQUA_LAUNCH_FOLDER"
"""Where the processes of one launch file find each other."""
PARAMS_FILE = "AQUA_PARAMS_FILE"
DISCOVERY = "AQUA_DISCOVERY"
NAMESPACE = "AQUA_NAMESPACE"

_ARGUMENT = "AQUA_ARG_"
_RANGE = "ROS_AUTOMATIC_DISCOVERY_RANGE"
_PROFILE = "FASTRTPS_DEFAULT_PROFILES_FILE"
_LOOPBACK = "fastdds_localhost.xml"


def launch_arguments(environment: Mapping[str, str] = os.environ) -> dict[str, str]:
    """The arguments that are not blank, as text. A ROS parameter would be read as YAML."""
    return {
        name.removeprefix(_ARGUMENT): value
        for name, value in environment.items()
        if name.startswith(_ARGUMENT) and value
    }


def set_launch_arguments(**values: str) -> None:
    os.environ.update({_ARGUMENT + name: value for name, value in values.items()})


def joined_namespace(pushed: str, argument: str) -> str:
    """The namespace that a parent launch file has pushed, with our `namespace` argument.

    A parent often has an argument of that name too, and has pushed it already.
    """
    name = argument.strip("/")
    if not name or f"/{name}/" in f"{pushed}/":
        return pushed
    return f"/{name}" if argument.startswith("/") else f"{pushed.rstrip('/')}/{name}"


def dds_environment(given: Mapping[str, str]) -> dict[str, str]:
    """The variables that keep a graph on this computer and give DDS room for large pings.

    An inherited discovery range is ignored, since ROS's own setup script sets it to SUBNET.
    """
    config, profile = share_folder() / "config", given.get(_PROFILE)
    if given.get(DISCOVERY, "").upper() == "SUBNET":
        return {_RANGE: "SUBNET", _PROFILE: profile or str(config / "fastdds_subnet.xml")}
    profile = profile or str(config / _LOOPBACK)
    fast_dds = "fastrtps" in (given.get("RMW_IMPLEMENTATION") or "rmw_fastrtps_cpp")
    # With LOCALHOST, ROS adds sockets on every interface. SYSTEM_DEFAULT leaves it to the profile.
    by_profile = fast_dds and Path(profile).name == _LOOPBACK and not given.get("ROS_STATIC_PEERS")
    return {_RANGE: "SYSTEM_DEFAULT" if by_profile else "LOCALHOST", _PROFILE: profile}


def supervisor_has_died() -> bool:
    try:
        if SUPERVISOR in os.environ:
            os.kill(int(os.environ[SUPERVISOR]), 0)
    except OSError:
        return True
    return False
