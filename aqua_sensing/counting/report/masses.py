"""Unresolved masses of fish over a whole recording."""

from __future__ import annotations

from typing import Any

from aqua_sensing.core.tracks import UNRESOLVED_SHARE, Tracks

COLUMNS = ("at_least", "unresolved_m2", "estimate")


class MassTally:
    def __init__(self) -> None:
        self._frames = self._frames_with_mass = 0
        self._area_m2 = self._largest_m2 = self._in_masses = self._estimate = 0.0

    def add(self, tracks: Tracks, in_view: int) -> tuple[bool, float, int]:
        """Returns the frame's `COLUMNS`."""
        crowding = tracks.crowding
        estimate = in_view + crowding.hidden_fish
        self._frames += 1
        self._frames_with_mass += tracks.at_least
        self._area_m2 += crowding.unresolved_m2
        self._largest_m2 = max(self._largest_m2, crowding.unresolved_m2)
        self._in_masses += crowding.unresolved_fish + crowding.hidden_fish
        self._estimate += estimate
        return tracks.at_least, crowding.unresolved_m2, round(estimate)

    @property
    def at_least(self) -> bool:
        return self._in_masses > UNRESOLVED_SHARE * self._estimate

    def summary(self) -> dict[str, Any]:
        frames = max(self._frames, 1)
        return {
            "frames": self._frames_with_mass,
            "mean_m2": round(self._area_m2 / frames, 4),
            "max_m2": round(self._largest_m2, 4),
            "estimate_in_view": round(self._estimate / frames, 1),
        }
