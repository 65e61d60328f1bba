"""Follows units from ping to ping along the seabed, with or without navigation.

The tracker matches neighbouring pings, which gives the vessel's advance. That in turn holds
each unit to its spot on the seabed, through any time that it is hidden.
"""

from __future__ import annotations

import math
from collections import deque

import numpy as np

from aqua_sensing.core.arrays import Floats
from aqua_sensing.core.detections import Boxes
from aqua_sensing.core.frames import SonarFrame
from aqua_sensing.reef.locating import Cut
from aqua_sensing.reef.passes import Pass
from aqua_sensing.reef.ping.view import Sampler
from aqua_sensing.reef.section.stack import CELL_M, LevelEcho, Stack
from aqua_sensing.reef.settings import ReefSettings
from aqua_sensing.reef.sightings import Sightings
from aqua_sensing.reef.types import ReefPing
from aqua_sensing.tracking.assignment import assign
from aqua_sensing.tracking.engine import Tracker
from aqua_sensing.tracking.settings import TrackingSettings

LOST_S = 12.0
# After a larger turn the fan cuts other ground, so the pass ends.
LARGEST_TURN_COSINE = math.cos(math.radians(30))
# A sighting belongs to a spot within this share of its side, plus a drift while it is unseen.
REACH, DRIFT_M_S = 0.6, 0.08
SPEED_MEMORY_S = 3.0
# A real unit shows in at least this share of the pings of its pass, and for this long.
LEAST_PRESENCE, LEAST_S = 0.2, 1.0
# A spot is a ghost of any other within this share of a side that has so many times its sightings.
GHOST_RATIO, GHOST_REACH = 3.0, 0.9
# Two spots that are closer than this share of a side are one unit.
TWIN_REACH = 0.5
# A spot is stacked from this sighting on, and for so long after its last.
STACKED_FROM, STACKED_FOR_S = 3, 1.0
NEIGHBOURS_M = 8.0


class _Spot:
    """A place on the seabed where something has been sighted."""

    def __init__(self, seen: Sightings, ping: int) -> None:
        self.seen = seen
        self.mean = np.zeros(3)
        """Distance along the line sailed, height of its centre, and side."""
        self.first_ping = self.last_ping = ping
        self.track = 0
        self.axis: Floats | None = None

    @property
    def presence(self) -> float:
        return self.seen.count / (self.last_ping - self.first_ping + 1)

    def sides_from(self, other: _Spot) -> float:
        return math.dist(self.mean[:2], other.mean[:2]) / min(self.mean[2], other.mean[2])


class UnitFollower:
    def __init__(self, settings: ReefSettings) -> None:
        self._settings = settings
        self.passes: list[Pass] = []
        """Of the units that have gone by."""
        self.fleeting = 0
        self._tracker = Tracker(TrackingSettings(strong_score=0))
        self._spots: list[_Spot] = []
        self._recently_closed: deque[_Spot] = deque(maxlen=20)
        self._level = LevelEcho()
        self._numbered = self._pings = 0
        self._time_s = math.nan
        self._cut: Cut | None = None
        self._sailed_m = self._speed_m_s = self._speed_window_s = 0.0

    def add(self, ping: ReefPing, cut: Cut | None, aperture_deg: float) -> list[int]:
        """Gives each of the ping's units the number of its pass."""
        time_s = ping.info.time_s
        elapsed_s = time_s - self._time_s
        if not 0 <= elapsed_s <= LOST_S:
            self.close()
            elapsed_s = 0.0
        self._time_s, self._pings = time_s, self._pings + 1
        for lost in [spot for spot in self._spots if self._is_lost(spot, cut)]:
            self._close(lost)

        seen = np.zeros((len(ping.units), 3))
        if ping.seabed and ping.units:
            seen[:, :2] = ping.seabed.to_bed(np.array([(u.x_m, u.y_m) for u in ping.units]))
            seen[:, 2] = [unit.size_m for unit in ping.units]
        tracks = self._advance(seen, elapsed_s, cut)
        seen[:, 0] += self._sailed_m
        numbers = []
        for unit, spot, at, track in zip(
            ping.units, self._match(seen, tracks), seen, tracks, strict=True
        ):
            if spot is None:
                self._numbered += 1
                spot = _Spot(Sightings(self._numbered, time_s, aperture_deg), self._pings)
                self._spots.append(spot)
            spot.seen.add(ping, unit, cut)
            spot.mean += (at - spot.mean) / min(spot.seen.count, 10)
            spot.track, spot.last_ping = track, self._pings
            if cut and spot.axis is None:
                spot.axis = cut.along
            numbers.append(spot.seen.number)
        self._drop_twins()
        return numbers

    def stack(self, frame: SonarFrame, ping: ReefPing) -> None:
        """Give the pixels of the ping just added, so that its units are measured on a section."""
        if not ping.seabed:
            return
        sampler = Sampler(frame, CELL_M)
        self._level.add(sampler, ping)
        for spot in self._spots:
            seen = spot.seen
            if seen.count >= STACKED_FROM and self._time_s - seen.end_s < STACKED_FOR_S:
                seen.stack = seen.stack or Stack(spot.mean[2])
                seen.stack.add(sampler, ping.seabed, spot.mean[0] - self._sailed_m, self._time_s)

    def in_view(self) -> list[Pass]:
        return [
            spot.seen.live_reading(spot.presence) for spot in self._spots if self._is_unit(spot)
        ]

    def close(self) -> None:
        """The line has ended."""
        for spot in list(self._spots):
            self._close(spot)
        self._recently_closed.clear()
        self._tracker.reset()
        self._cut, self._speed_m_s, self._speed_window_s = None, 0.0, 0.0

    def _advance(self, seen: Floats, elapsed_s: float, cut: Cut | None) -> list[int]:
        """Take the vessel's advance from tracked units, else navigation, else its last speed."""
        step_m = self._speed_m_s * elapsed_s
        xylwa = np.column_stack([seen, seen[:, 2], np.zeros(len(seen))]).astype(np.float32)
        boxes = Boxes(xylwa, np.ones(len(seen), np.float32))
        motion = np.array([[1, 0, -step_m], [0, 1, 0]])
        tracks: list[int] = self._tracker.update(self._time_s, boxes, motion).ids.tolist()
        recent = {s.track: s for s in self._spots if self._pings - s.last_ping <= 3}
        held = [(recent[t], at) for t, at in zip(tracks, seen, strict=True) if t in recent]
        slips = [
            slip
            for spot, at in held
            if abs(slip := spot.mean[0] - at[0] - self._sailed_m - step_m) < REACH * at[2]
            or self._speed_window_s < 1
        ]
        shown_m: float | None = None
        if slips:
            shown_m = step_m = step_m + float(np.median(slips))
        elif cut and self._cut:
            # Single fixes jump about, so they only steer the speed.
            shown_m = float((cut.sonar - self._cut.sonar)[:2] @ cut.along)
        if shown_m is not None and elapsed_s:
            self._speed_window_s = min(
                self._speed_window_s + elapsed_s, max(SPEED_MEMORY_S, elapsed_s)
            )
            self._speed_m_s += (shown_m - self._speed_m_s * elapsed_s) / self._speed_window_s
        self._sailed_m, self._cut = self._sailed_m + step_m, cut
        return tracks

    def _match(self, seen: Floats, tracks: list[int]) -> list[_Spot | None]:
        matched: list[_Spot | None] = [None] * len(seen)
        if not (self._spots and len(seen)):
            return matched
        means = np.array([spot.mean for spot in self._spots])
        unseen_s = np.array([self._time_s - spot.seen.end_s for spot in self._spots])
        reach = REACH * means[:, 2] + DRIFT_M_S * unseen_s
        gains = 1 - ((means[:, None, :2] - seen[:, :2]) ** 2).sum(axis=2) / reach[:, None] ** 2
        rows, columns = np.nonzero(gains > 0)
        # An established unit keeps its sightings from a stray one beside it.
        known = np.array([min(spot.seen.count / 10, 1) for spot in self._spots])[rows]
        same = np.array([spot.track for spot in self._spots])[rows] == np.array(tracks)[columns]
        for pair in assign(rows, columns, gains[rows, columns] + 0.5 * known + 0.1 * same):
            matched[columns[pair]] = self._spots[rows[pair]]
        return matched

    def _drop_twins(self) -> None:
        """Two cubes cannot stand in one place, so the less seen is a second reading."""
        kept: list[_Spot] = []
        for spot in sorted(self._spots, key=lambda spot: -spot.seen.count):
            if all(spot.sides_from(other) > TWIN_REACH for other in kept):
                kept.append(spot)
        self._spots = [spot for spot in self._spots if spot in kept]

    def _is_lost(self, spot: _Spot, cut: Cut | None) -> bool:
        patience_s = LOST_S if spot.seen.count > 2 else LOST_S / 4
        turned = cut and spot.axis is not None and spot.axis @ cut.along < LARGEST_TURN_COSINE
        return bool(turned) or self._time_s - spot.seen.end_s > patience_s

    def _is_unit(self, spot: _Spot) -> bool:
        seen = spot.seen
        return (
            seen.count >= self._settings.min_sightings
            and seen.end_s - seen.start_s >= LEAST_S
            and spot.presence >= LEAST_PRESENCE
            and not any(
                other.seen.count > GHOST_RATIO * seen.count
                and other.seen.end_s >= seen.start_s
                and math.dist(spot.mean[:2], other.mean[:2]) < GHOST_REACH * other.mean[2]
                for other in (*self._spots, *self._recently_closed)
            )
        )

    def _close(self, spot: _Spot) -> None:
        if self._is_unit(spot):
            neighbours = [
                (along_m, other.seen)
                for other in (*filter(self._is_unit, self._spots), *self._recently_closed)
                if 0 < abs(along_m := other.mean[0] - spot.mean[0]) < NEIGHBOURS_M
            ]
            self.passes.append(spot.seen.measured(spot.presence, self._level.profile(), neighbours))
            self._recently_closed.append(spot)
        else:
            self.fleeting += 1
        self._spots.remove(spot)
