"""How a device is doing, in words for the operator."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal

Level = Literal["ok", "warning", "error"]
LEVELS: tuple[Level, ...] = ("ok", "warning", "error")
"""In the order of their ROS diagnostic codes."""


@dataclass(frozen=True)
class DeviceHealth:
    level: Level
    message: str
    values: dict[str, str] = field(default_factory=dict)
