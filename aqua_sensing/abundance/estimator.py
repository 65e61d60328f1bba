"""The stage that keeps a running stock estimate."""

from __future__ import annotations

from aqua_sensing.abundance.assessment import Method, assess
from aqua_sensing.abundance.calibration import Calibration
from aqua_sensing.abundance.tally import Tally
from aqua_sensing.core.context import FrameInfo
from aqua_sensing.core.estimate import StockEstimate
from aqua_sensing.core.stage import Stage
from aqua_sensing.core.tracks import Tracks
from aqua_sensing.settings import Settings
from aqua_sensing.settings.site import Site


class StockEstimator(Stage[Tracks, StockEstimate]):
    """Gives an estimate after each tier and on `flush`. It spans segments."""

    def __init__(
        self,
        settings: Settings,
        site: Site,
        calibration: Calibration | None = None,
        method: Method = "stratified",
    ) -> None:
        self._site, self._calibration, self._method = site, calibration, method
        self.reset()

    def step(self, item: Tracks) -> list[StockEstimate]:
        last, self._last = self._last, item.info
        tier_ended = (
            last is not None
            and last.segment != item.info.segment
            and last.placement.tier is not None
            and last.placement.settled
        )
        estimates = self.flush() if tier_ended else []
        self._tally.add_tracks(item)
        return estimates

    def flush(self) -> list[StockEstimate]:
        return [assess(self._tally, self._calibration, self._method).estimate]

    def reset(self) -> None:
        self._tally = Tally(self._site)
        self._last: FrameInfo | None = None
