"""The fire message that starts an Oculus, and the status that it broadcasts."""

from __future__ import annotations

import ipaddress
import struct
from dataclasses import dataclass

from aqua_sensing.devices.health import DeviceHealth
from aqua_sensing.formats.oculus import protocol
from aqua_sensing.formats.polar import within
from aqua_sensing.settings.deployment import FireSettings

RATE_CODES = {10: 0, 15: 1, 40: 2, 5: 3, 2: 4}
STANDBY_CODE = 5
MODE_CODES = {name: code for code, name in protocol.MODES.items()}
NO_LINK_LIMIT, HALF_GAMMA, OWN_SOUND_SPEED = 255, 127, 0.0
VERSION_2_EXTRA_BYTES = 36

# Device id and type, part number, status bits, own and client address, eight temperatures.
STATUS = struct.Struct("<IHHI24x4s4x4s6x8d8x")
RUNNING, HOT, OVERHEATED, TRANSMITTER_FAULT = 3, 1 << 14, 1 << 15, 1 << 16
# From the maker's Oculus.h. The MD heads have a number for each kind of connector.
_PART_NUMBERS = {
    "M370s": [1041],
    "MT370s": [2418],
    "MD370s": [1433, 2294, 1217],
    "C550d": [4713],
    "M750d": [1032],
    "MT750d": [2419],
    "MD750d": [1434, 1921, 1244],
    "M1200d": [1042],
    "MT1200d": [2420],
    "MD1200d": [1435, 2086, 1219],
    "M3000d": [2203],
    "MT3000d": [2599],
    "MD3000d": [2659, 2658],
}
MODELS = {part: model for model, parts in _PART_NUMBERS.items() for part in parts}
_TROUBLES = {
    OVERHEATED: DeviceHealth("error", "The sonar overheated and stopped pinging. Put it in water."),
    TRANSMITTER_FAULT: DeviceHealth("error", "The sonar reports a fault in its transmitter."),
    HOT: DeviceHealth("warning", "The sonar is hot and may stop pinging. Keep it in water."),
}
_BOOT_PAUSES = {
    4: "its firmware did not load",
    5: "its firmware does not suit it",
    6: "its supply voltage dipped (brown-out)",
}


def encode_fire(fire: FireSettings, version: int, *, standby: bool = False) -> bytes:
    # Gain assist stays off: it would override the gain, and a count needs a steady one.
    flags = protocol.FLAG_METRES | protocol.FLAG_SIMPLE
    flags |= protocol.FLAG_512_BEAMS * (fire.beams == 512)
    rate = STANDBY_CODE if standby else RATE_CODES[fire.rate_hz]
    payload = protocol.FIRE.pack(
        *(MODE_CODES[fire.mode], rate, NO_LINK_LIMIT, HALF_GAMMA, flags),
        *(fire.range_m, fire.gain_percent, OWN_SOUND_SPEED, fire.salinity_ppt),
    )
    if version == 2:
        payload += bytes(VERSION_2_EXTRA_BYTES)
    return protocol.encode_message(protocol.FIRE_ID, payload, version=version)


@dataclass(frozen=True)
class Status:
    device_id: int
    model: str
    bits: int
    client: str
    """The address of the computer that is connected; empty if none is."""
    temperature_c: float | None
    """The hottest of its sensors."""

    def trouble(self) -> DeviceHealth | None:
        if self.bits & 7 == RUNNING:
            return next((health for bit, health in _TROUBLES.items() if self.bits & bit), None)
        advice = "If this lasts, check its power supply and cable."
        if pause := _BOOT_PAUSES.get(self.bits >> 3 & 7):
            return DeviceHealth("error", f"The sonar is stuck in its bootloader: {pause}. {advice}")
        return DeviceHealth("warning", f"The sonar is still booting. {advice}")


def parse_status(datagram: bytes) -> Status | None:
    """None for anything that is not an Oculus status."""
    if len(datagram) < protocol.HEADER.size + STATUS.size or datagram[:2] != protocol.MAGIC:
        return None
    device_id, _, part, bits, _, client, *sensors = STATUS.unpack_from(
        datagram, protocol.HEADER.size
    )
    readings = [value for value in sensors if within(value, 0.01, 150) is not None]
    return Status(
        device_id,
        MODELS.get(part, f"part {part}"),
        bits,
        str(ipaddress.IPv4Address(client)) if any(client) else "",
        max(readings, default=None),
    )
