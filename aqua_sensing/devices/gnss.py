"""NMEA 0183 from a serial port or from UDP. It only listens, and sends nothing."""

from __future__ import annotations

import socket
from contextlib import suppress

import serial

from aqua_sensing.core.errors import AquaError
from aqua_sensing.settings.deployment import GnssLink

LONGEST_SENTENCE = 1024
WAIT_S = 0.1


class SerialNmea:
    """Opens the port again after its cable was pulled."""

    def __init__(self, link: GnssLink) -> None:
        self.place = link.port
        self._partial = b""
        self._serial = serial.Serial(baudrate=link.baud, timeout=WAIT_S, exclusive=True)
        self._serial.port = link.port

    def poll(self) -> list[str]:
        """The lines that arrive within a moment. Raises OSError while the port is gone."""
        try:
            if not self._serial.is_open:
                self._serial.open()
            data = self._serial.read(self._serial.in_waiting or 1)
        except OSError:
            self.close()
            raise
        *lines, rest = (self._partial + data).replace(b"\r", b"\n").split(b"\n")
        self._partial = rest[-LONGEST_SENTENCE:]
        return [line.decode("latin-1") for line in lines if line]

    def close(self) -> None:
        self._partial = b""
        self._serial.close()


class UdpNmea:
    def __init__(self, link: GnssLink) -> None:
        self.place = f"UDP port {link.udp_port}"
        self._socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        self._socket.settimeout(WAIT_S)
        # A chart plotter on this computer may listen to the same broadcast.
        self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            self._socket.bind((link.listen_address, link.udp_port))
        except OSError as error:
            self.close()
            raise AquaError(
                f"cannot listen for NMEA on {self.place}: {error.strerror}; check gnss.udp_port "
                "and gnss.listen_address"
            ) from None

    def poll(self) -> list[str]:
        with suppress(TimeoutError):
            return self._socket.recv(2**16).decode("latin-1").splitlines()
        return []

    def close(self) -> None:
        self._socket.close()


def open_links(link: GnssLink) -> list[SerialNmea | UdpNmea]:
    """Both where both are set, as for a receiver on a cable and a compass on the network."""
    links: list[SerialNmea | UdpNmea] = [SerialNmea(link)] if link.port else []
    return [*links, UdpNmea(link)] if link.udp_port else links
