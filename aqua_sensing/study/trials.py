"""Runs one site's census and surveys, and scores every way of estimating them."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from aqua_sensing.abundance.assessment import assess
from aqua_sensing.abundance.calibration import Calibration, Census
from aqua_sensing.abundance.tally import Tally
from aqua_sensing.core.estimate import Z_95, StockEstimate
from aqua_sensing.core.frames import FanImage
from aqua_sensing.core.tracks import Tracks
from aqua_sensing.devices.stopping import precise_enough
from aqua_sensing.jobs.calibrate import USUAL_CENSUS_ERROR, with_census
from aqua_sensing.jobs.sonar_pipeline import analyse
from aqua_sensing.settings import Settings
from aqua_sensing.simulation.simulation import Simulation
from aqua_sensing.study.design import Series, Trial
from aqua_sensing.study.modelled_detector import MODELLED_SETTINGS, modelled_tracks

STOPPING_PRECISION = 0.1


@dataclass(frozen=True)
class Outcome:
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


class _Watcher:
    """Tallies a survey, and notes what a rig that stopped earlier would have reported."""

    def __init__(self, tally: Tally, calibration: Calibration | None) -> None:
        self.tally, self._calibration = tally, calibration
        self.earlier: dict[str, StockEstimate] = {}
        self._sweep = 0

    def add_image(self, image: FanImage) -> None:
        """The study keeps no pictures."""

    def add_tracks(self, tracks: Tracks) -> None:
        sweep = tracks.info.placement.sweep
        if self._calibration and sweep != self._sweep and "stopped early" not in self.earlier:
            estimate = assess(self.tally, self._calibration).estimate
            if sweep == 1:
                self.earlier["one sweep"] = estimate
                self.earlier["one sweep, uncalibrated"] = assess(self.tally).estimate
            if precise_enough(sweep, estimate.sampling_error, STOPPING_PRECISION):
                self.earlier["stopped early"] = estimate
        self._sweep = sweep
        self.tally.add_tracks(tracks)


def run_series(series: Series) -> list[Outcome]:
    stocked = series.census.scene.fish
    reading = assess(_survey(series.census, series.rendered, None).tally).reading
    assert reading is not None
    # The farm's own count of its stocking is not exact either.
    error = USUAL_CENSUS_ERROR * stocked.count
    known = np.random.default_rng(series.census.seed).normal(stocked.count, error / Z_95)
    calibration = with_census(None, Census(known=known, known_error=error, reading=reading), {})

    outcomes = []
    for trial in series.surveys:
        watched = _survey(trial, series.rendered, calibration)
        tally, fish = watched.tally, trial.scene.fish
        final = assess(tally, calibration).estimate
        estimates = {
            "calibrated": final,
            "published method": assess(tally, calibration, "factors").estimate,
            "uncalibrated": assess(tally).estimate,
            "stopped early": final,
            **watched.earlier,
        }
        coverage = [c for tier in tally.tiers for block in tier.blocks for c in block.coverage]
        outcomes.append(
            Outcome(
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


def _survey(trial: Trial, rendered: bool, calibration: Calibration | None) -> _Watcher:
    simulation = Simulation(trial.scene, trial.seed)
    settings = Settings() if rendered else Settings(abundance=MODELLED_SETTINGS)
    watcher = _Watcher(Tally(simulation.site, settings.abundance), calibration)
    if rendered:
        analyse((frame for frame, _ in simulation.frames()), settings, simulation.site, watcher)
    else:
        random = np.random.default_rng(trial.seed)
        for info, truth in simulation.truths():
            watcher.add_tracks(modelled_tracks(info, truth, random))
    return watcher
