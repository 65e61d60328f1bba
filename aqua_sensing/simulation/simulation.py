"""Runs a scene's survey in memory, with the truth beside every frame."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from aqua_sensing.core.arrays import Floats
from aqua_sensing.core.context import FrameInfo, Placement, SonarState
from aqua_sensing.core.frames import SonarFrame
from aqua_sensing.simulation.pond.population import Population
from aqua_sensing.simulation.pond.renderer import Renderer
from aqua_sensing.simulation.pond.scene import Scene
from aqua_sensing.simulation.pond.view import FishTruth, Passage, Viewpoint

# Frames are stamped from 2026-01-01 09:00 UTC, so that a seed always gives the same bytes.
START_UNIX_S = 1_767_258_000.0
SONAR = SonarState(device="oculus", mode="high", frequency_hz=2.1e6, gain=50.0, gamma=1.0)


@dataclass(frozen=True, eq=False)
class SimulatedDwell:
    """One stay at one tier. Times count from the start of the survey."""

    number: int
    placement: Placement
    view: Viewpoint
    times_s: Floats


class Simulation:
    def __init__(self, scene: Scene, seed: int) -> None:
        self.scene, self.seed = scene, seed
        self.site, self.fan = scene.site(), scene.sonar.fan()
        self.population = Population(scene.enclosure, scene.fish, seed)
        self.renderer = Renderer(
            self.fan,
            scene.echo,
            aperture_deg=scene.sonar.aperture_deg,
            enclosure=scene.enclosure,
            scenery=scene.scenery,
            seed=seed,
        )

    def viewpoint(self, depth_m: float, station: str | None = None) -> Viewpoint:
        stations = self.site.stations
        at = stations[station or next(iter(stations))]
        heading, tilt = math.radians(at.heading_deg), math.radians(self.scene.plan.tilt_deg)
        return Viewpoint(at.x_m, at.y_m, heading, depth_m, tilt)

    def dwells(self) -> Iterator[SimulatedDwell]:
        plan = self.scene.plan
        pings = np.arange(plan.pings_per_dwell) / plan.ping_rate_hz
        period_s = len(pings) / plan.ping_rate_hz + plan.travel_s
        visits = itertools.product(
            range(plan.sweeps), self.site.stations, enumerate(self.scene.depths_m)
        )
        for number, (sweep, station, (tier, depth_m)) in enumerate(visits):
            placement = Placement(station, sweep, tier, depth_m)
            view = self.viewpoint(depth_m, station)
            yield SimulatedDwell(number, placement, view, number * period_s + pings)

    def frames(self, dwell: SimulatedDwell | None = None) -> Iterator[tuple[SonarFrame, FishTruth]]:
        """Every ping of the survey, or of one dwell."""
        for infos, passage in self._passages(dwell):
            for info, (echo, truth) in zip(infos, self.renderer.pings(passage), strict=True):
                yield SonarFrame(info, echo), truth

    def truths(self, dwell: SimulatedDwell | None = None) -> Iterator[tuple[FrameInfo, FishTruth]]:
        """As `frames`, without pixels. Sequence and segment are already numbered."""
        for infos, passage in self._passages(dwell):
            yield from zip(infos, self.renderer.truths(passage), strict=True)

    def ping(
        self, time_s: float, depth_m: float, station: str | None = None
    ) -> tuple[SonarFrame, FishTruth]:
        """One ping outside the plan, `time_s` seconds after the start."""
        view = self.viewpoint(depth_m, station)
        fish = next(self.population.seen_from(view, self.renderer.reach, np.array([time_s])))
        echo, truth = self.renderer.render(fish, view, time_s)
        return SonarFrame(FrameInfo(START_UNIX_S + time_s, self.fan, SONAR), echo), truth

    def _passages(self, only: SimulatedDwell | None) -> Iterator[tuple[list[FrameInfo], Passage]]:
        for dwell in [only] if only else self.dwells():
            sequence = itertools.count(dwell.number * len(dwell.times_s))
            for passage in self.population.passages(dwell.view, self.renderer.reach, dwell.times_s):
                infos = [
                    FrameInfo(stamp, self.fan, SONAR, dwell.placement, next(sequence), dwell.number)
                    for stamp in (START_UNIX_S + passage.times_s).tolist()
                ]
                yield infos, passage
