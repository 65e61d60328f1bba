"""Refines straight edges against the ping itself, which is finer than a network's picture."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from aqua_sensing.core.arrays import Floats
from aqua_sensing.reef.ping.attitude import Edge
from aqua_sensing.reef.ping.view import Sampler
from aqua_sensing.reef.types import Seabed

STEP_M = 0.06
# Blur rounds an edge's ends, and the next face begins there, so only its middle is read.
STATIONS = np.linspace(-0.36, 0.36, 14)
OFFSETS = np.arange(-12, 13)
SHIFTS = np.arange(-6, 7)
SWINGS = np.arange(-4, 4.1, 0.5)
"""In steps, outwards: where the edge may lie, and how far its last station may swing."""
SLOPE_STEPS = 1.5


@dataclass(frozen=True, eq=False)
class EdgeFits:
    turns_rad: Floats
    """Anticlockwise, from each edge as given."""
    shifts_m: Floats
    """Outwards, to where the echo rises most steeply."""
    clarity: Floats
    """That rise over the speckle's noise in it. 0 where no edge was found."""


@lru_cache(maxsize=1)
def _filters() -> Floats:
    """Samples x (swings x shifts): the rise from outside to inside, along each candidate line."""
    lines = SHIFTS + SWINGS[:, None] * (STATIONS / STATIONS[-1])[:, None, None]
    away = (OFFSETS[:, None, None] - lines[:, None]) / SLOPE_STEPS
    slopes = -away * np.exp(-(away**2) / 2)
    slopes -= slopes.mean(axis=1, keepdims=True)
    filters = slopes.reshape(len(STATIONS) * len(OFFSETS), -1)
    return np.asarray(filters / np.linalg.norm(filters, axis=0), np.float32)


def sample_bed(sampler: Sampler, seabed: Seabed, points: np.ndarray) -> Floats:
    """The ping at a 2D grid of complex points in the seabed's frame."""
    placed = (points - 1j * seabed.distance_m) * complex(*seabed.along)
    return sampler.at(placed.real.astype(np.float32), placed.imag.astype(np.float32))


def fit_edges(sampler: Sampler, seabed: Seabed, edges: list[Edge]) -> EdgeFits:
    """Sums each edge along many lines near it, since single samples are mostly speckle."""
    start, end = np.array(edges).T[..., None, None]
    way, lengths = end - start, np.abs(end - start).ravel()
    grid = (start + end) / 2 + way * STATIONS[:, None] + 1j * way / np.abs(way) * STEP_M * OFFSETS
    values = sample_bed(sampler, seabed, grid.reshape(len(edges), -1))
    whole = ~np.isnan(values).any(axis=1)
    values = np.sqrt(np.fmax(values, 0))
    # Not `@`: at this size BLAS wakes its threads, which then spin until the next ping.
    rises = np.einsum("ij,jk", values, _filters()).reshape(len(edges), len(SWINGS), len(SHIFTS))
    scores = (np.maximum(rises, 0) ** 4).sum(axis=2)
    swing, inside = peak(scores)
    best = rises[np.arange(len(edges)), np.rint(swing).astype(int)]
    shift, _ = peak(best)
    noise = np.diff(values.reshape(grid.shape), axis=1).std(axis=(1, 2))
    return EdgeFits(
        np.arctan(np.interp(swing, range(len(SWINGS)), SWINGS) * STEP_M / (STATIONS[-1] * lengths)),
        (shift + SHIFTS[0]) * STEP_M,
        np.maximum(best.max(axis=1), 0) / np.maximum(noise, 1e-9) * (whole & inside),
    )


def peak(scores: Floats) -> tuple[Floats, np.ndarray]:
    """Each row's highest place, between columns, and whether it lies inside the row."""
    highest = scores.argmax(axis=1)
    at = highest.clip(1, scores.shape[1] - 2)
    before, middle, after = scores[np.arange(len(scores)), at + np.array([[-1], [0], [1]])]
    bend = np.maximum(2 * middle - before - after, 1e-20)
    return at + np.clip((after - before) / (2 * bend), -1, 1), at == highest
