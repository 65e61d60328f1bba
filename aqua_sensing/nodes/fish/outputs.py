"""Fish in ROS's standard types, in the ping's own frame or in one of the vehicle's."""

from __future__ import annotations

from collections import OrderedDict
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation
from sensor_msgs.msg import PointCloud2, PointField
from visualization_msgs.msg import MarkerArray

from aqua_sensing import msg
from aqua_sensing.core.arrays import Floats
from aqua_sensing.core.tracks import Tracks, Verdict
from aqua_sensing.nodes.fish import school_messages
from aqua_sensing.nodes.runtime import messages, topics
from aqua_sensing.nodes.runtime.base import AquaNode
from aqua_sensing.nodes.runtime.linked_node import OK, WARN
from aqua_sensing.nodes.runtime.links import Outlet
from aqua_sensing.nodes.runtime.process import Process
from aqua_sensing.nodes.runtime.topics import Topic
from aqua_sensing.nodes.runtime.vision import vision_types

FISH: Topic[Any] = Topic("fish", PointCloud2, depth=100)
FISH_COUNT: Topic[Any] = Topic("fish_count", msg.FishCount, depth=100)
FISH_MARKERS: Topic[Any] = Topic("fish_markers", MarkerArray)
POINT = np.dtype(
    [(name, "<f4") for name in ("x", "y", "z", "length_m", "speed_m_s", "score")]
    + [("track_id", "<u4")]
)
_FIELD_TYPES = {"f": PointField.FLOAT32, "u": PointField.UINT32}
_CLUTTER = (Verdict.STATIC, Verdict.BUBBLES, Verdict.WRONG_SIZE, Verdict.OUTSIDE_WATER)
_REMEMBERED_IDS = 10_000
_SWIMMING_M_S = 0.05


@dataclass(frozen=True)
class _PlacedFish:
    """Tracks in the frame that the header names. They lie in the middle plane of the fan."""

    header: Any
    tracks: Tracks
    fan: Floats

    def positions(self) -> Floats:
        return self.tracks.boxes.xylwa[:, :2] @ self.fan[:3, :2].T + self.fan[:3, 3]

    def velocities(self) -> Floats:
        return self.tracks.velocities @ self.fan[:3, :2].T

    def poses(self) -> Floats:
        """x runs along the body, and points the way that a swimming fish goes."""
        if not len(self.tracks):
            return np.empty((0, 7))
        angles, (forward, left) = self.tracks.boxes.xylwa[:, 4], self.tracks.velocities.T
        backwards = forward * np.cos(angles) + left * np.sin(angles) < -_SWIMMING_M_S
        headings = Rotation.from_rotvec(np.outer(angles + np.pi * backwards, (0, 0, 1)))
        turns = (Rotation.from_matrix(self.fan[:3, :3]) * headings).as_quat()
        return np.column_stack([self.positions(), turns])

    def sizes(self) -> Floats:
        """A sonar does not see a fish's height, so its width stands for that too."""
        return self.tracks.boxes.xylwa[:, [2, 3, 3]]


class _PlacingNode(AquaNode):
    def __init__(self, name: str, process: Process) -> None:
        super().__init__(name, process)
        self._target = self.declare_options("target_frame").target_frame.lstrip("/")
        self._in_ping_frame = np.eye(4)
        self._motion, self._navigation = None, None
        if self._target and self.run.arguments.input:
            self._motion = self.run.recorded_motion
        elif self._target:
            from aqua_sensing.nodes.fish.vehicle import live_motion

            self._motion, self._navigation = live_motion(self)
        self.inlet(topics.FAN_AXES, self._set_axes)

    def place(self, tracks: Tracks) -> _PlacedFish | None:
        """None while the tree does not lead to the target frame."""
        time_s, target = tracks.info.time_s, self._target
        if target in ("", self.frame_id):
            return _PlacedFish(messages.header(time_s, self.frame_id), tracks, self._in_ping_frame)
        if self._navigation:
            self._navigation.catch_up()
        fan = self._motion.fan_in(target, time_s) if self._motion else None
        if fan is None:
            trouble = f"no transform from {self.frame_id} to {target}, so no fish are published"
            self.report_health(WARN, trouble)
            self.get_logger().warning(trouble, throttle_duration_sec=5, skip_first=True)
            return None
        self.report_health(OK, f"publishing in {target}")
        return _PlacedFish(messages.header(time_s, target), tracks, fan)

    def _set_axes(self, axes: Floats) -> None:
        self._in_ping_frame[:3, :3] = axes


class FishDetectionsNode(_PlacingNode):
    """Answers each ping at once, leaving out the tracks that have proved to be clutter so far."""

    def __init__(self, process: Process) -> None:
        super().__init__("fish_detections", process)
        self._clutter: OrderedDict[int, bool] = OrderedDict()
        self._markers = self.outlet(FISH_MARKERS)
        self._detections: Outlet[Any] | None = None
        if vision := vision_types(self):
            self._detections = self.outlet(
                Topic("fish_detections", vision.Detection3DArray, depth=100)
            )
        self.inlet(topics.PROVISIONAL_TRACKS, self._publish)
        self.inlet(topics.TRACKS, self._learn_verdicts)

    def _learn_verdicts(self, tracks: Tracks) -> None:
        verdicts = np.isin(tracks.verdicts, _CLUTTER).tolist()
        for number, is_clutter in zip(tracks.ids.tolist(), verdicts, strict=True):
            self._clutter[number] = is_clutter
            self._clutter.move_to_end(number)
        while len(self._clutter) > _REMEMBERED_IDS:
            self._clutter.popitem(last=False)

    def _publish(self, tracks: Tracks) -> None:
        kept = np.array([not self._clutter.get(number) for number in tracks.ids.tolist()], bool)
        fish, heard = self.place(tracks[kept]), self._detections and self._detections.wanted
        if not (fish and (heard or self._markers.wanted)):
            return
        head, ids, shapes = fish.header, fish.tracks.ids, (fish.poses(), fish.sizes())
        if self._detections and heard:
            scores = fish.tracks.boxes.scores
            self._detections.send(school_messages.detections(head, ids, scores, *shapes))
            self._detections.note_age(tracks.info.time_s)
        if self._markers.wanted:
            self._markers.send(school_messages.markers(head, ids, *shapes, fish.velocities()))


class FishCloudNode(_PlacingNode):
    """The confirmed fish, after the clutter filter's lag: a point for each, and their number."""

    def __init__(self, process: Process) -> None:
        super().__init__("fish_cloud", process)
        self._clouds, self._counts = self.outlet(FISH), self.outlet(FISH_COUNT)
        self.inlet(topics.TRACKS, self._publish)

    def _publish(self, tracks: Tracks) -> None:
        present = tracks.fish()
        if self._counts.wanted:
            count = msg.FishCount(
                header=messages.header(tracks.info.time_s, self.frame_id),
                in_view=len(present),
                at_least=bool(tracks.at_least),
                estimate=float(len(present) + tracks.crowding.hidden_fish),
                unresolved_m2=float(tracks.crowding.unresolved_m2),
            )
            self._counts.send(count)
        if self._clouds.wanted and (fish := self.place(present)):
            self._clouds.send(_cloud(fish))


def _cloud(fish: _PlacedFish) -> Any:
    tracks = fish.tracks
    points = np.zeros(len(tracks), POINT)
    points["x"], points["y"], points["z"] = fish.positions().T
    points["length_m"], points["score"] = tracks.boxes.xylwa[:, 2], tracks.boxes.scores
    points["speed_m_s"], points["track_id"] = np.hypot(*tracks.velocities.T), tracks.ids
    fields = [
        PointField(name=name, offset=offset, datatype=_FIELD_TYPES[kind.kind], count=1)
        for name, (kind, offset, *_) in (POINT.fields or {}).items()
    ]
    return PointCloud2(
        header=fish.header,
        height=1,
        width=len(points),
        fields=fields,
        point_step=POINT.itemsize,
        row_step=points.nbytes,
        data=messages.packed("B", points.view(np.uint8)),
        is_dense=True,
    )
