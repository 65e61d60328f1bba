"""What `truth.json` and the per-frame truth table hold."""

from __future__ import annotations

from typing import Any

import numpy as np

from aqua_sensing import __version__
from aqua_sensing.simulation.pond.view import FishTruth
from aqua_sensing.simulation.simulation import Simulation

FORMAT_VERSION = 1
TABLE_HEADER = (
    "frame",
    "time_s",
    "fish_id",
    "x_m",
    "y_m",
    "length_m",
    "width_m",
    "heading_deg",
    "vx_m_s",
    "vy_m_s",
    "elevation_deg",
    "in_aperture",
    "level_db",
)


def describe_truth(simulation: Simulation) -> dict[str, Any]:
    lengths = simulation.population.length_m
    return {
        "format_version": FORMAT_VERSION,
        "software_version": __version__,
        "seed": simulation.seed,
        "fish": len(lengths),
        "mean_length_m": round(float(lengths.mean()), 5) if len(lengths) else None,
        "scene": simulation.scene.model_dump(mode="json"),
    }


def table_columns(frame: int, time_s: float, truth: FishTruth) -> tuple[Any, ...]:
    """The columns of `TABLE_HEADER` for the fish whose centre is in the fan."""
    fish = truth[truth.in_fan]
    heading_deg = (np.degrees(fish.heading_rad) + 180) % 360 - 180
    body = (fish.ids, fish.x_m, fish.y_m, fish.length_m, fish.width_m, heading_deg.round(1))
    beam = (np.degrees(fish.elevation_rad).round(2), fish.in_aperture.astype(int))
    return (frame, time_s, *body, *fish.velocity_m_s.T, *beam, fish.level_db.round(1))
