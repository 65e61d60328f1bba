"""Publishes a recording or a survey, no faster than the graph takes it."""

from __future__ import annotations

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


class SourceNode(AquaNode):
    def __init__(self, process: Process) -> None:
        super().__init__("source", process)
        self._rate = self.declare_options("rate", "clock").rate
        if not (self._rate or self.lossless):
            raise AquaError("rate must be above 0, or 0 in a replay with lockstep")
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
        if self._rate:
            self.every(0.005, self._wake)
        if self.process.lockstep:
            self.process.lockstep.watchers.append(self._wake)

    def _wake(self) -> None:
        if not self._scheduled:
            self._scheduled = True
            self.process.soon(self._send)

    def _send(self) -> None:
        """One frame a turn, so that acknowledgements and Ctrl-C get theirs."""
        self._scheduled = False
        if self._next is not None and self._may_send():
            frame, self._next = self._next, next(self._frames, None)
            if self._times:
                self._times.send(Clock(clock=messages.header(frame.info.time_s, "").stamp))
            self._outlet.send(
                SonarFrame(replace(frame.info, sequence=self._outlet.sent), frame.echo)
            )
            if self._next is None:
                self.finish()
            elif self._rate:
                pause_s = min(max(self._next.info.time_s - frame.info.time_s, 0), LONGEST_PAUSE_S)
                self._due = max(self._due + pause_s / self._rate, time.monotonic() - 0.1)
            self._wake()

    def _may_send(self) -> bool:
        lockstep = self.process.lockstep
        if lockstep:
            heard = lockstep.ready and lockstep.has_room(self._outlet.name, self._outlet.sent)
        else:
            heard = self._outlet.heard_by(self.run.arguments.wait_for.split())
        return heard and time.monotonic() >= self._due

    def _log_progress(self) -> None:
        if not self.finished:
            total = self.run.source.frame_count
            self.get_logger().info(f"Replayed {self._outlet.sent:,} of {total:,} frames")
