"""The stage that says which tracks are fish."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from aqua_sensing.core.arrays import Flags, Floats, Ints
from aqua_sensing.core.context import FrameInfo
from aqua_sensing.core.stage import Stage
from aqua_sensing.core.tracks import Tracks, Verdict
from aqua_sensing.counting.clutter.settings import ClutterSettings
from aqua_sensing.counting.clutter.traits import Traits
from aqua_sensing.counting.clutter.verdicts import by_places, by_relative_rules
from aqua_sensing.settings.site import Site
from aqua_sensing.survey.water import Water
from aqua_sensing.tracking.paths import Paths
from aqua_sensing.tracking.sightings import Points, Sightings
from aqua_sensing.tracking.targets import Targets
from aqua_sensing.tracking.window import Window

MEMORY_S = 5.0


class ClutterFilter(Stage[Tracks, Tracks]):
    """Gives every frame back after the lag, with verdicts, smooth boxes and bridged gaps.

    No detection is dropped, and a short track is never held against a fish: in a dense school
    most tracks are short, and the stock estimate must not depend on how well they hold.
    """

    def __init__(self, settings: ClutterSettings, site: Site) -> None:
        self._settings, self._site = settings, site
        self._water = Water(site) if site.enclosure else None
        self._window: Window[Tracks, Tracks] = Window(settings.lag_s, MEMORY_S, self._decide)
        self._followed: Ints = np.zeros(0, np.int64)

    def step(self, item: Tracks) -> list[Tracks]:
        targets = Targets(item.info.time_s, item.boxes, item.ids, item.velocities, item.observed)
        return self._window.push(targets, item.ground_motion, item)

    def flush(self) -> list[Tracks]:
        return self._window.flush()

    def reset(self) -> None:
        self._window.reset()

    def _decide(
        self,
        frames: Sequence[Targets],
        motions: Sequence[Floats | None],
        due: range,
        tracks: Sequence[Tracks],
    ) -> list[Tracks]:
        if not any(frames):
            return [tracks[at] for at in due]
        sightings, info = Sightings(frames, motions), tracks[due.start].info
        paths = Paths(sightings, sightings.ids, due)
        traits = Traits(paths, info)
        if self._settings.rules == "places":
            verdicts = by_places(paths, traits, self._settings, np.isin(paths.ids, self._followed))
        else:
            verdicts = by_relative_rules(paths, self._settings)
        rows = paths.due.nonzero()[0]
        verdicts[rows[~self._in_water(paths.view(rows), info)]] = Verdict.OUTSIDE_WATER
        newly = paths.ids[paths.total(paths.due & (verdicts == Verdict.FISH)) > 0]
        self._followed = np.union1d(np.intersect1d(self._followed, paths.ids), newly)
        published = paths.publish(paths.seen | (verdicts == Verdict.FISH), traits.length)
        return [
            replace(
                tracks[at],
                boxes=targets.boxes,
                ids=targets.ids,
                velocities=targets.velocities,
                observed=targets.observed,
                verdicts=verdicts[rows],
            )
            for at, (targets, rows) in zip(due, published, strict=True)
        ]

    def _in_water(self, points: Points, info: FrameInfo) -> Flags:
        """Within the walls, and where some of the beam is between the surface and the bottom."""
        inside = np.ones(len(points), bool)
        if self._water is None:
            return inside
        placement, sonar = info.placement, self._site.sonar
        # Of several stations, a recording outside a survey may have been made at any.
        if placement.station or len(self._site.stations) <= 1:
            inside &= self._water.countable(placement.station, points.real, points.imag)
        if placement.depth_m is not None and sonar.tilt_deg and sonar.vertical_aperture_deg:
            middle_m = placement.depth_m + points.real * math.sin(math.radians(sonar.tilt_deg))
            # Strong echoes come from beyond the nominal aperture, so twice that is allowed.
            reach_m = np.abs(points) * math.sin(math.radians(sonar.aperture_deg(info.sonar.mode)))
            inside &= (middle_m + reach_m >= 0) & (middle_m - reach_m <= self._water.depth_m)
        return inside
