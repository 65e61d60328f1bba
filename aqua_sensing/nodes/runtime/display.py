"""Annotated pictures, which are drawn only while something subscribes to them."""

from __future__ import annotations

import math
import time
from collections import deque
from collections.abc import Callable
from typing import Any

from aqua_sensing.core.arrays import Pixels
from aqua_sensing.nodes.runtime import messages, topics
from aqua_sensing.nodes.runtime.base import AquaNode


class Display:
    def __init__(self, node: AquaNode, topic: topics.Topic[Any] = topics.ANNOTATED) -> None:
        if not node.has_parameter("annotated_hz"):
            node.declare_options("annotated_hz", changeable=["annotated_hz"])
        self._node, self._pictures = node, node.outlet(topic)
        self._drawn_at = -math.inf

    def show(self, time_s: float, frame_id: str, draw: Callable[[], Pixels]) -> None:
        now, rate_hz = time.monotonic(), self._node.options.annotated_hz
        # A little early is on time, or a sonar at this very rate would lose every other picture.
        if rate_hz and now - self._drawn_at >= 0.9 / rate_hz and self._pictures.wanted:
            self._drawn_at = now
            self._pictures.send(messages.image(draw(), messages.header(time_s, frame_id)))


class FramePairs:
    """Brings a frame's pixels and its results together, whichever arrives first."""

    def __init__(self, take: Callable[[Any, Any], None], *, lossless: bool) -> None:
        self._take = take
        self._pixels: deque[Any] = deque(maxlen=None if lossless else 10)
        self._results: deque[Any] = deque(maxlen=None if lossless else 10)

    def add_pixels(self, item: Any) -> None:
        self._pixels.append(item)
        self._match()

    def add_results(self, item: Any) -> None:
        self._results.append(item)
        self._match()

    def _match(self) -> None:
        while self._pixels and self._results:
            pixels, results = self._pixels[0].info.sequence, self._results[0].info.sequence
            if pixels == results:
                self._take(self._pixels.popleft(), self._results.popleft())
            else:
                (self._pixels if pixels < results else self._results).popleft()
