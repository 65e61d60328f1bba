"""How much of the water column each tier stands for.

Beams overlap, widen with range and are clipped, and tiers may be uneven. So the shares are the
least-squares weights for the mean of a smooth but unknown depth profile (Bayesian quadrature).
The same sum says how much can hide between the tiers.
"""

from __future__ import annotations

import math

import numpy as np
from scipy.optimize import nnls

from aqua_sensing.core.arrays import Floats

# Density varies with depth by about this share of its mean...
PROFILE_SPREAD = 0.8
# ...over this share of the water depth, but over no less than MIN_PROFILE_SCALE_M.
PROFILE_SCALE = 0.17
MIN_PROFILE_SCALE_M = 0.25


def layer_shares(by_depth: Floats, effort: Floats, depth_m: float) -> tuple[Floats, float]:
    """Each tier's share of the column, and the relative error left by the gaps between them.

    `by_depth` is tiers x depth bins of sampled volume. Tiers that see the same water divide it
    by `effort`.
    """
    tiers, bins = by_depth.shape
    seen = by_depth / by_depth.sum(axis=1, keepdims=True)
    depths = (np.arange(bins) + 0.5) / bins * depth_m
    scale_m = max(PROFILE_SCALE * depth_m, MIN_PROFILE_SCALE_M)
    apart = math.sqrt(5) * np.abs(depths[:, None] - depths) / scale_m
    matern = PROFILE_SPREAD**2 * (1 + apart + apart**2 / 3) * np.exp(-apart)
    root = np.linalg.cholesky(matern + 1e-9 * np.eye(bins)).T
    column = np.full(bins, 1 / bins)

    noise = np.diag(np.sqrt(0.01 * effort.mean() / effort))
    sum_to_one = np.full((1, tiers), 1e3)
    shares, _ = nnls(
        np.vstack([root @ seen.T, noise, sum_to_one]),
        np.concatenate([root @ column, np.zeros(tiers), [1e3]]),
        maxiter=100 * tiers,
    )
    shares /= shares.sum()
    return shares, float(np.linalg.norm(root @ (shares @ seen - column)))
