"""The pings of a sonar that sails through a scene."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from aqua_sensing.core.context import FrameInfo, Placement
from aqua_sensing.core.frames import SonarFrame
from aqua_sensing.core.geometry import FanGeometry
from aqua_sensing.settings.site import Enclosure
from aqua_sensing.simulation.pond.echo import Echo
from aqua_sensing.simulation.pond.population import Population
from aqua_sensing.simulation.pond.renderer import Renderer
from aqua_sensing.simulation.pond.scenery import Scenery
from aqua_sensing.simulation.pond.stocking import Stocking
from aqua_sensing.simulation.pond.view import FishTruth, Viewpoint


@dataclass(frozen=True, eq=False)
class Clip:
    """A sonar that keeps its depth, and may sail. Use `dataclasses.replace` to vary one."""

    fan: FanGeometry
    echo: Echo
    enclosure: Enclosure
    fish: Stocking
    scenery: Scenery
    view: Viewpoint
    aperture_deg: float = 12.0
    ping_rate_hz: float = 10.0
    speed_m_s: float = 0.0
    turn_rad_s: float = 0.0
    seed: int = 0
    navigated: bool = False
    """Each ping carries the sonar's true pose."""

    def viewpoint(self, time_s: float) -> Viewpoint:
        turned = self.turn_rad_s * time_s
        chord_m = self.speed_m_s * time_s * float(np.sinc(turned / (2 * math.pi)))
        course = self.view.heading_rad + turned / 2
        return replace(
            self.view,
            x_m=self.view.x_m + chord_m * math.cos(course),
            y_m=self.view.y_m + chord_m * math.sin(course),
            heading_rad=self.view.heading_rad + turned,
        )

    def frames(self, pings: int) -> Iterator[tuple[SonarFrame, FishTruth]]:
        population = Population(self.enclosure, self.fish, self.seed)
        renderer = Renderer(
            self.fan,
            self.echo,
            aperture_deg=self.aperture_deg,
            enclosure=self.enclosure,
            scenery=self.scenery,
            seed=self.seed,
        )
        for number in range(pings):
            time_s = number / self.ping_rate_hz
            view = self.viewpoint(time_s)
            fish = next(population.seen_from(view, renderer.reach, np.array([time_s])))
            ping, truth = renderer.render(fish, view, time_s)
            placement = Placement(pose=view.pose if self.navigated else None)
            yield (
                SonarFrame(FrameInfo(time_s, self.fan, placement=placement, sequence=number), ping),
                truth,
            )
