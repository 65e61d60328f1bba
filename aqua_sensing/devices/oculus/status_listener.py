"""Hears the status broadcasts of every Oculus on the network. It sends nothing."""

from __future__ import annotations

import socket
import time
from contextlib import suppress

from aqua_sensing.devices.oculus.messages import Status, parse_status

FORGET_AFTER_S = 5.0
DATAGRAMS_PER_POLL = 64


class StatusListener:
    def __init__(self, address: str, port: int) -> None:
        self._heard: dict[str, tuple[float, Status]] = {}
        self._socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        # A second rig's driver, or the maker's viewer, may be listening too.
        self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        self._socket.setblocking(False)
        try:
            self._socket.bind((address, port))
        except OSError:
            self.close()
            raise

    def poll(self) -> dict[str, Status]:
        """The latest status of each sonar that is still heard, by the address it came from."""
        now_s = time.monotonic()
        with suppress(BlockingIOError):
            for _ in range(DATAGRAMS_PER_POLL):
                datagram, (sender, _) = self._socket.recvfrom(2048)
                if status := parse_status(datagram):
                    self._heard[sender] = now_s, status
        self._heard = {
            sender: last for sender, last in self._heard.items() if now_s - last[0] < FORGET_AFTER_S
        }
        return {sender: status for sender, (_, status) in self._heard.items()}

    def close(self) -> None:
        self._socket.close()
