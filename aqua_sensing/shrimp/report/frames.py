"""One camera's shrimp as rows of the tables, and drawn on its frames."""

from __future__ import annotations

import math
from typing import Any

import cv2
import numpy as np

from aqua_sensing.cameras.report.files import CameraFiles
from aqua_sensing.cameras.report.health import local_time
from aqua_sensing.cameras.types import CameraInfo, Health
from aqua_sensing.core.arrays import Pixels
from aqua_sensing.core.corners import box_corners
from aqua_sensing.formats.mot import mot_lines
from aqua_sensing.imaging.illumination import shrink
from aqua_sensing.report import drawing
from aqua_sensing.report.box_tracks import MOT_NAME
from aqua_sensing.shrimp.types import Gut, Shrimp, ShrimpView

SHRIMP_HEADER = (
    *("track_id", "first_frame", "last_frame", "start_s", "start", "duration_s", "whole"),
    *("length_mm", "width_mm", "speed_mm_s", "length_px", "width_px", "speed_px_s"),
    *("still_s", "motionless", "gut", "unknown_because", "fullness"),
    *("fullness_otsu", "fullness_ratio", "brightness_ratio"),
)
TRACKS_HEADER = (
    *("frame", "time_s", "track_id", "u_px", "v_px", "length_px", "width_px", "angle_deg"),
    *("score", "whole"),
)
COUNTS_HEADER = ("frame", "time_s", "in_view", "whole", "motionless", "counted")
_COLOURS = {Gut.FULL: drawing.GREEN, Gut.EMPTY: drawing.AMBER, Gut.UNKNOWN: drawing.SKY}
WIDEST_PX = 1280


class ShrimpFrames:
    def __init__(self, files: CameraFiles, *, every_s: float, video: bool, mot: bool) -> None:
        """Frames get rows at most `every_s` apart."""
        self.present: dict[int, Shrimp] = {}
        """Counted animals that have not left."""
        self.fullest: ShrimpView | None = None
        self.frames = self.sightings = 0
        """In usable frames."""
        self.step_s = 0.0
        """The time between the last two frames."""
        self._animals = files.table("shrimp.csv", SHRIMP_HEADER)
        self._tracks = files.table("tracks.csv", TRACKS_HEADER)
        self._counts = files.table("counts.csv", COUNTS_HEADER)
        self._mot = files.open_text(MOT_NAME) if mot else None
        self._video = files.video() if video else None
        self._every_s, self._written_s = every_s, -math.inf
        self._first: CameraInfo | None = None
        self._latest: CameraInfo | None = None

    def add(self, view: ShrimpView) -> None:
        info = view.info
        self._first = self._first or info
        time_s, usable = info.since(self._first), info.health is Health.OK
        self.step_s, self._latest = info.since(self._latest or info), info
        self.present |= {animal.track_id: animal for animal in view.animals}
        for animal in view.left:
            self.present.pop(animal.track_id, None)
            self._animals.add_row(*_row(animal, self._first, view.mm_per_px or math.nan))
        self.frames, self.sightings = self.frames + usable, self.sightings + len(view.animals)
        if usable and (not self.fullest or _display_rank(view) > _display_rank(self.fullest)):
            self.fullest = view
        ids = np.array([animal.track_id for animal in view.animals], int)
        if abs(time_s - self._written_s) >= self._every_s:
            self._written_s = time_s
            still = sum(animal.motionless for animal in view.animals)
            counts = (len(ids), view.whole.sum(), still) if usable else (None,) * 3
            self._counts.add_row(info.sequence, time_s, *counts, view.counted)
            *place, angle = view.boxes.xylwa.T
            columns = (*place, np.degrees(angle), view.boxes.scores, view.whole.astype(int))
            self._tracks.add_columns(info.sequence, time_s, ids, *columns)
        if self._mot:
            self._mot.write(mot_lines(info.sequence, ids, view.boxes))
        if self._video:
            self._video.add(annotated(view), time_s)


def _display_rank(view: ShrimpView) -> tuple[int, int]:
    """The frame to show has the most animals, and of those the most guts read."""
    return len(view.animals), sum(animal.gut.state is not Gut.UNKNOWN for animal in view.animals)


def _row(animal: Shrimp, origin: CameraInfo, mm_per_px: float) -> tuple[Any, ...]:
    first, last, gut = animal.first, animal.last, animal.gut
    pixels = animal.length_px, animal.width_px, animal.speed_px_s
    return (
        *(animal.track_id, first.sequence, last.sequence, first.since(origin), local_time(first)),
        *(last.time_s - first.time_s, math.isfinite(animal.length_px)),
        *(round(value * scale, 2) for scale in (mm_per_px, 1) for value in pixels),
        *(animal.still_s, animal.motionless, gut.state.name.lower(), gut.doubt, gut.fullness),
        *(gut.by_otsu, gut.by_ratio, gut.brightness_ratio),
    )


def annotated(view: ShrimpView, widest_px: int = WIDEST_PX) -> Pixels:
    """Boxes are green for a full gut, amber for an empty one and blue where it is unknown."""
    assert view.picture is not None
    height, width = view.picture.shape[:2]
    zoom = min(widest_px / width, 1)
    small = shrink(view.picture, (max(round(height * zoom), 1), round(width * zoom)))
    bgr = cv2.cvtColor(small, cv2.COLOR_GRAY2BGR) if small.ndim == 2 else small
    unit, scale = ("mm", view.mm_per_px) if view.mm_per_px else ("px", 1.0)
    for animal, outline in zip(view.animals, zoom * box_corners(view.boxes.xylwa), strict=True):
        colour, label = _COLOURS[animal.gut.state], f"#{animal.track_id}"
        if math.isfinite(animal.length_px):
            label += f", {animal.length_px * scale:.0f} {unit}"
        if animal.gut.state is not Gut.UNKNOWN:
            label += f", gut {animal.gut.fullness:.0%}"
        drawing.draw_lines(bgr, outline[None] - 0.5, colour, closed=True)
        top = outline[outline[:, 1].argmin()] - (0, 5)
        drawing.draw_text(
            bgr, label + ", motionless" * animal.motionless, top.tolist(), colour, 0.45
        )
    health, counts = view.info.health, f"{len(view.animals)} in view, {view.counted} counted"
    drawing.draw_text(bgr, f"Camera {health.name.lower()}" if health else counts, (6, 18))
    return bgr
