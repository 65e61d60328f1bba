"""Publishes a recording or a survey, no faster than the graph takes it."""

from __future__ import annotations

import math
import time
from dataclasses import replace
from functools import partial
from typing import Any

from rosgraph_msgs.msg import Clock

from aqua_sensing.core.errors import AquaError
from aqua_sensing.core.frames import SonarFrame
from aqua_sensing.formats.bag.reader import Bag
from aqua_sensing.nodes.runtime import messages, topics
from aqua_sensing.nodes.runtime.base import AquaNode
from aqua_sensing.nodes.runtime.process import Process

CLOCK: topics.Topic[Any] = topics.Topic("/clock", Clock)
LOG_EVERY_S = 10.0
# The pauses between tiers and files are not worth sitting through.
LONGEST_PAUSE_S = 1.0
# Services, acknowledgements and Ctrl-C get a turn this often. One costs as much as a small ping.
TURN_S = 0.1


class SourceNode(AquaNode):
    def __init__(self, process: Process) -> None:
        super().__init__("source", process)
        self._rate = self.declare_options("rate", "clock").rate
        if not (self._rate or self.lossless):
            raise AquaError("rate must be above 0, or 0 in a replay with lockstep")
        self.run.unpaced = not self._rate
        source, motion = self.run.source, self.run.recorded_motion
        self._frames = map(motion.place, source.frames()) if motion else source.frames()
        self._next = next(self._frames, None)
        self._due = 0.0
        self._scheduled = False
        self._outlet = self.outlet(topics.FRAMES)
        self._times = self.outlet(CLOCK) if self.options.clock else None
        for bag in (each for each in source.recordings[:1] if isinstance(each, Bag)):
            self.adopt_frame_id(bag.frame_id)
            if bag.fan_axes is not None:
                self.process.soon(partial(self.outlet(topics.FAN_AXES).send, bag.fan_axes))

    def start(self) -> None:
        self.every(LOG_EVERY_S, self._log_progress)
        self._alarm = self.every(TURN_S if self._rate else LOG_EVERY_S, self._send)
        if self.process.lockstep:
            self.process.lockstep.watchers.append(self._wake)

    def _wake(self) -> None:
        if not (self._scheduled or self.finished):
            self._scheduled = True
            self.process.soon(self._take_turn)

    def _take_turn(self) -> None:
        self._scheduled = False
        self._send()

    def _send(self) -> None:
        turn_ends = time.monotonic() + TURN_S
        while self._next is not None and self._is_heard():
            if (early_s := self._due - time.monotonic()) > 0:
                self._alarm.timer_period_ns = math.ceil(1e9 * max(early_s, 0.002))
                return self._alarm.reset()
            if time.monotonic() > turn_ends:
                return self._wake()
            self._send_frame(self._next)

    def _send_frame(self, frame: SonarFrame) -> None:
        self._next = next(self._frames, None)
        if self._times and self._times.wanted:
            self._times.send(Clock(clock=messages.header(frame.info.time_s, "").stamp))
        self._outlet.send(SonarFrame(replace(frame.info, sequence=self._outlet.sent), frame.echo))
        if self._next is None:
            self.finish()
            self._alarm.cancel()
        elif self._rate:
            pause_s = min(max(self._next.info.time_s - frame.info.time_s, 0), LONGEST_PAUSE_S)
            self._due = max(self._due + pause_s / self._rate, time.monotonic() - 0.1)

    def _is_heard(self) -> bool:
        if lockstep := self.process.lockstep:
            return lockstep.ready and lockstep.has_room(self._outlet.name, self._outlet.sent)
        return self._outlet.heard_by(self.run.arguments.wait_for.split())

    def _log_progress(self) -> None:
        if not self.finished:
            total = self.run.source.frame_count
            self.get_logger().info(f"Replayed {self._outlet.sent:,} of {total:,} frames")
