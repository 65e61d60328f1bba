"""The operator page of a reef survey."""

from __future__ import annotations

import statistics
from typing import Any

from aqua_sensing.web.view import OperatorView


class ReefView(OperatorView):
    def __init__(self, title: str) -> None:
        super().__init__(title)
        self.inventory: Any = None
        """The latest ReefInventory message."""

    def snapshot(self) -> dict[str, Any]:
        state = super().snapshot()
        state["text"] |= {
            "phase": "Recording" if self.survey.phase == "sampling" else state["text"]["phase"],
            "depth-label": "Last unit's depth",
            "tier-label": "Pings",
            "sweep-label": "Positioned",
            "estimate-label": "Found so far",
            "stop": "Stop and report",
            **self._findings(),
        }
        return state | {"hidden": ["start", "confirm", "progress"]}

    def _findings(self) -> dict[str, str]:
        found = self.inventory
        if found is None:
            return {"estimate": "No pings yet", "interval": ""}
        words = {
            "tier": f"{found.frames:,}",
            "sweep": f"{found.frames_positioned / max(found.frames, 1):.0%}",
            "estimate": f"{len(found.units):,} reef unit{'s' * (len(found.units) != 1)}",
            "interval": "",
        }
        if found.units:
            last = max(found.units, key=lambda unit: unit.time_s)
            usual = statistics.median(unit.tilt_deg for unit in found.units)
            words["depth"] = f"{last.depth_m:.1f} m"
            words["interval"] = (
                f"Median tilt {usual:.0f}\N{DEGREE SIGN}. The last leans "
                f"{'at least ' * last.tilt_is_lower_bound}{last.tilt_deg:.0f}\N{DEGREE SIGN}."
            )
        return words
