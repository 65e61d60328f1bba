"""One TCP connection to an Oculus: fire messages out, stamped frames in."""

from __future__ import annotations

import math
import select
import socket
import time
from contextlib import suppress
from dataclasses import dataclass

from aqua_sensing.core.frames import SonarFrame
from aqua_sensing.devices.clock_offset import ClockOffset
from aqua_sensing.devices.oculus.messages import encode_fire
from aqua_sensing.formats.oculus.protocol import PING_ID, PingHead, parse_header, parse_ping
from aqua_sensing.formats.oculus.splitter import MessageSplitter
from aqua_sensing.formats.polar import DamagedFrame
from aqua_sensing.settings.deployment import SonarLink

SOCKET_TIMEOUT_S = 1.0
READ_BYTES = 2**20


@dataclass
class Tally:
    pings: int = 0
    missed: int = 0
    """Gaps in the sonar's ping counter."""
    damaged: int = 0
    connections: int = 0


class Connection:
    """Raises `OSError` when the link fails, from the constructor on."""

    def __init__(self, address: str, settings: SonarLink, tally: Tally) -> None:
        self._socket = socket.create_connection((address, settings.port), SOCKET_TIMEOUT_S)
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._splitter, self._clock, self._tally = MessageSplitter(), ClockOffset(), tally
        tally.connections += 1
        self.opened_s = self.heard_s = time.monotonic()
        self.pinged_s = self.fired_s = -math.inf
        self.fired: SonarLink | None = None
        self.head: PingHead | None = None
        """Of the latest ping, with the settings that the sonar echoed."""

    def fire(self, settings: SonarLink) -> None:
        self._socket.sendall(encode_fire(settings, settings.protocol_version))
        self.fired, self.fired_s = settings, time.monotonic()

    def read(self, wait_s: float) -> list[SonarFrame]:
        if not select.select([self._socket], [], [], wait_s)[0]:
            return []
        data = self._socket.recv(READ_BYTES)
        if not data:
            raise ConnectionError("the sonar closed the connection")
        self.heard_s, skipped = time.monotonic(), self._splitter.skipped
        frames = []
        for message in self._splitter.feed(data):
            if parse_header(message).message_id == PING_ID:
                try:
                    frames.append(self._frame(message))
                except DamagedFrame:
                    self._tally.damaged += 1
        self._tally.damaged += self._splitter.skipped - skipped
        return frames

    def stand_by(self, settings: SonarLink) -> None:
        """Stop the pinging: a head goes on without a client, and overheats in air."""
        with suppress(OSError):
            self._socket.sendall(encode_fire(settings, settings.protocol_version, standby=True))
            # Closing over unread pings resets the connection, which may discard the message.
            self._socket.shutdown(socket.SHUT_WR)
            deadline_s = time.monotonic() + SOCKET_TIMEOUT_S
            while self._socket.recv(READ_BYTES) and time.monotonic() < deadline_s:
                pass

    def close(self) -> None:
        self._socket.close()

    def _frame(self, message: bytes) -> SonarFrame:
        ping = parse_ping(message)
        if self.head:
            self._tally.missed += max(ping.head.ping_id - self.head.ping_id - 1, 0)
        self._tally.pings += 1
        self.head, self.pinged_s = ping.head, self.heard_s
        # A ping that waited in a cable or a queue keeps the time at which it was sent.
        return ping.frame(self._clock.observe(ping.head.uptime_s, time.time()))
