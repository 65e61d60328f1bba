"""The camera jobs' results as messages."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

from std_msgs.msg import Header

from aqua_sensing import msg
from aqua_sensing.cameras.stage import FishView
from aqua_sensing.cameras.types import CameraInfo, Health
from aqua_sensing.core.detections import Boxes
from aqua_sensing.nodes.runtime.messages import boxes, floats, packed
from aqua_sensing.nodes.runtime.topics import Topic
from aqua_sensing.shrimp.types import Shrimp, ShrimpView

# The tracker gives up seconds of frames at once when a segment ends.
BURST = 1000
FISH: Topic[Any] = Topic("cameras/fish", msg.CameraFish, depth=BURST)
SHRIMP: Topic[Any] = Topic("cameras/shrimp", msg.ShrimpView, depth=BURST)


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


class Animals(NamedTuple):
    kind: str
    ids: list[int]
    boxes: Boxes


def fish_of(view: FishView) -> Animals:
    return Animals("fish", view.fish.ids.tolist(), view.fish.boxes)


def shrimp_of(view: ShrimpView) -> Animals:
    return Animals("shrimp", [animal.track_id for animal in view.animals], view.boxes)


def detection_array(vision: Any, animals: Animals, head: Header) -> Any:
    """A vision_msgs/Detection2DArray, in pixels."""
    detections = []
    rows = animals.ids, animals.boxes.xylwa.tolist(), animals.boxes.scores.tolist()
    for number, (x, y, length, width, angle), score in zip(*rows, strict=True):
        centre = vision.Pose2D(position=vision.Point2D(x=x, y=y), theta=angle)
        hypothesis = vision.ObjectHypothesis(class_id=animals.kind, score=score)
        detections.append(
            vision.Detection2D(
                header=head,
                results=[vision.ObjectHypothesisWithPose(hypothesis=hypothesis)],
                bbox=vision.BoundingBox2D(center=centre, size_x=length, size_y=width),
                id=str(number),
            )
        )
    return vision.Detection2DArray(header=head, detections=detections)
