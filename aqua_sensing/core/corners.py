"""The corners of oriented boxes."""

import numpy as np

from aqua_sensing.core.arrays import Floats


def box_corners(xylwa: Floats) -> Floats:
    """N x 4 x 2, going round each box."""
    cos, sin = np.cos(xylwa[:, 4:5]), np.sin(xylwa[:, 4:5])
    along, across = xylwa[:, 2:3] * (-0.5, 0.5, 0.5, -0.5), xylwa[:, 3:4] * (-0.5, -0.5, 0.5, 0.5)
    x, y = xylwa[:, 0:1] + along * cos - across * sin, xylwa[:, 1:2] + along * sin + across * cos
    return np.stack([x, y], axis=-1)
