"""One picture from a camera, with when it was taken and whether it can be trusted."""

from __future__ import annotations

import datetime
from dataclasses import dataclass, field
from enum import IntEnum

from aqua_sensing.cameras.thumbnails import halved
from aqua_sensing.core.arrays import Pixels


class Health(IntEnum):
    """Only an `OK` frame says anything about animals. Messages carry these numbers."""

    OK = 0
    DARK = 1
    BLURRED = 2
    """No detail: out of focus, fouled, dazzled, or in water too murky to see through."""
    FROZEN = 3
    OFFLINE = 4
    """A live camera sends nothing. The frame stands in for it, about once a second."""


@dataclass(frozen=True)
class CameraInfo:
    camera: str
    time_s: float
    """Unix time if `dated`, otherwise seconds from the start of the recording."""
    dated: bool = False
    sequence: int = 0
    """Counts this camera's frames from 0, over all its recordings."""
    segment: int = 0
    """Rises with each separate recording, reconnection, gap, and change of size or health."""
    health: Health = Health.OK
    timed: bool = True
    """False where the source tells its day at most, so that the time of day means nothing."""

    def since(self, first: CameraInfo) -> float:
        """Seconds after `first`, unless only one of the two has a date."""
        return self.time_s - first.time_s * (self.dated == first.dated)

    @property
    def when(self) -> datetime.datetime | None:
        """In this computer's time zone, in which the dates in file names are read too."""
        return datetime.datetime.fromtimestamp(self.time_s).astimezone() if self.dated else None


@dataclass(frozen=True, eq=False)
class CameraFrame:
    info: CameraInfo
    picture: Pixels
    """8-bit BGR or grey, which may be read-only. A black one while `OFFLINE`."""
    _halves: dict[int, Pixels] = field(default_factory=dict, repr=False)

    def halved(self, least_px: int) -> tuple[Pixels, int]:
        """As `thumbnails.halved`. The stages share each copy, which must not be changed."""
        picture, factor = self.picture, 1
        while (side := max(picture.shape[:2])) >= 2 * least_px and min(picture.shape[:2]) > 1:
            factor *= 2
            if factor not in self._halves:
                self._halves[factor] = halved(picture, side // 2)[0]
            picture = self._halves[factor]
        return picture, factor
