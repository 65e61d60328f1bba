"""What every sonar job writes as the frames go by."""

from __future__ import annotations

from collections import deque
from typing import Any

import numpy as np

from aqua_sensing.core.frames import FanImage
from aqua_sensing.core.geometry import PictureMap
from aqua_sensing.core.tracks import Tracks, Verdict
from aqua_sensing.counting.report.scenes import MOST_WAITING, Counted, Gallery, Scene, SceneMatcher
from aqua_sensing.counting.report.track_tables import DetectionsCsv, FishCsv, TracksCsv
from aqua_sensing.formats.mot import boxes_in_picture, mot_lines
from aqua_sensing.report.folder import ResultsFolder
from aqua_sensing.report.frame_counts import FrameCounts
from aqua_sensing.report.page import Page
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
    ) -> None:
        self._counting = counting
        self._tracks = TracksCsv(folder)
        self._detections = DetectionsCsv(folder) if detections else None
        self._mot = _MotExport(folder) if mot else None
        self._video = VideoWriter(folder.path(VIDEO)) if video else None
        if self._video:
            folder.open_files.callback(self._video.close)
        self._matcher = SceneMatcher(1 if video else GALLERY_STRIDE)
        self._verdicts = np.zeros(len(Verdict), int)
        self._last_sequence = -1
        self.fish = FishCsv(folder)
        self.counts = FrameCounts(folder, counting)
        self.gallery = Gallery()
        self.start_time_s: float | None = None

    @property
    def frames(self) -> int:
        return self.counts.timeline.frames

    def add_image(self, image: FanImage) -> None:
        if self._mot:
            self._mot.add_image(image)
        self._show(self._matcher.add_image(image))

    def add_tracks(self, tracks: Tracks) -> None:
        if self.start_time_s is None:
            self.start_time_s = tracks.info.time_s
        time_s = tracks.info.time_s - self.start_time_s
        self._last_sequence = tracks.info.sequence
        self._verdicts += np.bincount(tracks.verdicts[tracks.observed], minlength=len(Verdict))
        fish = tracks.fish()
        self._tracks.add(fish, time_s)
        self.fish.add(fish, time_s)
        count = self.counts.add(tracks.info.sequence, time_s, fish)
        if self._detections:
            self._detections.add(tracks, time_s)
        if self._mot:
            self._mot.add_fish(fish)
        self._show(self._matcher.add_counted(Counted(tracks, count, time_s)))

    def finish(self) -> dict[str, Any]:
        """Complete the tables, and return this run's entries for `summary.json`."""
        self._tracks.finish()
        self.fish.finish()
        return {
            "frames_missed": max(self._last_sequence + 1 - self.frames, 0),
            "start_time_s": self.start_time_s,
            "duration_s": round(self.counts.timeline.clock.elapsed_s, 3),
            **self.counts.summary(),
            "length_m": self.fish.lengths.summary(),
            "speed_m_s": {"mean": self.fish.mean_speed_m_s},
            "tracks": self.fish.tracks,
            "detections": {
                verdict.name.lower(): self._verdicts[verdict]
                for verdict in Verdict
                if verdict is not Verdict.PROVISIONAL
            },
        }

    def show_frames(self, page: Page) -> None:
        self.gallery.show(page, self._counting)

    def _show(self, scene: Scene | None) -> None:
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
        self._grids[image.info.segment] = image.grid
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
