"""Banks of multiplicative noise, so that no ping has to draw its own."""

from __future__ import annotations

import math
from functools import lru_cache

import cv2
import numpy as np

from aqua_sensing.core.arrays import Floats

TILES = 7
SLACK = 48


@lru_cache(maxsize=1)
def _white() -> Floats:
    # An odd count, so that it does not line up with any row length when it has to repeat.
    return np.random.default_rng(0).standard_normal(3_600_001, np.float32)


@lru_cache(maxsize=8)
def _intensities(rows: int, columns: int, sigmas: tuple[float, float] | None) -> Floats:
    """The squared size of a complex Gaussian field: exponential, with mean 1."""
    size = TILES * rows * columns * 2
    white = _white()[:size] if size <= len(_white()) else np.resize(_white(), size)
    field = white.reshape(TILES * rows, columns, 2)
    if sigmas:
        field = cv2.GaussianBlur(field, (0, 0), sigmaX=sigmas[1], sigmaY=sigmas[0])  # type: ignore[assignment]
    squares = field * field
    intensity: Floats = squares[..., 0] + squares[..., 1]
    intensity /= intensity.mean()
    return intensity


class SpeckleBank:
    """Fields of mean 1. `sigmas` is the blur in rows and columns; None is white noise."""

    def __init__(
        self, shape: tuple[int, int], contrast: float, sigmas: tuple[float, float] | None = None
    ) -> None:
        self._shape = shape
        rounded = sigmas and (math.ceil(sigmas[0] * 5) / 5, math.ceil(sigmas[1] * 5) / 5)
        self.tiles = _intensities(shape[0] + SLACK, shape[1] + SLACK, rounded) * contrast
        self.tiles += 1 - contrast

    def draw(self, turn: int, rng: np.random.Generator) -> Floats:
        """Successive turns use different tiles: shifted copies would look like motion."""
        row, column = rng.integers(SLACK, size=2)
        row += turn % TILES * (self._shape[0] + SLACK)
        return self.tiles[row : row + self._shape[0], column : column + self._shape[1]]
