"""The stage that keeps a running stock estimate."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from aqua_sensing.abundance.assessment import Assessment, Method, assess
from aqua_sensing.abundance.calibration import Calibration
from aqua_sensing.abundance.conditions import Conditions, counting_conditions, survey_conditions
from aqua_sensing.abundance.tally import SurveyTally
from aqua_sensing.core.context import FrameInfo
from aqua_sensing.core.estimate import StockEstimate
from aqua_sensing.core.stage import Stage
from aqua_sensing.core.tracks import Tracks
from aqua_sensing.settings import Settings
from aqua_sensing.settings.site import Site
from aqua_sensing.survey.health import SonarHealth


class StockEstimator(Stage[Tracks, StockEstimate]):
    """Gives an estimate after each tier and on `flush`. It spans segments.

    `detector` is the detection stage's description, or None for counts made elsewhere.
    A calibration whose fish were counted in another way is set aside, and `notes` says so.
    """

    def __init__(
        self,
        settings: Settings,
        site: Site,
        calibration: Calibration | None = None,
        method: Method = "stratified",
        detector: Mapping[str, Any] | None = None,
    ) -> None:
        self._site, self._method = site, method
        self._counting = counting_conditions(settings, detector)
        self.calibration = calibration
        self.notes: list[str] = []
        if calibration and (cause := calibration.why_outdated(self._counting)):
            self.calibration = None
            names = ", ".join(f"'{census.survey}'" for census in calibration.censuses)
            self.notes.append(
                f"The calibration was not used, because {cause}. This estimate is not calibrated. "
                f"No new census is needed: run aqua stock again with --census and the folder or "
                f"bag of each census survey ({names})."
            )
        elif calibration:
            calibration.check_site(site.name)
            if site.name and not calibration.site_name:
                self.notes.append(
                    f"The calibration names no site. Check that it was made at {site.name}."
                )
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
        return [assess(self.tally, self.calibration, self._method).estimate]

    def reset(self) -> None:
        self.tally = SurveyTally(self._site)
        self._last = None

    def add(self, tracks: Tracks) -> None:
        """As `step`, without a running estimate."""
        # A calibration that does not apply is refused at the first tier that shows it.
        if self.tally.add_tracks(tracks) and self.calibration:
            self.calibration.check(self.conditions(), finished=False)

    def conditions(self) -> Conditions:
        return self._counting | survey_conditions(self.tally)

    def conclude(
        self,
        by_eye: Mapping[int, float] | None = None,
        health: SonarHealth | None = None,
        curve: Sequence[float] | None = None,
    ) -> Assessment:
        """The final estimate with its working.

        `by_eye` holds an audit's counts by frame. `curve` is the recovery curve of the
        calibration that this survey is to join as a census.
        """
        if health and health.failure:
            return Assessment(StockEstimate("insufficient", reason=health.failure))
        assessment = assess(self.tally, self.calibration, self._method, by_eye, curve)
        if self.calibration and assessment.reading and assessment.estimate.estimate is not None:
            self.calibration.check(self.conditions(), assessment.reading.length_m)
        return assessment.naming_lost_pings(health.causes) if health else assessment
