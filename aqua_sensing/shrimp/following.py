"""From each frame's boxes to counted and measured animals."""

from __future__ import annotations

from collections import deque
from dataclasses import dataclass

import numpy as np

from aqua_sensing.cameras.stills import Stills
from aqua_sensing.cameras.types import CameraFrame
from aqua_sensing.core.arrays import Flags, Floats, Pixels
from aqua_sensing.core.corners import box_corners
from aqua_sensing.core.detections import Boxes
from aqua_sensing.detection.appearance import Appearance
from aqua_sensing.settings import Settings
from aqua_sensing.shrimp.closeup import closeup
from aqua_sensing.shrimp.gut import GutJudge
from aqua_sensing.shrimp.register import (
    ARRIVAL_S,
    BRIDGED_GAP_S,
    LEAST_SCORE_UNMOVED,
    VisitRegister,
)
from aqua_sensing.shrimp.scale import ScaleCheck
from aqua_sensing.shrimp.types import Shrimp, ShrimpView
from aqua_sensing.shrimp.visit import Visit
from aqua_sensing.tracking.engine import Tracker
from aqua_sensing.tracking.methods import overlap

# A box around a cut-off animal ends near the edge too, so a whole one keeps this share of its
# length, and of its width, away from it.
EDGE_MARGIN = (0.03, 0.25)
MOST_OVERLAP = 0.02
MOST_WAITING_FRAMES = 30


@dataclass(frozen=True, eq=False)
class _Waiting:
    frame: CameraFrame
    boxes: Boxes
    whole: Flags
    visits: list[Visit]


class ShrimpFollower:
    """Frames wait a moment, so that an animal shows from the first frame that it is in."""

    def __init__(
        self, settings: Settings, mm_per_px: float | None, *, may_be_stills: bool = False
    ) -> None:
        self._settings, self._scale = settings.shrimp, ScaleCheck(mm_per_px)
        own = {"method": settings.shrimp.tracker, "max_gap_s": BRIDGED_GAP_S}
        self._tracking = settings.tracking.model_copy(update=own)
        self._appearance, self._tracker = Appearance(self._tracking), Tracker(self._tracking)
        self._register, self._judge = VisitRegister(self._tracking), GutJudge(settings.shrimp)
        self._waiting: deque[_Waiting] = deque()
        self._left: list[Visit] = []
        self._stills, self._may_be_stills = Stills(), may_be_stills

    def step(self, frame: CameraFrame, boxes: Boxes) -> list[ShrimpView]:
        info, picture = frame.info, frame.picture
        if self._appearance.wanted:
            boxes = self._appearance.describe(picture, boxes)
        whole = _is_whole(boxes.xylwa, picture)
        sure = boxes.xylwa[whole & (boxes.scores >= LEAST_SCORE_UNMOVED)]
        unrelated = self._stills.is_new_scene(sure, picture if self._may_be_stills else None)
        views = self._end_visits() if unrelated else []
        visits = self._register.update(
            info, boxes, self._tracker.update(info.time_s, boxes).ids, whole
        )
        for row, visit in enumerate(visits):
            if visit.wants_closeup() and _is_alone(boxes.xylwa, row):
                visit.add_closeup(closeup(picture, visit.box, self._settings.gut_width))
                self._read_gut(visit)
        self._left += self._register.departed()
        self._waiting.append(_Waiting(frame, boxes, whole, visits))
        while len(self._waiting) > self._tracking.min_sightings and (
            info.time_s - self._waiting[0].frame.info.time_s > ARRIVAL_S
            or len(self._waiting) > MOST_WAITING_FRAMES
        ):
            views.append(self._release())
        return views

    def flush(self) -> list[ShrimpView]:
        self._stills = Stills()
        return self._end_visits()

    def _end_visits(self) -> list[ShrimpView]:
        self._left += self._register.close()
        self._tracker.reset()
        for visit in self._left:
            self._read_gut(visit)
        return [self._release() for _ in range(len(self._waiting))]

    def _read_gut(self, visit: Visit) -> None:
        if visit.track_id and visit.closeups:
            visit.gut = self._judge.judge(visit.track_id, visit.closeups)

    def _release(self) -> ShrimpView:
        due = self._waiting.popleft()
        info = due.frame.info
        left = [
            visit
            for visit in self._left
            if visit.last.sequence < info.sequence or not self._waiting
        ]
        self._left = [visit for visit in self._left if visit not in left]
        for visit in left:  # By now more is known of how guts look here.
            self._read_gut(visit)
        visits = [visit.continues or visit for visit in due.visits]
        rows = np.flatnonzero([visit.track_id for visit in visits])
        animals, departed = self._describe([visits[row] for row in rows]), self._describe(left)
        return ShrimpView(
            info,
            self._scale.scale_for([*animals, *departed]),
            self._register.counted,
            animals=animals,
            boxes=due.boxes[rows],
            whole=due.whole[rows],
            left=departed,
            picture=due.frame.picture,
        )

    def _describe(self, visits: list[Visit]) -> list[Shrimp]:
        return [visit.describe(self._settings.motionless_s) for visit in visits]


def _is_whole(xylwa: Floats, picture: Pixels) -> Flags:
    corners = box_corners(xylwa)
    room = np.minimum(corners, picture.shape[1::-1] - corners).min(axis=(1, 2))
    whole: Flags = room > (xylwa[:, 2:4] * EDGE_MARGIN).max(axis=1)
    return whole


def _is_alone(xylwa: Floats, row: int) -> bool:
    """Whether no other animal lies across the part that holds the gut."""
    others = np.delete(xylwa, row, axis=0)
    trunk = np.broadcast_to(xylwa[row] * (1, 1, 0.7, 1, 1), others.shape)
    return not (overlap(trunk, others) > MOST_OVERLAP).any()
