"""Random reef scenes, far more varied than any one survey, and pings with no reef at all."""

from __future__ import annotations

import math
from typing import Any

import cv2
import numpy as np

from aqua_sensing.core.arrays import Pixels
from aqua_sensing.core.geometry import FanGeometry
from aqua_sensing.simulation.reef.imager import Imager
from aqua_sensing.simulation.reef.scene import Look, ReefScene

Random = np.random.Generator


def _log_uniform(random: Random, low: float, high: float) -> float:
    return math.exp(random.uniform(math.log(low), math.log(high)))


def random_scene(random: Random) -> ReefScene:
    uniform, section = random.uniform, random.random() < 0.55
    depth_m = uniform(16, 25) if random.random() < 0.7 else uniform(8, 36)
    range_m = depth_m * uniform(1.35, 2.6)
    fov_deg = float(random.choice([130, 130, 130, 100, 80, 80, 70, 60]))
    # The beams' spacing at the seabed decides how small a unit can be made out.
    beams = int(random.choice([256, 512]))
    smallest_m = max(1.0, 8 * depth_m * math.radians(fov_deg) / beams * 0.8)
    size_m = max(_log_uniform(random, 1.1, 4.2), smallest_m)
    close_m = _log_uniform(random, 0.1, 1.0)
    scene = {
        "seabed": {
            "depth_m": depth_m,
            "slope_deg": uniform(0, 10 if section else 4.5),
            "relief_m": _log_uniform(random, 0.005, 0.16 if section else 0.1),
            "ripple_m": _log_uniform(random, 0.003, 0.1),
            "patches_db": uniform(0, 4.5),
            "rocks": uniform(0, 12),
            "rock_m": (0.4, uniform(1.5, 3.5)),
            "schools": uniform(0, 6),
        },
        "reef": {
            "units_per_line": 12,
            "size_m": (size_m * uniform(0.8, 1), size_m * uniform(1, 1.15)),
            "clustered": uniform(0, 0.7),
            "gap_m": (close_m, close_m + uniform(0, 1.5)),
            "spacing_m": (uniform(2, 4), uniform(4, 16)),
            "scatter_m": _log_uniform(random, 0.1, 1.5),
            "yaw_deg": 0 if section else random.choice([3, 15, 15, 45]),
            "tilted": uniform(0.4, 1),
            "max_tilt_deg": uniform(12, 38),
            "max_sunk": uniform(0.05, 0.45),
            "scoured": uniform(0.1, 0.7),
            "pit_depth_m": (0.15, uniform(0.4, 1.1)) if section else (0.3, 0.9),
            "pit_shift": random.choice([0, 0, 0, 0.5, 1.0]) if section else 0,
            "overgrown": np.clip(uniform(-0.3, 1.3), 0, 1),
            "frames": np.clip(uniform(-0.6, 1.2), 0, 1),
        },
        "sailing": {"lines": 1, "crossing_lines": 0, "roll_deg": uniform(0, 4)},
        "sonar": {
            "beams": beams,
            "samples": int(np.clip(range_m / _log_uniform(random, 0.045, 0.13), 256, 800)),
            "range_m": range_m,
            "fov_deg": fov_deg,
            "aperture_deg": random.choice([12, 12, 20])
            if random.random() < 0.8
            else uniform(3, 20),
        },
        "vessel": {"tilt_deg": uniform(38, 60), "roll_deg": int(random.choice([90, -90]))},
        "look": _look(random, section, min(1.0, size_m / depth_m * 8)),
    }
    return ReefScene.model_validate(scene)


def _look(random: Random, section: bool, widest_beam_deg: float) -> dict[str, Any]:
    uniform = random.uniform
    concrete_db = uniform(-1, 12) if section else uniform(4, 15)
    gamma = random.choice([0, 0, uniform(0.4, 0.8), uniform(0.4, 0.8), 1, 1, uniform(1, 1.8)])
    deep = section and random.random() < 0.5
    return {
        "drawing": "section" if section else "solid",
        "concrete_db": concrete_db,
        "noise_db": uniform(-34, -13 if section else -19),
        "matt": uniform(0, 1.8) if random.random() < 0.8 else 0,
        "shadow": _log_uniform(random, 0.002, 0.2) if random.random() < 0.85 else uniform(0.2, 1),
        "penetration_m": _log_uniform(random, 0.15, 2.5)
        if deep
        else _log_uniform(random, 0.015, 0.2),
        "fade_db": uniform(-3, 12),
        "beam_width_deg": uniform(0.15, widest_beam_deg),
        "pulse_m": _log_uniform(random, 0.05, 0.3),
        "side_lobe_db": uniform(-45, -21),
        "speckle": uniform(0.2, 1) if random.random() < 0.6 else 1,
        "grain": random.choice([0, 0.8, 1.4]),
        "gamma": gamma,
        "white_db": max(concrete_db, 3) + uniform(-3, 9),
        "black": uniform(0, 0.12) * (random.random() < 0.25),
        "surface_db": uniform(-30, 3),
    }


def cluttered(fan: FanGeometry, look: Look, random: Random) -> Pixels:
    """What a level fan sees of rough ground: patches, bright rims and the shadows behind them."""
    rows, columns = fan.samples, fan.beams

    def blotches(across: float, stretch: float) -> Pixels:
        coarse = random.standard_normal((int(across * stretch) + 2, int(across) + 2), np.float32)
        return cv2.resize(coarse, (columns, rows), interpolation=cv2.INTER_CUBIC)

    level = sum(
        blotches(_log_uniform(random, *span), _log_uniform(random, 0.5, 4)) * random.uniform(0.2, 1)
        for span in ((2, 8), (8, 30), (25, 70))
    )
    field = np.exp(level) * np.where(
        blotches(random.uniform(6, 40), 2) > random.uniform(0.5, 2), 0.03, 1
    )
    start = random.uniform(0.1, 0.6) * rows / np.cos(fan.bearings_rad * random.uniform(0, 1))
    onset = (np.arange(rows)[:, None] - start) / _log_uniform(random, 1, 40) + level
    field = (field / (1 + np.exp(np.clip(-onset, -30, 30)))).astype(np.float32)
    for _ in range(random.integers(4)):
        u, v = int(random.integers(columns)), int(random.uniform(0.3, 0.9) * rows)
        wide, tall = (
            int(columns * _log_uniform(random, 0.02, 0.3)),
            int(rows * _log_uniform(random, 0.01, 0.1)),
        )
        field[v:, max(u - wide, 0) : u + wide] *= random.uniform(0.01, 0.2)
        bright, thick = random.uniform(2, 20), int(random.integers(2, 12))
        cv2.ellipse(field, (u, v), (wide, tall), 0, 180, 360, (bright,), thick)
    return Imager(fan, look).greys(cv2.GaussianBlur(field, (0, 0), 1.0), random)
