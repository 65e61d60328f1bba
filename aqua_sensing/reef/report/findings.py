"""What a report is made from, and the figures of it that go into the summary."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from aqua_sensing.core.arrays import Floats
from aqua_sensing.navigation.local_frame import LocalFrame
from aqua_sensing.reef.changes import CHANGED, UNKNOWN, Change
from aqua_sensing.reef.units import ReefUnit

PLAINLY_LEVEL_SD_M2 = 1.5


@dataclass(frozen=True)
class Findings:
    units: list[ReefUnit]
    origin: LocalFrame | None
    track: list[Floats]
    swaths: list[Floats]
    """Both are paths of east, north and half width."""
    changes: list[Change] | None
    """None without a comparison."""
    best_ping: bytes | None


def may_hide_a_pit(unit: ReefUnit) -> bool:
    """One that shows only under its unit cannot be told from a buried base."""
    return bool(unit.subsidence_m2 == 0 and unit.subsidence_sd_m2 > PLAINLY_LEVEL_SD_M2)


def unit_figures(units: list[ReefUnit]) -> dict[str, Any]:
    tilts, pits = [unit.tilt_deg for unit in units], [unit.subsidence_m2 for unit in units]
    steepest = max(units, key=lambda unit: unit.tilt_deg, default=None)
    scoured = [unit for unit in units if unit.subsidence_m2 > 0]
    worst_pit = max(scoured, key=lambda unit: unit.subsidence_m2, default=None)
    return {
        "count": len(units),
        "located": sum(unit.located for unit in units),
        "full_tilt": sum(not unit.tilt_is_lower_bound for unit in units),
        "median_tilt_deg": np.median(tilts) if units else None,
        "max_tilt_deg": max(tilts, default=None),
        "steepest_id": steepest and steepest.id,
        "max_tilt_is_lower_bound": steepest and steepest.tilt_is_lower_bound,
        "scoured": len(scoured),
        "may_hide_a_pit": sum(map(may_hide_a_pit, units)),
        "most_scoured_id": worst_pit and worst_pit.id,
        "max_subsidence_m2": worst_pit and worst_pit.subsidence_m2,
        "subsidence_m2": None if units and np.isnan(pits).all() else np.nansum(pits),
    }


def tally(changes: list[Change]) -> dict[str, int]:
    return {
        word.replace(" ", "_"): sum(word in each.change.split(", ") for each in changes)
        for word in ("unchanged", *CHANGED, *UNKNOWN)
    }
