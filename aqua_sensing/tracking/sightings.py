"""The detections of a window of frames as flat arrays, placed over the ground."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import fields
from typing import Any

import numpy as np
from numpy.typing import NDArray

from aqua_sensing.core.arrays import Floats, Ints
from aqua_sensing.core.detections import Boxes
from aqua_sensing.tracking.targets import Targets

Points = NDArray[np.complexfloating[Any, Any]]
"""x + iy, so that turning is a multiplication."""


class Sightings:
    """A row for each detection, in frame order. The ground has the first frame's axes."""

    def __init__(self, frames: Sequence[Targets], motions: Sequence[Floats | None]) -> None:
        self.frames = frames
        self.times_s = np.array([frame.time_s for frame in frames]) - frames[0].time_s
        self.interval_s = max(float(self.times_s[-1]) / max(len(frames) - 1, 1), 1e-3)
        self.frame: Ints = np.repeat(np.arange(len(frames)), [len(frame.ids) for frame in frames])
        self.ids: Ints = np.concatenate([frame.ids for frame in frames])
        self._boxes = [frame.boxes for frame in frames if len(frame.ids)]
        xylwa = self.column("xylwa")
        x, y, length, width, angle = np.array(xylwa.T, float, order="C")
        self.length, self.width = np.maximum(length, 1e-6), np.maximum(width, 1e-6)
        self.oriented = bool(angle.any())
        self.in_view: Points = x + 1j * y
        self.centre, self.angle = self.in_view, angle

        self.turn, self.shift = np.ones(len(frames), complex), np.zeros(len(frames), complex)
        """For each frame, what takes a ground point into its view."""
        moves = [(at, motion) for at, motion in enumerate(motions) if at and motion is not None]
        for at, motion in moves:
            step = complex(motion[0, 0], motion[1, 0])
            self.turn[at:] = self.turn[at] * step
            self.shift[at:] = self.shift[at] * step + complex(motion[0, 2], motion[1, 2])
        self.moves = bool(moves)
        if moves:
            self.centre = (self.in_view - self.shift[self.frame]) / self.turn[self.frame]
            self.angle = angle - np.angle(self.turn)[self.frame] * self.oriented

    def column(self, name: str) -> Any:
        """A field of the boxes as detected, or None unless every frame with boxes has it."""
        parts = []
        for boxes in self._boxes:
            if (part := getattr(boxes, name)) is None:
                return None
            parts.append(part)
        return np.concatenate(parts)

    def boxes(self, rows: Ints) -> Boxes:
        return Boxes(*(self.column(field.name) for field in fields(Boxes)))[rows]
