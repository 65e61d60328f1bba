"""The stage that keeps a running stock estimate."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from aqua_sensing.abundance.assessment import Assessment, Method, assess
from aqua_sensing.abundance.calibration import Calibration
from aqua_sensing.abundance.conditions import Conditions, survey_conditions
from aqua_sensing.abundance.tally import Tally
from aqua_sensing.core.context import FrameInfo
from aqua_sensing.core.estimate import StockEstimate
from aqua_sensing.core.stage import Stage
from aqua_sensing.core.tracks import Tracks
from aqua_sensing.settings import Settings
from aqua_sensing.settings.site import Site


class StockEstimator(Stage[Tracks, StockEstimate]):
    """Gives an estimate after each tier and on `flush`. It spans segments.

    `detector` is the detection stage's description, which a calibration must match.
    """

    def __init__(
        self,
        settings: Settings,
        site: Site,
        calibration: Calibration | None = None,
        method: Method = "stratified",
        detector: Mapping[str, Any] | None = None,
    ) -> None:
        self._settings, self._site, self._detector = settings, site, detector or {}
        self._calibration, self._method = calibration, method
        self._last: FrameInfo | None
        self.reset()

    def step(self, item: Tracks) -> list[StockEstimate]:
        last, self._last = self._last, item.info
        tier_ended = (
            last is not None and last.segment != item.info.segment and last.placement.in_tier
        )
        estimates = self.flush() if tier_ended else []
        self.add(item)
        return estimates

    def flush(self) -> list[StockEstimate]:
        return [assess(self.tally, self._calibration, self._method).estimate]

    def reset(self) -> None:
        self.tally = Tally(self._site, self._settings.abundance)
        self._last = None

    def add(self, tracks: Tracks) -> None:
        """As `step`, without a running estimate."""
        # Refuse now, not after the whole survey. A tier's sonar counts once it is usable.
        if self.tally.add_tracks(tracks) and self._calibration:
            self._calibration.check(self.conditions(), finished=False)

    def conditions(self) -> Conditions:
        return survey_conditions(self.tally, self._settings, self._detector)

    def conclude(self, by_eye: Mapping[int, float] | None = None) -> Assessment:
        """The final estimate with its working. `by_eye` holds an audit's counts by frame."""
        assessment = assess(self.tally, self._calibration, self._method, by_eye)
        if self._calibration and assessment.reading:
            self._calibration.check(self.conditions(), assessment.reading.length_m)
        return assessment
