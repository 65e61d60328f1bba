"""The camera jobs' results as messages, and another driver's image topic as a camera."""

from __future__ import annotations

import math
import re
from pathlib import Path
from typing import Any

from sensor_msgs.msg import CompressedImage, Image
from std_msgs.msg import Header

from aqua_sensing import msg
from aqua_sensing.cameras.stage import FishView
from aqua_sensing.cameras.types import CameraInfo, Health
from aqua_sensing.core.errors import AquaError
from aqua_sensing.devices.camera import Feed
from aqua_sensing.formats.bag.foreign_messages import image_pixels, stamp_s
from aqua_sensing.formats.bag.message_types import COMPRESSED_IMAGE, IMAGE
from aqua_sensing.formats.polar import DamagedFrame
from aqua_sensing.nodes.runtime.base import AquaNode
from aqua_sensing.nodes.runtime.messages import boxes, floats, packed
from aqua_sensing.nodes.runtime.topics import Topic
from aqua_sensing.shrimp.types import Shrimp, ShrimpView

# The tracker gives up seconds of frames at once when a segment ends.
_BURST = 1000
FISH: Topic[Any] = Topic("cameras/fish", msg.CameraFish, depth=_BURST)
SHRIMP: Topic[Any] = Topic("cameras/shrimp", msg.ShrimpView, depth=_BURST)
_TYPES = {IMAGE: Image, COMPRESSED_IMAGE: CompressedImage}


def fish_message(view: FishView, head: Header) -> msg.CameraFish:
    fish = view.fish
    return msg.CameraFish(
        header=head,
        state=_state(view.info),
        count=len(fish) if view.info.health == Health.OK else msg.CameraFish.UNKNOWN,
        boxes=boxes(fish.boxes),
        ids=packed("q", fish.ids),
        velocity_x=packed("f", fish.velocities[:, 0]),
        velocity_y=packed("f", fish.velocities[:, 1]),
        observed=fish.observed.tolist(),
    )


def shrimp_message(view: ShrimpView, head: Header) -> msg.ShrimpView:
    scale = float(view.mm_per_px or math.nan)
    return msg.ShrimpView(
        header=head,
        state=_state(view.info),
        count=len(view.animals) if view.info.health == Health.OK else msg.ShrimpView.UNKNOWN,
        counted=int(view.counted),
        mm_per_px=scale,
        animals=[_shrimp(animal, scale) for animal in view.animals],
        boxes=boxes(view.boxes),
        whole=view.whole.tolist(),
        left=[_shrimp(animal, scale) for animal in view.left],
    )


def _state(info: CameraInfo) -> msg.CameraState:
    return msg.CameraState(
        camera=info.camera,
        time_s=float(info.time_s),
        dated=info.dated,
        sequence=info.sequence,
        segment=info.segment,
        health=int(info.health),
    )


def _shrimp(animal: Shrimp, mm_per_px: float) -> msg.Shrimp:
    return msg.Shrimp(
        track_id=int(animal.track_id),
        first_s=float(animal.first.time_s),
        last_s=float(animal.last.time_s),
        length_mm=float(animal.length_px * mm_per_px),
        width_mm=float(animal.width_px * mm_per_px),
        motionless=bool(animal.motionless),
        gut=int(animal.gut.state),
        gut_doubt=animal.gut.doubt,
        fullness=float(animal.gut.fullness),
        **floats(animal, "length_px", "width_px", "speed_px_s", "still_s"),
    )


def is_topic(source: str) -> bool:
    return bool(re.fullmatch(r"(/[A-Za-z_]\w*)+", source, re.ASCII)) and not Path(source).exists()


class TopicFeed(Feed):
    """Subscribes once the topic has a publisher, which tells its type."""

    def __init__(self, node: AquaNode, topic: str) -> None:
        super().__init__()
        self._node, self._topic, self._stamp_s = node, topic, 0.0
        self.trouble = (
            f"there is no file {topic}, and no node publishes it. If it is on another computer, "
            "add discovery:=SUBNET"
        )
        self._search = node.every(0.2, self._subscribe_when_published)

    def _subscribe_when_published(self) -> None:
        if not (publishers := self._node.get_publishers_info_by_topic(self._topic)):
            return
        self._search.cancel()
        kind = publishers[0].topic_type
        if kind not in _TYPES:
            raise AquaError(f"{self._topic} carries {kind}, not {' or '.join(_TYPES)}")
        self.trouble = f"nothing arrives on {self._topic}"
        self._node.inlet(Topic(self._topic, _TYPES[kind], depth=5), self._take).connect({})

    def _take(self, message: Any) -> None:
        # Some drivers leave the stamp blank, or never update it.
        before_s, self._stamp_s = self._stamp_s, stamp_s(message)
        time_s = self._node.now_s() if self._stamp_s in (0, before_s) else self._stamp_s
        try:
            self.put((time_s, image_pixels(message)))
        except DamagedFrame as error:
            self.trouble = f"a picture on {self._topic} cannot be read: {error}"
