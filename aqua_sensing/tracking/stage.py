"""The tracking engine as a stage of the sonar pipeline."""

from __future__ import annotations

import numpy as np

from aqua_sensing.core.detections import Detections
from aqua_sensing.core.stage import Stage
from aqua_sensing.core.tracks import Tracks, Verdict
from aqua_sensing.settings.site import Site
from aqua_sensing.tracking.engine import Tracker
from aqua_sensing.tracking.settings import TrackingSettings


class TrackingStage(Stage[Detections, Tracks]):
    """Gives provisional tracks at once: every detection, as detected, with an id."""

    def __init__(self, settings: TrackingSettings, site: Site) -> None:
        self._tracker = Tracker(settings, head_first=True)

    def step(self, item: Detections) -> list[Tracks]:
        targets = self._tracker.update(item.info.time_s, item.boxes, item.ground_motion)
        return [
            Tracks(
                item.info,
                targets.boxes,
                targets.ids,
                targets.velocities,
                targets.observed,
                np.full(len(targets), Verdict.PROVISIONAL, np.uint8),
                item.ground_motion,
                item.crowding,
            )
        ]

    def reset(self) -> None:
        self._tracker.reset()
