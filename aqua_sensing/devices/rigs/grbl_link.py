"""The serial dialogue of GRBL 1.1: replies, status reports, settings and alarms."""

from __future__ import annotations

import re
from dataclasses import dataclass

import serial

from aqua_sensing.devices.rigs.base import RigFault

STATUS_QUERY, SOFT_RESET, CANCEL_JOG = b"?", b"\x18", b"\x85"
MM_PER_INCH = 25.4
REPORTS_INCHES = 13

_CAUSES = {
    "ALARM:1": "a limit switch was hit",
    "ALARM:2": "a move would pass the soft limit",
    "ALARM:3": "it was reset while moving",
    "ALARM:6": "it was reset while homing",
    "ALARM:7": "the safety door opened while homing",
    "ALARM:8": "the home switch did not release",
    "ALARM:9": "homing did not find the switch",
    "error:5": "homing is switched off; set $22=1",
    "error:8": "it was not idle",
    "error:9": "it is locked by an alarm",
    "error:15": "the move would pass its travel",
}
_NUMBER = r"-?\d+(?:\.\d+)?"
_SETTING = re.compile(rf"\$(\d+)=({_NUMBER})")
_STATE = re.compile(r"<(\w+)[:|].*>")
_POSITION = re.compile(rf"\|(MPos|WPos|WCO):({_NUMBER}),({_NUMBER}),({_NUMBER})")


@dataclass(frozen=True)
class Report:
    state: str
    """Such as Idle, Jog or Alarm, without its suffix."""
    position_mm: float | None
    """In machine coordinates. None until the work offset has been reported."""


class GrblLink:
    def __init__(self, port: str, baud: int, axis: str) -> None:
        self._axis = "xyz".index(axis)
        self._offset: float | None = None
        self._partial = b""
        self.settings: dict[int, float] = {}
        try:
            self._serial = serial.Serial(port, baud, timeout=0, write_timeout=1, exclusive=True)
        except (OSError, ValueError) as error:
            raise RigFault(
                f"cannot open the rig at {port}: check its cable, rig.port, that you may use "
                f"serial ports, and that no other program does ({error})"
            ) from None

    def send(self, data: bytes) -> None:
        try:
            self._serial.write(data)
        except OSError:
            raise self._unplugged() from None

    def receive(self) -> list[str | Report]:
        """Status reports, and every other line that has arrived."""
        try:
            *lines, self._partial = (self._partial[-256:] + self._serial.read(4096)).split(b"\n")
        except OSError:
            raise self._unplugged() from None
        return [self._interpret(line.decode("ascii", "replace").strip()) for line in lines]

    def close(self) -> None:
        self._serial.close()

    def _interpret(self, line: str) -> str | Report:
        if setting := _SETTING.match(line):
            self.settings[int(setting[1])] = float(setting[2])
        state = _STATE.fullmatch(line)
        if not state:
            return line
        values = {name: float(axes[self._axis]) for name, *axes in _POSITION.findall(line)}
        self._offset = values.get("WCO", self._offset)
        position = values.get("MPos")
        if "WPos" in values and self._offset is not None:
            position = values["WPos"] + self._offset
        if position is not None and self.settings.get(REPORTS_INCHES):
            position *= MM_PER_INCH
        return Report(state[1], position)

    def _unplugged(self) -> RigFault:
        return RigFault(f"the rig's serial link at {self._serial.port} is gone; check its cable")


def complaint(line: str) -> RigFault | None:
    """The fault that a line reports, in plain words."""
    if not line.startswith(("ALARM:", "error:")):
        return None
    return RigFault(f"GRBL stopped: {_CAUSES.get(line, 'see its manual for the code')} ({line})")
