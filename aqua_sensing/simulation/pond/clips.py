"""Short clips of widely randomised scenes, for training and testing detectors."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from aqua_sensing.core.context import FrameInfo
from aqua_sensing.core.frames import SonarFrame
from aqua_sensing.core.geometry import FanGeometry
from aqua_sensing.settings.site import Enclosure
from aqua_sensing.simulation.pond.echo import Echo
from aqua_sensing.simulation.pond.population import Population
from aqua_sensing.simulation.pond.random_echo import random_echo
from aqua_sensing.simulation.pond.renderer import Renderer
from aqua_sensing.simulation.pond.scenery import Bed, BubbleStream, Fixture, Scenery
from aqua_sensing.simulation.pond.stocking import Stocking
from aqua_sensing.simulation.pond.view import FishTruth, Viewpoint

MAX_COVERAGE = 0.35
MAX_FISH_IN_BEAM = 450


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
        return self._frames(self.echo, [None] * pings)

    def over(self, real: Sequence[SonarFrame]) -> Iterator[tuple[SonarFrame, FishTruth]]:
        """This clip's fish in real uint8 pings of its fan, as bright as the pings' scale allows."""
        floor, typical = np.maximum(np.percentile(real[0].echo, [20, 65]), 4).tolist()
        echo = self.echo.model_copy(update={"floor_grey": floor})
        brightest = np.random.default_rng([self.seed, 6]).uniform(min(typical + 45, 250), 290)
        fish_db = 10 * math.log10(echo.from_grey(np.array([brightest]))[0])
        echo = echo.model_copy(update={"fish_db": max(fish_db, 8.0)})
        return self._frames(echo, real)

    def _frames(
        self, echo: Echo, real: Sequence[SonarFrame | None]
    ) -> Iterator[tuple[SonarFrame, FishTruth]]:
        population = Population(self.enclosure, self.fish, self.seed)
        renderer = Renderer(
            self.fan,
            echo,
            aperture_deg=self.aperture_deg,
            enclosure=self.enclosure,
            scenery=self.scenery,
            seed=self.seed,
        )
        times_s = np.arange(len(real)) / self.ping_rate_hz
        for stay in times_s[:, None] if self.speed_m_s or self.turn_rad_s else [times_s]:
            view = self.viewpoint(float(stay[0]))
            seen = population.seen_from(view, renderer.reach, stay)
            for time_s, fish in zip(stay.tolist(), seen, strict=True):
                number = round(time_s * self.ping_rate_hz)
                frame = real[number]
                ping, truth = renderer.render(fish, view, time_s, frame.echo if frame else None)
                yield SonarFrame(FrameInfo(time_s, self.fan, sequence=number), ping), truth


def random_clip(
    seed: int,
    *,
    fan: FanGeometry | None = None,
    length_m: float | None = None,
    coverage: float | None = None,
) -> Clip:
    """A pond, a cage or a river bed. `coverage` is the share of the fan under in-beam fish."""
    rng = np.random.default_rng([seed, 5])
    fan = fan or _random_fan(rng)
    narrow, far_m = fan.fov_rad < 0.7, fan.far_m
    length_m = length_m or max(far_m * _log_uniform(rng, 0.035, 0.12), 0.04)
    aperture_deg = float(rng.choice([12, 14, 20]))
    over_bed = rng.random() < (0.7 if narrow else 0.2)
    sails = over_bed and rng.random() < 0.2

    depth_m = min(far_m * rng.uniform(0.25, 0.5 if over_bed else 1.0), 60)
    side_m = far_m * (rng.uniform(0.75, 1.2) if rng.random() < 0.3 and not sails else 2.2)
    enclosure = Enclosure(
        shape="rectangle", length_m=side_m * (1 + sails), width_m=side_m, depth_m=depth_m
    )
    view = Viewpoint(0, side_m / 2, rng.normal(0, 0.15), depth_m * rng.uniform(0.05, 0.95))
    if over_bed:
        altitude_m = depth_m * rng.uniform(0.3, 0.7)
        tilt = math.asin(altitude_m / (far_m * rng.uniform(0.5, 0.8)))
        view = replace(view, depth_m=depth_m - altitude_m, tilt_rad=tilt)
    elif rng.random() < 0.25:
        enclosure = Enclosure(shape="cage", diameter_m=side_m, depth_m=depth_m)
        view = replace(view, x_m=-0.49 * side_m, y_m=0)

    if coverage is None:
        sparse = over_bed or rng.random() < 0.45
        coverage = _log_uniform(rng, 0.006, 0.06) if sparse else rng.uniform(0.03, MAX_COVERAGE)
        coverage *= rng.random() > 0.06
    eel = rng.random() < 0.15
    width_ratio = rng.uniform(0.05, 0.1) if eel else rng.uniform(0.11, 0.33)
    body_m2 = math.pi / 4 * length_m**2 * width_ratio
    in_beam = min(-math.log1p(-coverage) * fan.area_m2 / body_m2, MAX_FISH_IN_BEAM)
    beam_m3 = (far_m**3 - fan.near_m**3) / 3 * fan.fov_rad * math.radians(aperture_deg)
    water_m3 = side_m**2 * depth_m * (math.pi / 4 if enclosure.shape == "cage" else 1 + sails)
    fish = Stocking(
        count=round(in_beam * water_m3 / beam_m3),
        length_m=length_m,
        length_cv=rng.uniform(0.04, 0.22),
        width_ratio=width_ratio,
        speed=(rng.uniform(0.2, 0.7), rng.uniform(1, 2.6)),
        turning_deg_s=rng.uniform(5, 35),
        school_size=int(rng.choice([1, 1, 1, 4, 10, 30])) if in_beam > 15 else 1,
        resting_share=rng.uniform(0, 0.35) * (rng.random() < 0.5),
    )

    echo = random_echo(seed, length_m=length_m)
    spacing_deg = math.degrees(fan.fov_rad) / fan.beams
    changes = {"beam_width_deg": spacing_deg * rng.uniform(0.8, 1.8)} if narrow else {}
    if eel:
        changes |= {"bend": rng.uniform(0.05, 0.1), "body_waves": rng.uniform(1, 1.8), "taper": 0.3}
    if over_bed:
        changes["bottom_db"] = echo.fish_db - rng.uniform(9, 22)
    echo = echo.model_copy(update=changes)
    scenery = _random_scenery(rng, fan, view, length_m, echo.fish_db, over_bed=over_bed)
    sailing = (far_m * rng.uniform(0.02, 0.1), rng.normal(0, 0.03)) if sails else (0.0, 0.0)
    rate_hz = _log_uniform(rng, 5, 20)
    return Clip(fan, echo, enclosure, fish, scenery, view, aperture_deg, rate_hz, *sailing, seed)


def _log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return math.exp(rng.uniform(math.log(low), math.log(high)))


def _random_fan(rng: np.random.Generator) -> FanGeometry:
    far_m, samples = _log_uniform(rng, 1.5, 12), int(rng.choice([250, 320, 400, 512]))
    if rng.random() < 0.3:  # a lens sonar, such as a DIDSON or an ARIS
        beams, fov_deg, near_m = rng.choice([48, 96, 96, 128]), 29, far_m * rng.uniform(0.04, 0.25)
    else:
        beams, fov_deg, near_m = rng.choice([256, 512]), rng.choice([60, 80, 80, 80, 130]), 0.0
    half = math.radians(fov_deg) / 2
    # An array's beams are evenly spaced in the sine of the bearing.
    even = np.linspace(1, -1, beams)
    bearings = np.arcsin(even * math.sin(half)) if rng.random() < 0.5 else even * half
    return FanGeometry(bearings, near_m, (far_m - near_m) / samples, samples)


def _random_scenery(
    rng: np.random.Generator,
    fan: FanGeometry,
    view: Viewpoint,
    length_m: float,
    fish_db: float,
    *,
    over_bed: bool,
) -> Scenery:
    def place() -> dict[str, float]:
        bearing = view.heading_rad + fan.fov_rad * rng.uniform(-0.45, 0.45)
        distance = fan.far_m * rng.uniform(0.3, 0.95)
        x_m, y_m = view.x_m + distance * math.cos(bearing), view.y_m + distance * math.sin(bearing)
        return {"x_m": x_m, "y_m": y_m, "level_db": fish_db + rng.uniform(-6, 6)}

    fixtures = [
        Fixture(
            **place(),
            heading_deg=rng.uniform(0, 180),
            length_m=length_m * rng.choice([rng.uniform(0.2, 1.3), rng.uniform(2.5, 8)]),
            width_m=length_m * rng.uniform(0.08, 0.3),
        )
        for _ in range(rng.poisson(0.9))
    ]
    bubbles = [
        BubbleStream(
            **place(),
            rate_hz=_log_uniform(rng, 2, 40),
            spread_m=length_m * rng.uniform(0.1, 0.8),
            size_m=length_m * rng.uniform(0.06, 0.18),
            drift_m_s=(rng.normal(0, 0.01), rng.normal(0, 0.01)),
        )
        for _ in range(rng.poisson(0.5))
    ]
    rock_m = float(np.clip(length_m * rng.uniform(0.3, 1.3), 0.03, 2))
    rocks = min(_log_uniform(rng, 0.004, 0.25) / rock_m**2, 200)
    bed = Bed(texture_db=rng.uniform(1.5, 7), rocks_per_m2=rocks, rock_size_m=rock_m)
    return Scenery(fixtures=fixtures, bubbles=bubbles, bed=bed if over_bed else None)
