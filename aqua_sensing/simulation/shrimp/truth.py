"""What was really in a simulated clip."""

from __future__ import annotations

import math
from statistics import fmean
from typing import Any

from aqua_sensing.simulation.shrimp.tray import Seen

BOXES_HEADER = (
    "file",
    "frame",
    "animal",
    "u_px",
    "v_px",
    "length_px",
    "width_px",
    "angle_deg",
    "visible",
)


class ClipTruth:
    def __init__(self, file: str, mm_per_px: float) -> None:
        self.file, self._mm_per_px = file, mm_per_px
        self._animals: dict[int, dict[str, Any]] = {}

    def add(self, frame: int, sightings: list[Seen]) -> list[tuple[Any, ...]]:
        """Returns the frame's rows for `truth.csv`."""
        rows = []
        for seen in sightings:
            animal, length_mm = seen.animal, seen.animal.length_px * self._mm_per_px
            first = {
                "animal": animal.number,
                "length_mm": round(length_mm, 2),
                "width_mm": round(length_mm * animal.body.width, 2),
                "fullness": animal.fullness,
                "gut": "unknown"
                if animal.opaque
                else "full"
                if animal.fullness >= 0.5
                else "empty",
                "dead": animal.dead,
                "whole": False,
                "first_frame": frame,
            }
            known = self._animals.setdefault(animal.number, first)
            known |= {"whole": known["whole"] or seen.visible == 1, "last_frame": frame}
            *place, angle = seen.xylwa
            rows.append(
                (self.file, frame, animal.number, *place, math.degrees(angle), seen.visible)
            )
        return rows

    def describe(self) -> dict[str, Any]:
        animals = list(self._animals.values())
        return {"file": self.file, **overall(animals), "animals": animals}


def overall(animals: list[dict[str, Any]]) -> dict[str, Any]:
    """Sizes and guts are those of the animals that came wholly into view."""
    whole = [animal for animal in animals if animal["whole"]]

    def mean(values: list[float]) -> float | None:
        return round(fmean(values), 3) if values else None

    return {
        "count": len(animals),
        "whole": len(whole),
        "dead": sum(animal["dead"] for animal in animals),
        "mean_length_mm": mean([animal["length_mm"] for animal in whole]),
        "mean_width_mm": mean([animal["width_mm"] for animal in whole]),
        "full_share": mean([each["gut"] == "full" for each in whole if each["gut"] != "unknown"]),
    }
