"""Places pings by the dwells of a live survey, as they come or from its bag."""

from __future__ import annotations

import bisect
from collections.abc import Iterable
from dataclasses import replace

from aqua_sensing.core.context import Placement
from aqua_sensing.core.dwell import Dwell
from aqua_sensing.core.frames import SonarFrame


class Schedule:
    """With `finished_only`, a dwell that was planned but never finished places nothing."""

    def __init__(self, dwells: Iterable[Dwell] = (), *, finished_only: bool = True) -> None:
        self._counted = ("finished",) if finished_only else ("planned", "finished")
        self._starts_s: list[float] = []
        self._dwells: dict[float, Dwell] = {}
        for dwell in dwells:
            self.add(dwell)

    def add(self, dwell: Dwell) -> None:
        if dwell.start_s not in self._dwells:
            bisect.insort(self._starts_s, dwell.start_s)
        self._dwells[dwell.start_s] = dwell

    def place(self, frame: SonarFrame) -> SonarFrame:
        time_s, pose = frame.info.time_s, frame.info.placement.pose
        placement = Placement(pose=pose, settled=False)
        if begun := bisect.bisect_right(self._starts_s, time_s):
            at = self._dwells[self._starts_s[begun - 1]]
            if time_s < at.end_s and at.status in self._counted:
                placement = Placement(at.station, at.sweep, at.tier, at.depth_m, pose)
        return SonarFrame(replace(frame.info, placement=placement), frame.echo)
