"""Confirmed, smooth tracks of any boxes: what the camera jobs and `aqua track` use."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from aqua_sensing.core.arrays import Floats, Ints
from aqua_sensing.core.detections import Boxes
from aqua_sensing.tracking.engine import Tracker
from aqua_sensing.tracking.paths import Paths
from aqua_sensing.tracking.relinking import Relinker
from aqua_sensing.tracking.settings import TrackingSettings
from aqua_sensing.tracking.sightings import Sightings
from aqua_sensing.tracking.targets import Targets
from aqua_sensing.tracking.window import Window


class Follower:
    """Gives one `Targets` for each frame, in order, after the lag.

    The lag confirms a track's first rows, bridges its gaps and smooths its boxes.
    Without a lag a track appears once it is confirmed, and only where it is detected.
    """

    def __init__(self, settings: TrackingSettings) -> None:
        self._settings = settings
        self._tracker = Tracker(settings)
        self._relinker = Relinker()
        self._window: Window[Ints, Targets] = Window(
            settings.lag_s, settings.max_gap_s + 0.5, self._confirm
        )
        self._confirmed: Ints = np.zeros(0, np.int64)

    def step(self, time_s: float, boxes: Boxes, motion: Floats | None = None) -> list[Targets]:
        targets = self._tracker.update(time_s, boxes, motion)
        if self._settings.lag_s:
            return self._window.push(targets, motion, np.zeros_like(targets.ids))
        targets, sightings = self._tracker.filtered(targets)
        strong = targets.boxes.scores >= self._settings.strong_score
        known = np.isin(targets.ids, self._confirmed)
        keep = known | (strong & (sightings >= self._settings.min_sightings))
        self._confirmed = targets.ids[keep]
        return [targets[keep]]

    def flush(self) -> list[Targets]:
        return self._window.flush()

    def reset(self) -> None:
        """After `flush`: no later box continues an earlier track, or reuses its id."""
        self._tracker.reset()

    def _confirm(
        self,
        frames: Sequence[Targets],
        motions: Sequence[Floats | None],
        due: range,
        relinked: Sequence[Ints],
    ) -> list[Targets]:
        if not any(frames):
            return [frames[at] for at in due]
        sightings = Sightings(frames, motions)
        ids = sightings.ids
        if self._settings.method == "likelihood":
            ids = self._relinker.relink(sightings, relinked, due)
        paths = Paths(sightings, ids, due)
        scores = sightings.column("scores")[paths.source]
        often = paths.total(paths.seen) >= min(self._settings.min_sightings, len(frames))
        strong = paths.total(scores >= self._settings.strong_score) > 0
        confirmed = (often & strong) | np.isin(paths.ids, self._confirmed)
        self._confirmed = paths.ids[confirmed]
        return [targets for targets, _ in paths.publish(confirmed[paths.track])]
