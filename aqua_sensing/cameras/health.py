"""The stage that tells a camera that sees nothing from one that sees no animals."""

from __future__ import annotations

from dataclasses import replace

from aqua_sensing.cameras.freezing import SETTLING_FRAMES, Standstill
from aqua_sensing.cameras.thumbnails import THUMBNAIL_PX, small_grey, thumbnail, without_margins
from aqua_sensing.cameras.types import CameraFrame, Health
from aqua_sensing.cameras.visibility import Visibility
from aqua_sensing.core.stage import Stage

FROZEN_S, FROZEN_FRAMES = 2.0, 4


class HealthCheck(Stage[CameraFrame, CameraFrame]):
    """Sets each frame's health. A repeated picture waits until it is clear whether it is frozen."""

    def __init__(self, *, over_tray: bool = False) -> None:
        self._over_tray = over_tray
        self.reset()

    def reset(self) -> None:
        self._visibility = Visibility(over_tray=self._over_tray)
        self._held: list[CameraFrame] = []
        self._standstill: Standstill | None = None
        self._frozen, self._frames = False, 0

    def step(self, item: CameraFrame) -> list[CameraFrame]:
        if item.info.health == Health.OFFLINE:
            return [item]
        small, released = small_grey(item.halved(THUMBNAIL_PX)[0]), []
        if not (self._standstill and self._standstill.continues(without_margins(small))):
            released = self._release()
            self._frozen = False
            self._standstill = Standstill(without_margins(small))
            self._visibility.judge(thumbnail(small))
        elif len(self._held) > SETTLING_FRAMES and not self._standstill.jumped:
            # Equal frames share one picture, so that waiting takes little memory.
            item = replace(self._held[-1], info=item.info)
        self._held.append(item)
        self._frames += 1
        waited_s = item.info.time_s - self._held[0].info.time_s
        long_enough = len(self._held) >= FROZEN_FRAMES and waited_s >= FROZEN_S
        self._frozen |= long_enough and self._standstill.settled
        return released + self._release() if self._frozen else released

    def flush(self) -> list[CameraFrame]:
        # A recording too short for the wait is frozen if most of it is one picture.
        if self._standstill and 3 * len(self._held) > 2 * self._frames:
            self._frozen |= len(self._held) >= FROZEN_FRAMES and self._standstill.settled
        return self._release()

    def _release(self) -> list[CameraFrame]:
        health = self._visibility.health or (Health.FROZEN if self._frozen else Health.OK)
        held, self._held = self._held, []
        return [replace(frame, info=replace(frame.info, health=health)) for frame in held]
