"""The latest of everything that the page shows."""

from __future__ import annotations

import math
import time
from typing import Any

import cv2

from aqua_sensing.abundance.report.stock_page import headline
from aqua_sensing.core.arrays import Pixels
from aqua_sensing.core.estimate import StockEstimate
from aqua_sensing.devices.health import LEVELS, DeviceHealth
from aqua_sensing.devices.survey_controller import ENDINGS, SurveyState
from aqua_sensing.report.style import duration

STALE_S = 5.0
_DEVICES = ("sonar driver", "sonar bridge", "rig", "gnss")


class OperatorView:
    """One thread writes to it while the server's threads read."""

    def __init__(self, title: str) -> None:
        self.survey = SurveyState()
        self.estimate: StockEstimate | None = None
        self.depth_m: float | None = None
        self._title = title
        self._health: dict[str, tuple[DeviceHealth, float]] = {}
        self._picture: Pixels | None = None
        self._pictured_s = self._looked_s = -math.inf

    @property
    def watched(self) -> bool:
        """Whether a browser has asked lately. Pictures need not be drawn otherwise."""
        return time.monotonic() - self._looked_s < STALE_S

    def show_picture(self, bgr: Pixels) -> None:
        self._picture, self._pictured_s = bgr, time.monotonic()

    def show_health(self, name: str, health: DeviceHealth) -> None:
        self._health = self._health | {name: (health, time.monotonic())}

    def jpeg(self) -> bytes | None:
        picture = self._picture
        return None if picture is None else cv2.imencode(".jpg", picture)[1].tobytes()

    def snapshot(self) -> dict[str, Any]:
        """What the page needs, already in words."""
        now_s = self._looked_s = time.monotonic()
        survey = self.survey
        running = survey.phase not in ("idle", *ENDINGS)
        tiers = survey.tier + survey.tier_progress
        return {
            "text": {
                "title": self._title,
                "phase": survey.phase.capitalize(),
                "message": survey.message,
                "depth": "\N{EN DASH}" if self.depth_m is None else f"{self.depth_m:.2f} m",
                "tier": f"{survey.tier + 1} of {survey.tier_count}" if survey.tier_count else "",
                "sweep": str(survey.sweep + 1) if survey.tier_count else "",
                "elapsed": duration(round(survey.elapsed_s)),
                **_estimate_in_words(self.estimate),
            },
            "phase": survey.phase,
            "ended": survey.phase in ENDINGS,
            "progress": tiers / survey.tier_count if survey.tier_count else 0.0,
            "enabled": {
                "start": survey.phase == "idle",
                "confirm": survey.phase == "waiting",
                "stop": running,
            },
            "live": now_s - self._pictured_s < STALE_S / 2,
            "health": self._health_rows(now_s),
        }

    def _health_rows(self, now_s: float) -> list[dict[str, Any]]:
        rows = []
        for name, (health, heard_s) in self._health.items():
            # Once the survey is over, the recorder falls silent to make the report.
            if now_s - heard_s > STALE_S and self.survey.phase not in ENDINGS:
                health = DeviceHealth("error", f"Silent for {now_s - heard_s:.0f} s.")
            rows.append({"name": name, **vars(health)})
        return sorted(
            rows,
            key=lambda row: (-LEVELS.index(row["level"]), row["name"] not in _DEVICES, row["name"]),
        )


def _estimate_in_words(stock: StockEstimate | None) -> dict[str, str]:
    if stock is None:
        return {"estimate": "No estimate yet", "interval": "It comes after the first tier."}
    estimate, interval = headline(
        {"abundance": vars(stock), "calibrated": stock.calibrated, "reason": stock.reason}
    )
    if stock.sampling_error is not None:
        interval += f" Sampling error \N{PLUS-MINUS SIGN}{stock.sampling_error:.1%}."
    return {"estimate": estimate.rstrip("."), "interval": interval}
