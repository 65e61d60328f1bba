"""What every sonar job writes as the frames go by."""

from __future__ import annotations

from collections import deque
from typing import Any

import numpy as np

from aqua_sensing.core.frames import FanImage
from aqua_sensing.core.geometry import PictureMap
from aqua_sensing.core.tracks import Tracks, Verdict
from aqua_sensing.counting.clutter.settings import ClutterSettings
from aqua_sensing.counting.report import masses
from aqua_sensing.counting.report.detections import DetectionsCsv
from aqua_sensing.counting.report.lengths import LengthDistribution
from aqua_sensing.counting.report.scenes import (
    MOST_WAITING,
    Counted,
    CountedPicture,
    Gallery,
    SceneMatcher,
)
from aqua_sensing.formats.mot import boxes_in_picture, mot_lines
from aqua_sensing.report.folder import ResultsFolder
from aqua_sensing.report.frame_counts import FrameCounts
from aqua_sensing.report.page import Page
from aqua_sensing.report.style import utc_time
from aqua_sensing.report.track_tables import TrackTables
from aqua_sensing.report.video import VIDEO, VideoWriter
from aqua_sensing.settings.counting import CountingSettings

GALLERY_STRIDE = 8
MOT = "tracks.mot.txt"


class SonarOutputs:
    """Tables, video and the material for a report. Memory does not grow with the run.

    Tracks come in order, and so do images, but either stream may lead.
    """

    def __init__(
        self,
        folder: ResultsFolder,
        counting: CountingSettings,
        *,
        video: bool = False,
        mot: bool = False,
        detections: bool = False,
        min_sightings: int = ClutterSettings().min_sightings,
    ) -> None:
        self._counting = counting
        self._tracks = TrackTables(folder, "m", min_sightings=min_sightings)
        self._detections = DetectionsCsv(folder) if detections else None
        self._mot = _MotExport(folder) if mot else None
        self._video = VideoWriter(folder.path(VIDEO)) if video else None
        if self._video:
            folder.open_files.callback(self._video.close)
        self._matcher = SceneMatcher(1 if video else GALLERY_STRIDE)
        self._verdicts = np.zeros(len(Verdict), int)
        self._masses = masses.MassTally()
        self._last_sequence = self._segment = -1
        self._speed_sum, self._speeds = 0.0, 0
        self.lengths = LengthDistribution()
        self.counts = FrameCounts(folder, counting, extra_columns=masses.COLUMNS)
        self.gallery = Gallery()
        self.start_time_s: float | None = None

    @property
    def frames(self) -> int:
        return self.counts.timeline.frames

    def add_image(self, image: FanImage) -> None:
        if self._mot:
            self._mot.add_image(image)
        self._show(self._matcher.add_image(image))

    def add_tracks(self, tracks: Tracks, file: str = "") -> None:
        info = tracks.info
        if self.start_time_s is None:
            self.start_time_s = info.time_s
        time_s = info.time_s - self.start_time_s
        self._last_sequence = info.sequence
        self._verdicts += np.bincount(tracks.verdicts[tracks.observed], minlength=len(Verdict))
        fish, followed = tracks.fish(), tracks.followed()
        self.lengths.add(fish.boxes.xylwa[fish.observed, 2])
        self._add_followed(followed, time_s)
        count = self.counts.add(
            info.sequence,
            time_s,
            fish,
            followed=followed,
            extra=self._masses.add(tracks, len(fish)),
            utc=utc_time(info.time_s),
            file=file,
        )
        if self._detections:
            self._detections.add(tracks, time_s)
        self._show(self._matcher.add_counted(Counted(tracks, count, time_s)))

    def _add_followed(self, fish: Tracks, time_s: float) -> None:
        if fish.info.segment != self._segment:
            self._segment = fish.info.segment
            self._tracks.end_tracks()
        pixels = {}
        if picture := fish.info.geometry.picture:
            u, v = np.round(picture.to_pixels(*fish.boxes.xylwa.T[:2]), 1)
            pixels = {"u_px": u, "v_px": v}
        self._tracks.add(fish.info.sequence, time_s, fish, **pixels)
        self._speed_sum += float(np.hypot(*fish.velocities[fish.observed].T).sum())
        self._speeds += int(fish.observed.sum())
        if self._mot:
            self._mot.add_fish(fish)

    def finish(self) -> dict[str, Any]:
        """Complete the tables, and return this run's entries for `summary.json`."""
        self._tracks.finish()
        self.counts.finish()
        counts = self.counts.summary()
        counts["in_view"]["at_least"] = self._masses.at_least
        return {
            "frames_missed": max(self._last_sequence + 1 - self.frames, 0),
            "start_time_s": self.start_time_s,
            "duration_s": round(self.counts.timeline.clock.elapsed_s, 3),
            **counts,
            "unresolved": self._masses.summary(),
            "length_m": self.lengths.summary(),
            "speed_m_s": {
                "mean": round(self._speed_sum / self._speeds, 4) if self._speeds else None
            },
            "tracks": self._tracks.tracks,
            "detections": {
                verdict.name.lower(): self._verdicts[verdict]
                for verdict in Verdict
                if verdict is not Verdict.PROVISIONAL
            },
        }

    def show_frames(self, page: Page) -> None:
        self.gallery.show(page, self._counting)

    def _show(self, scene: CountedPicture | None) -> None:
        if scene:
            self.gallery.add(scene)
            if self._video:
                self._video.add(scene.draw(self._counting), scene.counted.time_s)


class _MotExport:
    """Boxes in the original picture, or else in the top-down picture of their segment."""

    def __init__(self, folder: ResultsFolder) -> None:
        self._file = folder.open_files.enter_context(folder.path(MOT).open("w", encoding="ascii"))
        self._grids: dict[int, PictureMap] = {}
        self._waiting: deque[Tracks] = deque(maxlen=MOST_WAITING)

    def add_image(self, image: FanImage) -> None:
        self._grids.setdefault(image.info.segment, image.grid)
        self._write()

    def add_fish(self, fish: Tracks) -> None:
        if len(fish):
            self._waiting.append(fish)
            self._write()

    def _write(self) -> None:
        while self._waiting:
            info = self._waiting[0].info
            if not (picture := info.geometry.picture or self._grids.get(info.segment)):
                return
            fish = self._waiting.popleft()
            self._file.write(
                mot_lines(info.sequence, fish.ids, boxes_in_picture(fish.boxes, picture))
            )
