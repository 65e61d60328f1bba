"""What every sonar detector offers."""

from __future__ import annotations

from abc import ABC, abstractmethod

import numpy as np

from aqua_sensing.core.arrays import Floats
from aqua_sensing.core.detections import Boxes
from aqua_sensing.core.frames import FanImage
from aqua_sensing.core.geometry import PictureMap


class Detector(ABC):
    def detect(self, image: FanImage) -> Boxes:
        """Oriented boxes in metres, long side first. Depends on nothing but `image`."""
        return self.search(image)[0]

    @abstractmethod
    def search(self, image: FanImage) -> tuple[Boxes, Boxes]:
        """The boxes, and all candidates for one, whose scores add up to the expected count."""

    @abstractmethod
    def describe(self) -> dict[str, str]:
        """`name`, `trained_on`, and a `sha256` or `version` that changes with the behaviour."""


def boxes_in_metres(uvlwa: Floats, scores: Floats, grid: PictureMap) -> Boxes:
    """From boxes on the grid, whose angle runs from +u to +v."""
    u, v, length, width, angle = uvlwa.T
    heading = -angle % np.pi - np.pi / 2
    sides = length / grid.u_per_m, width / grid.u_per_m
    xylwa = np.array([*grid.to_metres(u, v), *sides, heading], np.float32).T
    return Boxes(xylwa, scores.astype(np.float32))


def boxes_in_pixels(xylwa: Floats, grid: PictureMap) -> Floats:
    """The inverse of `boxes_in_metres`."""
    x_m, y_m, length, width, heading = xylwa.T
    sides = length * grid.u_per_m, width * grid.u_per_m
    return np.array([*grid.to_pixels(x_m, y_m), *sides, -heading % np.pi - np.pi / 2]).T
