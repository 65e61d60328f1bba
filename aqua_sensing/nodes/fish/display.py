"""The annotated fan, and the transform of a sonar that has no tf tree of its own."""

from __future__ import annotations

import math
from typing import Any

from geometry_msgs.msg import TransformStamped

from aqua_sensing.core.arrays import Pixels
from aqua_sensing.core.frames import FanImage
from aqua_sensing.core.tracks import Tracks
from aqua_sensing.nodes.runtime import messages, topics
from aqua_sensing.nodes.runtime.base import AquaNode
from aqua_sensing.nodes.runtime.display import Display, FramePairs
from aqua_sensing.nodes.runtime.linked_node import OWN_FRAME
from aqua_sensing.nodes.runtime.process import Process
from aqua_sensing.nodes.runtime.topics import Topic


class FishDisplayNode(AquaNode):
    """Draws provisional tracks, which are there at once."""

    def __init__(self, process: Process) -> None:
        super().__init__("display", process)
        self.declare_options("mount_frame_id")
        self._counting = self.settings("counting").counting
        self._display, self._started = Display(self), False
        pairs = FramePairs(self._show, lossless=self.lossless)
        self.inlet(topics.FAN_IMAGES, pairs.add_pixels)
        self.inlet(topics.PROVISIONAL_TRACKS, pairs.add_results)

    def _show(self, image: FanImage, tracks: Tracks) -> None:
        def draw() -> Pixels:
            from aqua_sensing.counting.report.annotate import annotate

            depth_m = tracks.info.placement.depth_m
            label = "" if depth_m is None else f"{depth_m:.1f} m deep"
            return annotate(image.image, image.grid, tracks, counting=self._counting, label=label)

        if not self._started:
            self._started = True
            self._publish_mounting()
        self._display.show(tracks.info.time_s, self.frame_id, draw)

    def _publish_mounting(self) -> None:
        """By default only for our own frame, since a driver's frame already has a parent."""
        ours = self.frame_id == self.scoped(OWN_FRAME) and not self.frame_id_is_fixed
        mount = self.options.mount_frame_id or (self.scoped("sonar_mount") if ours else "none")
        if mount == "none":
            return
        try:
            from tf2_msgs.msg import TFMessage
        except ImportError:  # As with colcon over the ROS wheels, which lack it.
            self.get_logger().warning("tf2_msgs is not installed, so no transform is published")
            return
        head = messages.header(self.now_s(), mount.lstrip("/"))
        transform = TransformStamped(header=head, child_frame_id=self.frame_id)
        # A turn about +y lowers x. An inverted head needs no roll: its pings are mirrored.
        half_tilt = math.radians(self.run.site.sonar.tilt_deg) / 2
        rotation = transform.transform.rotation
        rotation.y, rotation.w = math.sin(half_tilt), math.cos(half_tilt)
        static: Topic[Any] = Topic("/tf_static", TFMessage, depth=1, latched=True)
        self.outlet(static).send(TFMessage(transforms=[transform]))
