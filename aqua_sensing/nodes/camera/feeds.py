"""Another driver's image topic as a camera, and a camera that can be paused and recorded."""

from __future__ import annotations

import re
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from aqua_sensing.devices.camera import Feed
from aqua_sensing.formats.bag.foreign_messages import image_pixels, stamp_s
from aqua_sensing.formats.bag.message_types import COMPRESSED_IMAGE, IMAGE
from aqua_sensing.formats.pictures.reader import Picture
from aqua_sensing.formats.polar import DamagedFrame
from aqua_sensing.nodes.runtime import messages
from aqua_sensing.nodes.runtime.base import AquaNode
from aqua_sensing.nodes.runtime.topics import Topic


def is_topic(source: str) -> bool:
    return bool(re.fullmatch(r"(/[A-Za-z_]\w*)+", source, re.ASCII)) and not Path(source).exists()


class TopicFeed(Feed):
    def __init__(self, node: AquaNode, topic: str) -> None:
        super().__init__()
        self._node, self._topic, self._stamp_s = node, topic, 0.0
        self.frame_id = ""
        self.trouble = (
            f"there is no file {topic}, and no node publishes it. If it is on another computer, "
            "add discovery:=SUBNET"
        )
        node.when_published(topic, (IMAGE, COMPRESSED_IMAGE), self._subscribe)

    def _subscribe(self, topic: Topic[Any], _: str) -> None:
        self.trouble = f"nothing arrives on {self._topic}"
        self._node.inlet(replace(topic, depth=5), self._take).connect({})

    def _take(self, message: Any) -> None:
        # Some drivers leave the stamp blank, or never update it.
        before_s, self._stamp_s = self._stamp_s, stamp_s(message)
        time_s = self._node.now_s() if self._stamp_s in (0, before_s) else self._stamp_s
        messages.keep_stamp(time_s, message.header.stamp)
        self.frame_id = message.header.frame_id.lstrip("/")
        try:
            self.put((time_s, image_pixels(message)))
        except DamagedFrame as error:
            self.trouble = f"a picture on {self._topic} cannot be read: {error}"


class SwitchedFeed(Feed):
    """While it is off, the camera counts as offline, so that the time is not taken as watched."""

    def __init__(self, source: Feed, is_on: Callable[[], bool]) -> None:
        super().__init__()
        self.source, self._is_on, self.trouble = source, is_on, source.trouble
        self.on_picture: Callable[[Picture], None] = lambda _: None

    def pictures(self, stop: threading.Event) -> Iterator[Picture | None]:
        offline_at = 0.0
        for picture in self.source.pictures(stop):
            on = self._is_on()
            self.dropped = self.source.dropped
            self.trouble = self.source.trouble if on else "its node is paused"
            if on and picture:
                self.on_picture(picture)
                yield picture
            elif on or time.monotonic() - offline_at >= 1:
                offline_at = time.monotonic()
                yield None
