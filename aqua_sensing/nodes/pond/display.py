"""Standard types for RViz and Foxglove: the annotated fan, the fish, and the sonar's transform."""

from __future__ import annotations

import math
import time
from collections import deque
from typing import TYPE_CHECKING, Any

import numpy as np
from geometry_msgs.msg import TransformStamped
from sensor_msgs.msg import PointCloud2, PointField

from aqua_sensing.core.frames import FanImage
from aqua_sensing.core.tracks import Tracks
from aqua_sensing.nodes.runtime import messages, topics
from aqua_sensing.nodes.runtime.base import AquaNode
from aqua_sensing.nodes.runtime.topics import Topic

if TYPE_CHECKING:
    from aqua_sensing.nodes.process import Process

POINT = np.dtype(
    [(name, "<f4") for name in ("x", "y", "z", "length_m", "speed_m_s", "score")]
    + [("track_id", "<u4")]
)
_FIELD_TYPES = {"f": PointField.FLOAT32, "u": PointField.UINT32}


class DisplayNode(AquaNode):
    """Draws provisional tracks, which are there at once, on their fan image."""

    def __init__(self, process: Process) -> None:
        super().__init__("display", process)
        rate_hz = self.option("annotated_hz", 5.0, "The most annotated pictures a second.")
        self._period_s = 1 / max(rate_hz, 0.01)
        self._counting = self.settings("counting").counting
        self._images: deque[FanImage] = deque(maxlen=10)
        self._tracks: Tracks | None = None
        self._drawn_at = 0.0
        self._pictures = self.outlet(topics.ANNOTATED)
        self.inlet(topics.FAN_IMAGES, self._add_image)
        self.inlet(topics.PROVISIONAL_TRACKS, self._add_tracks)
        mount = self.option(
            "mount_frame_id",
            "sonar_mount",
            "The level tf frame that the fan tilts from. 'none' publishes no transform.",
        )
        if mount != "none":
            self._publish_mounting(mount)

    def _publish_mounting(self, mount: str) -> None:
        try:
            from tf2_msgs.msg import TFMessage
        except ImportError:  # As with colcon over the ROS wheels, which lack it.
            self.get_logger().warning("tf2_msgs is not installed, so no transform is published")
            return
        transform = TransformStamped(
            header=messages.header(self.now_s(), self.scoped(mount)), child_frame_id=self.frame_id
        )
        # A turn about +y lowers x. An inverted head needs no roll: its pings are mirrored.
        half_tilt = math.radians(self.run.site.sonar.tilt_deg) / 2
        rotation = transform.transform.rotation
        rotation.y, rotation.w = math.sin(half_tilt), math.cos(half_tilt)
        static: Topic[Any] = Topic("/tf_static", TFMessage, depth=1, latched=True)
        self.outlet(static).send(TFMessage(transforms=[transform]))

    def _add_image(self, image: FanImage) -> None:
        self._images.append(image)
        self._draw()

    def _add_tracks(self, tracks: Tracks) -> None:
        self._tracks = tracks
        self._draw()

    def _draw(self) -> None:
        tracks, now = self._tracks, time.monotonic()
        if tracks is None or now - self._drawn_at < self._period_s or not self._pictures.wanted:
            return
        from aqua_sensing.counting.report.annotate import annotate

        for image in self._images:
            if image.info.sequence == tracks.info.sequence:
                depth_m = tracks.info.placement.depth_m
                label = "" if depth_m is None else f"{depth_m:.1f} m deep"
                bgr = annotate(
                    image.image, image.grid, tracks, counting=self._counting, label=label
                )
                header = messages.header(tracks.info.time_s, self.frame_id)
                self._pictures.send(messages.image(bgr, header))
                self._tracks, self._drawn_at = None, now
                return


class FishCloudNode(AquaNode):
    """A point for each confirmed fish."""

    def __init__(self, process: Process) -> None:
        super().__init__("fish_cloud", process)
        self._clouds = self.outlet(topics.FISH)
        self.inlet(topics.TRACKS, self._add_tracks)

    def _add_tracks(self, tracks: Tracks) -> None:
        if not self._clouds.wanted:
            return
        fish = tracks.fish()
        points = np.zeros(len(fish), POINT)
        points["x"], points["y"], points["length_m"] = fish.boxes.xylwa[:, :3].T
        points["speed_m_s"] = np.hypot(*fish.velocities.T)
        points["score"], points["track_id"] = fish.boxes.scores, fish.ids
        fields = [
            PointField(name=name, offset=offset, datatype=_FIELD_TYPES[kind.kind], count=1)
            for name, (kind, offset, *_) in (POINT.fields or {}).items()
        ]
        self._clouds.send(
            PointCloud2(
                header=messages.header(tracks.info.time_s, self.frame_id),
                height=1,
                width=len(points),
                fields=fields,
                point_step=POINT.itemsize,
                row_step=points.nbytes,
                data=messages.packed("B", points.view(np.uint8)),
                is_dense=True,
            )
        )
