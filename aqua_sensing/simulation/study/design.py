"""Draws the sites and surveys of the accuracy study from a seed."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from aqua_sensing.settings.site import Enclosure, Station
from aqua_sensing.simulation.pond.basin import Basin
from aqua_sensing.simulation.pond.random_echo import pond_echo
from aqua_sensing.simulation.pond.scene import Scene
from aqua_sensing.simulation.presets import load_scene

STOCK_LIMITS = (1000, 20_000)
STOCK_CHANGE = (0.4, 2.5)
MOST_GROWTH = 1.3
SCHOOL_SIZES = (1, 5, 10, 30, 75, 200)
# Around 0.78 m, the radius of the published typical spread of 0.35 m.
SCHOOL_RADII_M = (0.55, 1.0)
# Frames close in time add little, so the study spares them. Tracks need a few a second.
RENDERED_RATE_HZ = 4.0
# Either way a tier comes round every 13 s, as with the advised 10 s and a short move.
RENDERED_PLAN = {"ping_rate_hz": RENDERED_RATE_HZ, "dwell_s": 2, "travel_s": 11}
UNRENDERED_PLAN = {"ping_rate_hz": 0.3, "dwell_s": 10, "travel_s": 3}


@dataclass(frozen=True)
class Trial:
    scene: Scene
    seed: int
    walls_changed: bool = False


@dataclass(frozen=True)
class StudySite:
    """One site: a census, and the surveys that its calibration is then applied to."""

    group: str
    rendered: bool
    census: Trial
    surveys: list[Trial]


def pond_series(
    seed: int, surveys: int, sweeps: int, stations: int, *, rendered: bool
) -> StudySite:
    """The last survey of each pond has another wall avoidance than its census."""
    random = np.random.default_rng([seed, 5])
    length_m, depth_m = random.uniform(0.12, 0.17), round(random.uniform(1.6, 2.4), 1)
    side_m = round(random.uniform(7, 9), 1)
    enclosure = Enclosure.model_validate(
        {"shape": "round", "diameter_m": side_m + 1, "depth_m": depth_m}
        if random.random() < 0.35
        else {"shape": "rectangle", "length_m": side_m, "width_m": 7.5, "depth_m": depth_m}
    )
    stock = _log_uniform(random, 2500, 8000)
    school_size = int(SCHOOL_SIZES[seed % len(SCHOOL_SIZES)])
    wall_m = random.uniform(0.1, 0.5) if random.random() < 0.6 else 0.0
    site = {
        "enclosure": enclosure,
        "sonar": {"beams": 256, "samples": 300},
        "plan": {
            "stations": dict(list(_wall_stations(enclosure).items())[:stations]),
            "tiers": 10,
            "sweeps": sweeps,
            **(RENDERED_PLAN if rendered else UNRENDERED_PLAN),
        },
        "echo": pond_echo(seed, length_m=length_m),
        "scenery": load_scene("pond").scenery if enclosure.shape == "rectangle" else {},
    }
    school_radius_m = random.uniform(*SCHOOL_RADII_M)
    patchiness = random.uniform(0, 0.2)

    def trial(count: float, growth: float, wall_now_m: float) -> Trial:
        fish: dict[str, Any] = {
            "count": round(np.clip(count, *STOCK_LIMITS)),
            "length_m": length_m * growth,
            "school_size": school_size,
            "school_radius_m": school_radius_m,
            "resting_share": random.uniform(0, 0.05),
            "wall_distance_m": wall_now_m,
            "wall_softness_m": 0.25 * wall_now_m,
            "patchiness": patchiness,
            "patch_seed": seed,
        }
        if random.random() < 0.8:
            fish["layer_depth_m"] = depth_m * random.uniform(0.2, 0.75)
            fish["layer_spread_m"] = depth_m * random.uniform(0.15, 0.35)
        scene = Scene.model_validate({**site, "fish": fish})
        return Trial(scene, int(random.integers(2**31)), wall_now_m != wall_m)

    other_wall_m = 0.0 if wall_m > 0.25 else 0.5
    later = [
        trial(
            stock * _log_uniform(random, *STOCK_CHANGE),
            random.uniform(1, MOST_GROWTH),
            other_wall_m if number == surveys - 1 else wall_m,
        )
        for number in range(surveys)
    ]
    return StudySite("pond", rendered, trial(stock, 1.0, wall_m), later)


def sector_series(seed: int) -> StudySite:
    """The published laboratory cage: 20 to 100 fish, ten minutes each, calibrated at 60."""
    plan = ["plan.dwell_s=600", f"plan.ping_rate_hz={RENDERED_RATE_HZ}", "sonar.beams=256"]
    return _preset_series("sector", seed, plan, 60, [20, 40, 60, 80, 100])


def cage_series(seed: int) -> StudySite:
    """The sea cage of `aqua demo cage`, with three sweeps a survey."""
    stock = load_scene("cage").fish.count
    counts = [round(stock * share) for share in (0.8, 1.0, 1.25)]
    return _preset_series("cage", seed, ["plan.sweeps=3"], stock, counts)


def _wall_stations(enclosure: Enclosure) -> dict[str, Station]:
    """At the middle of each wall, looking inward."""
    basin = Basin(enclosure)
    (low, high), middle = basin.bounds, basin.middle
    return {
        "west": Station(x_m=low.real, y_m=middle.imag, heading_deg=0),
        "east": Station(x_m=high.real, y_m=middle.imag, heading_deg=180),
        "south": Station(x_m=middle.real, y_m=low.imag, heading_deg=90),
        "north": Station(x_m=middle.real, y_m=high.imag, heading_deg=-90),
    }


def _preset_series(
    name: str, seed: int, plan: list[str], census: int, counts: list[int]
) -> StudySite:
    def trial(number: int, count: int) -> Trial:
        scene = load_scene(name, [*plan, f"fish.count={count}"])
        echo = pond_echo(seed, length_m=scene.fish.length_m)
        walls = {"wall_db": scene.echo.wall_db, "pulse_m": scene.echo.pulse_m}
        return Trial(
            scene.model_copy(update={"echo": echo.model_copy(update=walls)}), 100 * seed + number
        )

    trials = [trial(number, count) for number, count in enumerate([census, *counts])]
    return StudySite(name, True, trials[0], trials[1:])


def _log_uniform(random: np.random.Generator, low: float, high: float) -> float:
    return float(np.exp(random.uniform(np.log(low), np.log(high))))
