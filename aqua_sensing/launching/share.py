"""Where the launch files, configuration and node executable are installed."""

from __future__ import annotations

import importlib.util
from pathlib import Path

from aqua_sensing.core.errors import AquaError

PACKAGE = "aqua_sensing"


def require_ros() -> None:
    if not all(importlib.util.find_spec(name) for name in ("rclpy", f"{PACKAGE}.msg")):
        raise AquaError(
            "this is the offline product, without ROS. For the graph, install with pip on "
            "x86-64 Linux with a C++ compiler, or build with colcon: see docs/install.md"
        )


def share_folder() -> Path:
    return _checkout() or _prefix() / "share" / PACKAGE


def executable_folder() -> Path:
    checkout = _checkout()
    return checkout / "scripts" if checkout else _prefix() / "lib" / PACKAGE


def _checkout() -> Path | None:
    """An editable install uses the files being edited, not the copies made when it was built."""
    folder = Path(__file__).resolve().parents[2]
    return folder if (folder / "package.xml").is_file() else None


def _prefix() -> Path:
    for folder in Path(__file__).parents:
        if (folder / "share" / PACKAGE / "launch").is_dir():
            return folder
    raise AquaError("the launch files are not installed beside the package; install it again")
