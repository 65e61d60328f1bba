"""Names that one process on this host holds at a time."""

from __future__ import annotations

import hashlib
import socket

from aqua_sensing.core.errors import AquaError

# Higher domains use ports that Linux hands out to other programs.
_LAST_DOMAIN = 101


def claim(name: str) -> socket.socket | None:
    """None if another process holds the name. It is free again once the socket is closed.

    The socket is in Linux's abstract namespace and never listens, so it leaves no file behind
    even after `kill -9`.
    """
    held = socket.socket(socket.AF_UNIX, socket.SOCK_STREAM)
    try:
        held.bind(f"\0aqua_sensing/{hashlib.sha256(name.encode()).hexdigest()}")
    except OSError:
        held.close()
        return None
    return held


def claim_domain() -> tuple[int, socket.socket]:
    """A ROS domain that no other run of ours is using. 0 is left to real equipment."""
    for domain in range(_LAST_DOMAIN, 0, -1):
        if held := claim(f"domain {domain}"):
            return domain, held
    raise AquaError("every ROS domain on this computer is in use")
