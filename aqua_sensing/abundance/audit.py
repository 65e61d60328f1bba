"""The bias between the user's counts by eye and ours, on the same frames."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from aqua_sensing.abundance.density.stratified import Stratified
from aqua_sensing.abundance.interval import ErrorSource
from aqua_sensing.core.errors import AquaError


@dataclass(frozen=True)
class Audit:
    frames: list[int]
    by_eye: list[float]
    ours: list[float]
    """Fish in the whole picture, missed ones included."""

    @property
    def ratio(self) -> float:
        return sum(self.by_eye) / sum(self.ours)

    @property
    def error(self) -> ErrorSource:
        """The standard error of a ratio estimator."""
        count = len(self.frames)
        residuals = np.array(self.by_eye) - self.ratio * np.array(self.ours)
        variance = float(residuals @ residuals) * count / (count - 1)
        return ErrorSource(
            "counts by eye", math.sqrt(variance) / sum(self.by_eye), freedom=count - 1
        )


def compare(stratified: Stratified, by_eye: Mapping[int, float]) -> Audit:
    """`by_eye` holds counts by frame number."""
    ours = {
        frame: block.pictured[frame - block.first_frame] * correction
        for block, correction in stratified.block_corrections.items()
        for frame in by_eye
        if 0 <= frame - block.first_frame < block.frames
    }
    if missing := sorted(by_eye.keys() - ours.keys()):
        raise AquaError(
            f"the audit sheet has frame {missing[0]}, which is in no tier of this survey"
        )
    frames = sorted(ours)
    audit = Audit(frames, [by_eye[frame] for frame in frames], [ours[frame] for frame in frames])
    if not sum(audit.by_eye) or not sum(audit.ours):
        raise AquaError(
            f"the audited frames hold {sum(audit.by_eye):g} fish by eye and "
            f"{sum(audit.ours):.0f} by the detector, so no bias can be measured from them"
        )
    return audit
