"""A ping's truth as the four classes of marks that a person would draw."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from aqua_sensing.core.arrays import Floats
from aqua_sensing.core.geometry import FanGeometry
from aqua_sensing.reef.types import ANGLE, PIT, REEF
from aqua_sensing.simulation.reef.outlines import Outline, PingTruth

MIN_GAIN = 0.15
"""Units further out of the beam are too faint to mark."""


@dataclass(frozen=True, eq=False)
class Label:
    kind: int
    keypoints: Floats
    """In metres in the sonar's plane."""
    enclosed: Floats
    """The points that its box must hold."""


def labels(truth: PingTruth, fan: FanGeometry) -> list[Label]:
    """Every unit whose top is in the fan, and the pits that they stand in."""
    shown = [
        each
        for each in truth.outlines
        if each.gain > MIN_GAIN and fan.contains(*each.corners[:3].T).all()
    ]
    units = [
        Label(ANGLE, each.corners[[2, 0, 1]], each.corners)
        if each.unit.overgrown
        else Label(REEF, each.corners, each.corners)
        for each in shown
    ]
    pits = _pits([each for each in truth.outlines if each.gain > MIN_GAIN], truth)
    return units + [pit for pit in pits if fan.contains(*pit.keypoints.T).all()]


def _pits(outlines: list[Outline], truth: PingTruth) -> list[Label]:
    """Pits that run into each other are one. A pit's box holds the units in it."""
    ahead = truth.seabed.along * np.sign(truth.seabed.along[0])
    scoured = [(each.pit, each.corners) for each in outlines if each.pit is not None]
    merged: list[Label] = []
    for pit, corners in sorted(scoured, key=lambda pair: pair[0][0] @ ahead):
        enclosed = np.vstack([pit, corners])
        # Two hollows that only touch at their rims still look like two.
        if merged and (pit[:2].mean(0) - merged[-1].keypoints[2:].mean(0)) @ ahead < 0:
            last = merged.pop()
            pit, enclosed = (
                np.vstack([last.keypoints[:2], pit[2:]]),
                np.vstack([last.enclosed, enclosed]),
            )
        merged.append(Label(PIT, pit, enclosed))
    return merged
