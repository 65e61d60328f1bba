"""Echo settings drawn from a seed."""

from __future__ import annotations

from typing import Any

import numpy as np

from aqua_sensing.simulation.pond.echo import OFF_DB, Echo

# Each setting's range in a farm pond, and across sonars and waters of every kind.
_RANGES = {
    "aperture_factor": ((0.85, 1.2), (0.7, 1.5)),
    "beam_shape": ((2, 6), (2, 8)),
    "beam_width_deg": ((0.4, 0.9), (0.2, 1.3)),
    "fish_db": ((19, 27), (15, 34)),
    "head_on_loss_db": ((4, 11), (0, 15)),
    "fish_spread_db": ((1, 2.5), (0.5, 4)),
    "flicker_db": ((0.5, 2), (0, 3)),
    "taper": ((0.45, 0.9), (0.2, 1.2)),
    "bend": ((0.02, 0.06), (0, 0.07)),
    "body_waves": ((0.5, 0.9), (0.3, 1.0)),
    "mottle": ((0.2, 0.6), (0, 0.9)),
    "shadow": ((0.2, 1.0), (0, 2.5)),
    "gain_slope_db": ((-6, 1), (-10, 4)),
    "noise_slope_db": ((0, 3), (-3, 6)),
    "edge_loss_db": ((0, 4), (0, 8)),
    "stripes_db": ((0, 0.3), (0, 0.8)),
    "volume_db": ((-10, -2), (-15, 4)),
    "surface_db": ((0, 9), (-8, 12)),
    "bottom_db": ((0, 9), (-8, 12)),
    "wall_db": ((18, 30), (10, 36)),
    "side_lobe_db": ((-30, -21), (-40, -18)),
    "multipath_db": ((-20, -8), (-30, -6)),
    "speckle": ((0.3, 0.9), (0.1, 1)),
    "grain": ((0.1, 0.9), (0, 1)),
    "frozen": ((0.4, 0.9), (0, 1)),
}


def _draw(rng: np.random.Generator, *, wide: bool) -> dict[str, Any]:
    return {name: float(rng.uniform(*ranges[wide])) for name, ranges in _RANGES.items()}


def _gain(rng: np.random.Generator, fish_db: float, gamma: float, greys: tuple[int, int]) -> float:
    """The noise's grey level once an operator has made a side-on fish about this bright."""
    return float(np.clip(rng.uniform(*greys) / 10 ** (fish_db * gamma / 20), 3, 90))


def pond_echo(seed: int, *, length_m: float = 0.15) -> Echo:
    """A plausible high-frequency sonar in a farm pond, set up for fish of about this length."""
    rng = np.random.default_rng([seed, 2])
    values = _draw(rng, wide=False)
    gamma = rng.uniform(0.6, 1)
    return Echo(
        **values,
        reference_length_m=length_m,
        pulse_m=rng.uniform(0.005, 0.012),
        ghost_db=rng.uniform(-24, -14) if rng.random() < 0.4 else OFF_DB,
        ghost_delay_m=rng.uniform(0.08, 0.3),
        gamma=gamma,
        floor_grey=_gain(rng, values["fish_db"], gamma, (150, 260)),
    )


def random_echo(seed: int, *, length_m: float = 0.15) -> Echo:
    """Anything from a clean Oculus to a noisy, log-scaled DIDSON, for training detectors."""
    rng = np.random.default_rng([seed, 3])
    values = _draw(rng, wide=True)
    for boundary in ("surface_db", "bottom_db"):
        values[boundary] = min(values[boundary], values["fish_db"] - 12)
    if rng.random() < 0.35:
        span_db = max(rng.uniform(30, 90), values["fish_db"] + 5)
        values |= {"log_range_db": span_db, "floor_grey": rng.uniform(-20, 70)}
    else:
        gamma = rng.uniform(0.45, 1.1)
        values |= {"gamma": gamma, "floor_grey": _gain(rng, values["fish_db"], gamma, (90, 340))}
    return Echo(
        **values,
        reference_length_m=length_m,
        pulse_m=length_m * rng.uniform(0.015, 0.1),
        ghost_db=rng.uniform(-24, -10) if rng.random() < 0.35 else OFF_DB,
        ghost_delay_m=length_m * rng.uniform(0.4, 3),
        ringing_db=rng.uniform(5, 30) if rng.random() < 0.4 else OFF_DB,
    )
