"""Puts the time stamps of a stream of pings in order."""

from __future__ import annotations

from dataclasses import replace

from aqua_sensing.core.frames import SonarFrame
from aqua_sensing.core.stage import Stage

# A stamp further behind its predecessor than this belongs to another clock or recording.
MAX_SLIP_S = 1.0


class StampOrder(Stage[SonarFrame, SonarFrame]):
    """Keeps the pings in their order of arrival, and deals out their stamps in rising order.

    A recorder's threads can swap neighbouring stamps. `look_ahead` pings are held back to undo
    that. A stamp that is still early after that takes its predecessor's time.
    """

    def __init__(self, look_ahead: int) -> None:
        self._look_ahead = look_ahead
        self._held: list[SonarFrame] = []
        self._stamps_s: list[float] = []
        self._latest: SonarFrame | None = None
        self._released_s = -float("inf")

    def step(self, item: SonarFrame) -> list[SonarFrame]:
        latest, self._latest = self._latest, item
        released = []
        if latest and not _same_clock(latest, item):
            released = self.flush()
            self._released_s = -float("inf")
        self._held.append(item)
        self._stamps_s = sorted([*self._stamps_s, item.info.time_s])
        return released + self._release(len(self._held) - self._look_ahead)

    def flush(self) -> list[SonarFrame]:
        return self._release(len(self._held))

    def _release(self, count: int) -> list[SonarFrame]:
        released = []
        for _ in range(count):
            frame = self._held.pop(0)
            self._released_s = max(self._stamps_s.pop(0), self._released_s)
            released.append(SonarFrame(replace(frame.info, time_s=self._released_s), frame.echo))
        return released


def _same_clock(earlier: SonarFrame, later: SonarFrame) -> bool:
    """Each tier may have its own recording, whose clock starts again."""
    was, now = earlier.info.placement, later.info.placement
    same_visit = (was.station, was.sweep, was.tier) == (now.station, now.sweep, now.tier)
    return same_visit and later.info.time_s >= earlier.info.time_s - MAX_SLIP_S
