"""Widely randomised scenes: any sonar, any water, any stock."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Any

import numpy as np

from aqua_sensing.core.arrays import Flags
from aqua_sensing.core.geometry import FanGeometry
from aqua_sensing.imaging.fan import BODY_PX, usual_scale
from aqua_sensing.settings.site import Enclosure, Station
from aqua_sensing.simulation.pond.echo import OFF_DB
from aqua_sensing.simulation.pond.random_echo import pond_echo, random_echo
from aqua_sensing.simulation.pond.scene import Head, Scene, SurveyPlan
from aqua_sensing.simulation.pond.scenery import Bed, BubbleStream, Fixture, Scenery
from aqua_sensing.simulation.pond.stocking import Stocking
from aqua_sensing.simulation.pond.view import FishTruth
from aqua_sensing.simulation.simulation import Simulation

VISIBLE_DB = 6.0
_TRIAL_FISH = 1500
_MAX_FISH = 40_000

Random = np.random.Generator


def visible(truth: FishTruth, least_db: float = VISIBLE_DB) -> Flags:
    """The fish that must be found: centred in the fan, and this far over the local background.

    Lying across other fish is no excuse.
    """
    return truth.in_fan & (truth.level_db >= least_db)


def coverage(truth: FishTruth, fan: FanGeometry) -> float:
    """The summed outlines of the visible fish, as ellipses, over the fan's area."""
    seen = truth[visible(truth)]
    return float(np.sum(seen.length_m * seen.width_m) * math.pi / 4 / fan.area_m2)


def log_uniform(random: Random, low: float, high: float) -> float:
    return math.exp(random.uniform(math.log(low), math.log(high)))


def stocked(scene: Scene, wanted_coverage: float, seed: int) -> Scene:
    """The scene with as many fish as give about this coverage."""

    def holding(count: int, school_size: int) -> Scene:
        fish = scene.fish.model_copy(update={"count": count, "school_size": school_size})
        return scene.model_copy(update={"fish": fish})

    trial = Simulation(holding(_TRIAL_FISH, 1), seed)
    truth = next(trial.truths())[1]
    # Where few fish show, stocking by those alone would pack the water with unseen ones.
    in_beam = truth[truth.in_aperture]
    in_beam = replace(in_beam, level_db=np.full(len(in_beam), VISIBLE_DB))
    each = max(coverage(truth, trial.fan), coverage(in_beam, trial.fan)) / _TRIAL_FISH
    count = min(round(wanted_coverage / each), _MAX_FISH) if each else 0
    return holding(count, min(scene.fish.school_size, max(count // 30, 1)))


def random_scene(seed: int, *, river: bool, small: bool = False) -> Scene:
    """An unstocked scene. `small` fish are only a few beams long, as smolts and sardines are."""
    random = np.random.default_rng([seed, 10])
    narrow = random.random() < (0.65 if small else 0.6 if river else 0.08)
    head = _random_head(random, narrow)
    pixel_m = 1 / usual_scale(head.fan())
    if small:
        length_m = pixel_m * float(np.clip(random.lognormal(math.log(9), 0.33), 5, 22))
    elif random.random() < (0.2 if river else 0.7):
        length_m = head.range_m / (random.uniform(16, 30) if narrow else random.uniform(9, 20))
    else:
        length_m = pixel_m * float(np.clip(random.lognormal(math.log(19), 0.42), 8, 60))
    length_m = max(length_m, 0.02)

    sets_up = pond_echo if not river and random.random() < 0.5 else random_echo
    echo = sets_up(seed, length_m=length_m)
    # A beam that blurs a fish into a dot is not one that anybody counts with.
    widest_deg = math.degrees((0.9 if small else 0.3) * length_m / head.range_m)
    beam_deg = head.fov_deg / head.beams * random.uniform(1, 2) if narrow else echo.beam_width_deg
    changes: dict[str, Any] = {"beam_width_deg": min(beam_deg, widest_deg)}
    changes["pulse_m"] = length_m * random.uniform(0.02, 0.25 if small else 0.1)
    changes["fish_db"] = max(echo.fish_db, 0.6 * echo.head_on_loss_db + 12)
    depth_m = head.range_m * random.uniform(0.25, 0.8)
    sonar_depth_m, tilt_deg = depth_m * random.uniform(0.08, 0.92), 0.0
    if river:
        depth_m = head.range_m * random.uniform(0.12, 0.3)
        sonar_depth_m = depth_m * random.uniform(0.1, 0.5)
        aim_m = head.range_m * random.uniform(0.45, 0.9)
        tilt_deg = math.degrees(math.asin((depth_m - sonar_depth_m) / aim_m))
        bottom_db = random.uniform(4, 22)
        changes |= {"bottom_db": bottom_db, "frozen": random.uniform(0.5, 1)}
        changes |= {"fish_db": max(echo.fish_db, bottom_db + random.uniform(7, 20))}
        changes |= {"shadow": log_uniform(random, 0.5, 10)}
        if random.random() < 0.65:
            changes |= {
                "log_range_db": random.uniform(45, 90),
                "floor_grey": random.uniform(-30, 80),
            }
        else:
            changes |= {"log_range_db": None}
            brightest = 10 ** (changes["fish_db"] * echo.gamma / 20)
            changes |= {"floor_grey": max(random.uniform(120, 350) / brightest, 3)}

    reach_m = head.range_m * (random.uniform(0.6, 1) if random.random() < 0.15 else 1.25)
    across_m = 2 * reach_m * math.sin(math.radians(head.fov_deg / 2 + 5))
    shape = "rectangle" if river or random.random() < 0.8 else "cage"
    size = {"length_m": reach_m, "width_m": across_m, "diameter_m": 1.5 * reach_m}
    station = (0.0, across_m / 2) if shape == "rectangle" else (-0.75 * reach_m, 0.0)
    at = Station(x_m=station[0], y_m=station[1], heading_deg=random.normal(0, 4))
    return Scene(
        enclosure=Enclosure.model_validate({"shape": shape, "depth_m": depth_m, **size}),
        fish=_random_stock(random, length_m, river),
        sonar=head,
        plan=SurveyPlan(stations={"wall": at}, tiers=[sonar_depth_m], tilt_deg=tilt_deg),
        echo=echo.model_copy(update=changes),
        scenery=_random_scenery(random, head, at, BODY_PX * pixel_m if small else length_m, river),
    )


def with_other_bodies(scene: Scene, random: Random) -> Scene:
    """Echoes from flat to cored, plump or blurred, so that no one shape passes for two fish."""
    length_m = scene.fish.length_m
    echo: dict[str, Any] = {"softness": log_uniform(random, 0.08, 3)}
    if random.random() < 0.6:  # A clean, even view.
        echo |= {"beam_shape": random.uniform(5, 20), "multipath_db": OFF_DB, "ghost_db": OFF_DB}
        echo |= {"head_on_loss_db": random.uniform(0, 5), "bend": random.uniform(0, 0.03)}
        echo |= {"mottle": random.uniform(0, 1) ** 2, "taper": random.uniform(0.3, 0.7)}
    if random.random() < 0.4:
        echo |= {"pulse_m": length_m * random.uniform(0.06, 0.18)}
    fish = {"width_ratio": random.uniform(0.12, 0.38), "school_size": random.choice([1, 1, 1, 8])}
    changes = {
        "echo": scene.echo.model_copy(update=echo),
        "fish": scene.fish.model_copy(update=fish),
    }
    return scene.model_copy(update=changes)


def with_black_floor(scene: Scene, random: Random) -> Scene:
    """A display that cuts off the weaker half of the bed, so that the rest flickers in flecks."""
    span_db = random.uniform(25, 60)
    black_db = scene.echo.bottom_db + random.uniform(-6, 3)
    echo = {"log_range_db": span_db, "floor_grey": -255 * max(black_db, 0) / span_db}
    echo |= {"frozen": random.uniform(0.2, 1)}
    return scene.model_copy(update={"echo": scene.echo.model_copy(update=echo)})


def _random_head(random: Random, narrow: bool) -> Head:
    return Head(
        beams=random.choice([48, 96, 96, 128] if narrow else [256, 512]),
        samples=int(random.integers(400, 800) if narrow else random.integers(220, 520)),
        range_m=log_uniform(random, 3, 16) if narrow else log_uniform(random, 1.5, 7),
        fov_deg=random.uniform(27, 31) if narrow else random.choice([60, 70, 80, 80, 80, 130]),
        aperture_deg=random.uniform(12, 20),
    )


def _random_stock(random: Random, length_m: float, river: bool) -> Stocking:
    slowest = log_uniform(random, 0.15, 1.5)
    return Stocking(
        count=0,
        length_m=length_m,
        length_cv=log_uniform(random, 0.03, 0.25),
        width_ratio=random.uniform(0.05, 0.2) if river else random.uniform(0.11, 0.3),
        speed=(slowest, slowest * random.uniform(1.5, 4)),
        turning_deg_s=random.uniform(5, 45),
        school_size=random.choice([1, 1, 1, 8, 30]),
        resting_share=0 if river else random.choice([0, 0, 0.1, 0.3, 0.6]),
    )


def _random_scenery(
    random: Random, head: Head, at: Station, length_m: float, river: bool
) -> Scenery:
    def somewhere() -> dict[str, Any]:
        distance = head.range_m * math.sqrt(random.uniform(0.05, 1))
        bearing = math.radians(head.fov_deg) * random.uniform(-0.5, 0.5)
        x_m, y_m = at.x_m + distance * math.cos(bearing), at.y_m + distance * math.sin(bearing)
        return {"x_m": x_m, "y_m": y_m, "level_db": random.uniform(12, 32)}

    # No fixture has a usual fish's size: in one frame it is a resting fish, and only time tells.
    pipes = [
        Fixture(
            **somewhere(),
            heading_deg=random.uniform(0, 180),
            length_m=length_m * random.uniform(2.8, 9),
            width_m=length_m * random.uniform(0.08, 0.4),
        )
        for _ in range(random.poisson(0.8))
    ]
    posts = [
        Fixture(**somewhere(), length_m=side, width_m=side * random.uniform(0.8, 1))
        for side in length_m * random.uniform(0.1, 0.6, random.poisson(0.4))
    ]
    bubbles = [
        BubbleStream(
            **somewhere(),
            rate_hz=log_uniform(random, 2, 40),
            spread_m=length_m * log_uniform(random, 0.15, 3),
            size_m=length_m * random.uniform(0.05, 0.2),
        )
        for _ in range(random.poisson(0.6))
    ]
    rock_m = float(np.clip(length_m * log_uniform(random, 0.25, 1.5), 0.02, 2))
    bed = Bed(
        texture_db=random.uniform(1.5, 8),
        rocks_per_m2=min(log_uniform(random, 0.01, 0.5) / rock_m**2, 200),
        rock_size_m=rock_m,
    )
    rough = river or random.random() < 0.2
    return Scenery(fixtures=pipes + posts, bubbles=bubbles, bed=bed if rough else None)
