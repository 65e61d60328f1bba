"""A pole or rope, set to each depth by an operator who then confirms it."""

from __future__ import annotations

from aqua_sensing.devices.rigs.base import Rig, RigState


class ManualRig(Rig):
    _state = RigState("still")
    _target_m: float | None = None

    def move(self, depth_m: float) -> None:
        self._target_m = depth_m
        self._state = RigState("waiting", None, f"Set the sonar to {depth_m:g} m, then confirm.")

    def confirm(self) -> bool:
        """Take the operator's word for the depth. False if none was asked for."""
        if self._state.phase != "waiting":
            return False
        self._state = RigState("still", self._target_m)
        return True

    def stop(self) -> None:
        self._state = RigState("still")

    def poll(self, now_s: float) -> RigState:
        return self._state
