"""Runs one site's census and surveys, and scores every way of estimating them."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from aqua_sensing.abundance.assessment import assess
from aqua_sensing.abundance.calibration import Calibration, with_census
from aqua_sensing.abundance.census import USUAL_CENSUS_ERROR, Census
from aqua_sensing.abundance.tally import SurveyTally
from aqua_sensing.core.estimate import Z_95, StockEstimate
from aqua_sensing.core.frames import FanImage
from aqua_sensing.core.tracks import Tracks
from aqua_sensing.counting.pipeline import analyse
from aqua_sensing.devices.stopping import precise_enough
from aqua_sensing.settings import Settings
from aqua_sensing.settings.site import Site
from aqua_sensing.simulation.simulation import Simulation
from aqua_sensing.simulation.study.design import StudySite, Trial
from aqua_sensing.simulation.study.modelled_detector import modelled_tracks

STOPPING_PRECISION = 0.1
STOPPED = "one station, stopped early"


@dataclass(frozen=True)
class TrialResult:
    group: str
    rendered: bool
    seed: int
    truth: int
    stock_change: float
    growth: float
    school_size: int
    walls_changed: bool
    coverage: float
    estimates: dict[str, StockEstimate]


class _SurveyCollector:
    """Tallies a survey, and apart from it what its first station saw.

    It notes what a rig there would have reported had it stopped earlier, on `calibration`.
    """

    def __init__(self, site: Site, calibration: Calibration | None) -> None:
        self.tally, self.first = SurveyTally(site), SurveyTally(site)
        self.earlier: dict[str, StockEstimate] = {}
        self._station, self._calibration = next(iter(site.stations)), calibration
        self._sweep = 0

    def add_image(self, image: FanImage) -> None:
        """The study keeps no pictures."""

    def add_tracks(self, tracks: Tracks) -> None:
        placement = tracks.info.placement
        if self._calibration and placement.sweep != self._sweep and STOPPED not in self.earlier:
            estimate = assess(self.first, self._calibration).estimate
            if placement.sweep == 1:
                self.earlier["one station, one sweep"] = estimate
                self.earlier["one station, one sweep, uncalibrated"] = assess(self.first).estimate
            if precise_enough(placement.sweep, estimate.sampling_error, STOPPING_PRECISION):
                self.earlier[STOPPED] = estimate
        self._sweep = placement.sweep
        self.tally.add_tracks(tracks)
        if placement.station == self._station:
            self.first.add_tracks(tracks)


def run_series(series: StudySite) -> list[TrialResult]:
    stocked = series.census.scene.fish
    census = _survey(series.census, series.rendered, None)
    calibration = _calibrated(census.tally, series.census)
    at_first = _calibrated(census.first, series.census)

    outcomes = []
    for trial in series.surveys:
        watched = _survey(trial, series.rendered, at_first)
        tally, fish = watched.tally, trial.scene.fish
        estimates = _three_ways(tally, calibration)
        if len(trial.scene.stations) > 1:
            alone = _three_ways(watched.first, at_first)
            estimates |= {f"one station, {way}": estimate for way, estimate in alone.items()}
        estimates[STOPPED] = estimates.get("one station, calibrated", estimates["calibrated"])
        estimates |= watched.earlier
        coverage = [c for tier in tally.tiers for block in tier.blocks for c in block.coverage]
        outcomes.append(
            TrialResult(
                series.group,
                series.rendered,
                trial.seed,
                fish.count,
                fish.count / stocked.count,
                fish.length_m / stocked.length_m,
                fish.school_size,
                trial.walls_changed,
                float(np.mean(coverage)),
                estimates,
            )
        )
    return outcomes


def _calibrated(tally: SurveyTally, census: Trial) -> Calibration:
    reading, count = assess(tally).reading, census.scene.fish.count
    assert reading is not None
    # The farm's own count of its stocking is not exact either.
    error = USUAL_CENSUS_ERROR * count
    known = np.random.default_rng(census.seed).normal(count, error / Z_95)
    return with_census(None, Census(known=known, known_error=error, reading=reading), {})


def _three_ways(tally: SurveyTally, calibration: Calibration) -> dict[str, StockEstimate]:
    return {
        "calibrated": assess(tally, calibration).estimate,
        "published method": assess(tally, calibration, "factors").estimate,
        "uncalibrated": assess(tally).estimate,
    }


def _survey(trial: Trial, rendered: bool, calibration: Calibration | None) -> _SurveyCollector:
    simulation = Simulation(trial.scene, trial.seed)
    collector = _SurveyCollector(simulation.site, calibration)
    if rendered:
        analyse((frame for frame, _ in simulation.frames()), Settings(), simulation.site, collector)
    else:
        random = np.random.default_rng(trial.seed)
        for info, truth in simulation.truths():
            collector.add_tracks(modelled_tracks(info, truth, random))
    return collector
