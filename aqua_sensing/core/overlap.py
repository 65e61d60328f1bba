"""How much upright boxes overlap."""

import numpy as np

from aqua_sensing.core.arrays import Floats


def upright_iou(first: Floats, second: Floats) -> Floats:
    """Intersection over union of boxes whose last axis starts x, y, width, height. Broadcasts."""
    sides, other_sides = first[..., 2:4], second[..., 2:4]
    reach = (sides + other_sides) / 2 - np.abs(first[..., :2] - second[..., :2])
    shared = np.clip(reach, 0, np.minimum(sides, other_sides)).prod(axis=-1)
    return shared / np.maximum(sides.prod(axis=-1) + other_sides.prod(axis=-1) - shared, 1e-12)
