"""Marks and measures pings, which do not depend on one another."""

from __future__ import annotations

from functools import partial

from aqua_sensing.core.cores import usable_threads
from aqua_sensing.core.frames import SonarFrame
from aqua_sensing.core.workers import SideBySide
from aqua_sensing.detection.runtime import Model
from aqua_sensing.reef.ping.marking import ReefMarker
from aqua_sensing.reef.ping.measuring import ReefMeasurer
from aqua_sensing.reef.types import ReefPing


def reading_stage(
    model: Model, min_score: float | None = None, *, live: bool = False
) -> SideBySide[SonarFrame, ReefPing]:
    """A `live` stage answers each ping at once. Otherwise each core reads pings of its own."""
    read = partial(_read, ReefMarker(model, min_score))
    return SideBySide(read, 1, batch=1) if live else SideBySide(read, usable_threads())


def _read(marker: ReefMarker, frame: SonarFrame) -> ReefPing:
    (marked,) = marker.step(frame)
    return ReefMeasurer().step(marked)[0]
