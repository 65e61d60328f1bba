"""A vehicle or any other actuator that is told a depth and reports its own."""

from __future__ import annotations

import math

from aqua_sensing.devices.rigs.base import Rig, RigFault, RigState

# A vehicle that passes through its target has not arrived.
HOLD_S = 1.0
STALE_S = 2.0


class TopicRig(Rig):
    """Its owner sends `target_m` to the actuator and passes each reading to `measure`."""

    target_m: float | None = None
    _depth_m: float | None = None
    _measured_s = -math.inf
    _near_since_s: float | None = None
    _arrived = False
    _surveying = False

    def measure(self, depth_m: float, now_s: float) -> None:
        if not math.isfinite(depth_m):
            return
        self._depth_m, self._measured_s = depth_m, now_s
        if self.target_m is None or abs(depth_m - self.target_m) > self.settings.tolerance_m:
            self._near_since_s, self._arrived = None, False
        elif self._near_since_s is None:
            self._near_since_s = now_s
        elif now_s - self._near_since_s >= HOLD_S:
            self._arrived = True

    def home(self) -> None:
        self.target_m, self._surveying = None, False

    def move(self, depth_m: float) -> None:
        self.target_m, self._surveying = depth_m, True
        self._near_since_s, self._arrived = None, False

    def stop(self) -> None:
        if self._surveying and not self._arrived:
            self.target_m = self._depth_m
        self._surveying = False

    def poll(self, now_s: float) -> RigState:
        if now_s - self._measured_s > STALE_S:
            if self._surveying:
                raise RigFault(f"no depth has come on rig/measured_depth for {STALE_S:g} s")
            return RigState("homing", None, "waiting for a depth on rig/measured_depth")
        if self._surveying and not self._arrived:
            return RigState("moving", self._depth_m)
        return RigState("still", self._depth_m)
