"""How a device is doing, in words for the operator."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal

Level = Literal["ok", "warning", "error"]


@dataclass(frozen=True)
class Health:
    level: Level
    message: str
    values: dict[str, str] = field(default_factory=dict)
