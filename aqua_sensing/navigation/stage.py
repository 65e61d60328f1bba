"""The stage that gives pings their pose."""

from __future__ import annotations

from collections import deque
from dataclasses import replace

from aqua_sensing.core.frames import SonarFrame
from aqua_sensing.core.stage import Stage
from aqua_sensing.navigation.navigator import Navigator

LONGEST_WAIT_S = 2.5


class NavigationStage(Stage[SonarFrame, SonarFrame]):
    """Live, a ping waits for the readings that follow it, and old ones are forgotten."""

    def __init__(self, navigator: Navigator) -> None:
        self._navigator = navigator
        self._waiting: deque[SonarFrame] = deque()

    def step(self, item: SonarFrame) -> list[SonarFrame]:
        self._waiting.append(item)
        if not self._navigator.live:
            return self.flush()
        placed = []
        while self._waiting:
            time_s = self._waiting[0].info.time_s
            if 0 <= item.info.time_s - time_s < LONGEST_WAIT_S and self._navigator.awaits(time_s):
                break
            placed.append(self._place(self._waiting.popleft()))
            self._navigator.forget_before(time_s)
        return placed

    def flush(self) -> list[SonarFrame]:
        return [self._place(self._waiting.popleft()) for _ in range(len(self._waiting))]

    def reset(self) -> None:
        self._waiting.clear()

    def _place(self, frame: SonarFrame) -> SonarFrame:
        pose = self._navigator.pose_at(frame.info.time_s)
        if pose is None:
            return frame
        placement = replace(frame.info.placement, pose=pose, depth_m=-pose.z_m)
        return SonarFrame(replace(frame.info, placement=placement), frame.echo)
