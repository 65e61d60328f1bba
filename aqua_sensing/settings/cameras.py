"""The facts of one camera, as written under `cameras` in `site.yaml`."""

from __future__ import annotations

import math
import re
from typing import Any

from pydantic import Field, field_serializer, model_validator

from aqua_sensing.core.settings import Group

# A scheme of one letter is a Windows drive. A password is hidden where the scheme is forgotten too.
_ADDRESS = re.compile(
    r"\s*(?:(?P<scheme>[a-z]{2,}:)/+|(?=[^/\\]{2,}:.*@))(?:.*@)?(?P<host>[^/?#;&]*)", re.I | re.S
)


def is_address(source: str) -> bool:
    return bool(_ADDRESS.match(source))


def without_secrets(source: str) -> str:
    """An address cut down to its host. Some makes put the password in the path or the query."""
    address = _ADDRESS.match(source)
    return f"{address['scheme'] or ''}//{address['host']}" if address else source


def by_name(given: Any) -> Any:
    """A name may stand before its source alone. No error here may quote what was given."""
    if not isinstance(given, dict):
        raise ValueError("write a line for each camera, as NAME: SOURCE")
    named = {
        str(name): {"source": facts} if isinstance(facts, str | int) else facts or {}
        for name, facts in given.items()
    }
    for name, facts in named.items():
        keys = isinstance(facts, dict) and not isinstance(facts.get("source"), list | dict)
        if not (keys or isinstance(facts, Camera)):
            raise ValueError(f"{name} must be followed by one source, or by its keys")
    return named


class Camera(Group):
    source: str | None = Field(None, repr=False)
    """A device (`/dev/video0`), an `rtsp://` address, a ROS image topic, or a recording."""
    mm_per_px: float | None = Field(None, gt=0, le=1000)
    """The scale where the animals are. Without it or a ruler, lengths are in pixels."""
    ruler_px: tuple[tuple[float, float], tuple[float, float]] | None = None
    """Two marks of a ruler laid where the animals are, as [[u, v], [u, v]] in the picture."""
    ruler_mm: float | None = Field(None, gt=0)
    """The distance between those marks."""

    @model_validator(mode="after")
    def _has_one_scale(self) -> Camera:
        if (self.ruler_px is None) != (self.ruler_mm is None):
            raise ValueError("a ruler needs both ruler_px and ruler_mm")
        if self.ruler_px and self.mm_per_px:
            raise ValueError("give mm_per_px or a ruler, not both")
        if self.ruler_px and math.dist(*self.ruler_px) < 1:
            raise ValueError("the two marks of ruler_px are at the same place")
        return self

    @field_serializer("source", when_used="json-unless-none")
    def _shown(self, source: str) -> str:
        return without_secrets(source)

    @property
    def scale(self) -> float | None:
        """Millimetres a pixel."""
        if self.ruler_px and self.ruler_mm:
            return self.ruler_mm / math.dist(*self.ruler_px)
        return self.mm_per_px
