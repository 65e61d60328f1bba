"""One camera's stream of frames, from its recordings or live: dated, numbered and checked."""

from __future__ import annotations

import logging
import threading
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace

import cv2
import numpy as np

from aqua_sensing.cameras import gopro
from aqua_sensing.cameras.health import HealthCheck
from aqua_sensing.cameras.types import CameraFrame, CameraInfo, Health
from aqua_sensing.core.arrays import Pixels
from aqua_sensing.core.stage import PerSegment
from aqua_sensing.devices.camera import SILENCE_S, Feed
from aqua_sensing.formats.pictures.reader import PictureRecording
from aqua_sensing.report.style import utc_time
from aqua_sensing.settings.cameras import Camera

log = logging.getLogger(__name__)
# File names give the time to a second.
SEAM_S = 1.5
_NO_PICTURE = np.zeros((360, 640), np.uint8)


class CameraInput:
    def __init__(
        self,
        name: str,
        facts: Camera,
        shown: Sequence[str],
        source: Sequence[PictureRecording] | Feed,
    ) -> None:
        self.name, self.mm_per_px = name, facts.scale
        self.over_tray = False
        """Whether a bare view is to be expected. Set it before asking for frames."""
        self.shown = list(shown)
        """The sources, without any password."""
        self.feed = source if isinstance(source, Feed) else None
        self.live = self.feed is not None
        self._recordings = [] if isinstance(source, Feed) else source
        counts = [recording.info().frames for recording in self._recordings]
        self.frame_count = None if self.live else sum(counts)
        self.may_be_stills = any(one.format == "images" for one in self._recordings)
        self.cautions: list[str] = []
        self._white = 0.0

    def frames(self, stop: threading.Event | None = None) -> Iterator[CameraFrame]:
        """A live camera's go on until `stop` is set."""
        stop = stop or threading.Event()
        read = self._live(self.feed, stop) if self.feed else self._recorded(stop)
        segment, last = -1, None
        checked = PerSegment(HealthCheck(over_tray=self.over_tray)).run(read)
        for sequence, frame in enumerate(checked):
            segment += last is None or not _continues(last, frame)
            last = frame
            yield replace(frame, info=replace(frame.info, sequence=sequence, segment=segment))

    def notes(self) -> list[str]:
        notes = [note for recording in self._recordings for note in recording.info().notes]
        for recording in self._recordings:
            if recording.losses.cut or recording.losses.damaged:
                notes.append(f"{recording.path.name} is damaged; only its whole frames are used.")
        if self.feed and self.feed.dropped:
            notes.append(
                f"The computer was too slow for camera {self.name}, and skipped "
                f"{self.feed.dropped:,} of its frames."
            )
        return list(dict.fromkeys(self.cautions + notes))

    def _recorded(self, stop: threading.Event) -> Iterator[CameraFrame]:
        part, offset_s, end_s, start = -1, 0.0, 0.0, None
        for before, recording in zip([None, *self._recordings], self._recordings, strict=False):
            if before and gopro.follows(before.path, recording.path):
                offset_s = end_s
            else:
                start = recording.start()
                offset_s = start.time_s if start else 0.0
                # A recorder that starts a new file every few minutes has not lost the animals.
                if before and start and start.timed and abs(offset_s - end_s) <= SEAM_S:
                    offset_s = max(offset_s, end_s)
                else:
                    part += 1
            last_s = None
            for time_s, picture in recording.pictures():
                if stop.is_set():
                    return
                if utc_time(time_s):
                    info = CameraInfo(self.name, time_s, dated=True, segment=part)
                else:
                    timed = bool(start and start.timed)
                    info = CameraInfo(
                        self.name, offset_s + time_s, bool(start), 0, part, timed=timed
                    )
                end_s, last_s = info.time_s + (0 if last_s is None else time_s - last_s), time_s
                yield CameraFrame(info, self._eight_bits(picture))

    def _live(self, feed: Feed, stop: threading.Event) -> Iterator[CameraFrame]:
        part, offline, told, ahead_s, dated = 0, False, "", 0.0, True
        for picture in feed.pictures(stop):
            part += offline != (picture is None)
            offline = picture is None
            if picture:
                # The stand-ins for a silent camera keep to its clock.
                ahead_s, dated = picture[0] - time.time(), utc_time(picture[0]) is not None
                told = ""
            elif told != feed.trouble:
                told = feed.trouble
                log.warning("camera %s is offline: %s. Still trying", self.name, told)
            time_s, pixels = picture or (time.time() + ahead_s, _NO_PICTURE)
            health = Health.OFFLINE if offline else Health.OK
            info = CameraInfo(self.name, time_s, dated, 0, part, health, timed=dated)
            yield CameraFrame(info, self._eight_bits(pixels))

    def _eight_bits(self, picture: Pixels) -> Pixels:
        """By the sensor's depth, not by each picture's own peak, which would light up the dark."""
        if picture.dtype == np.uint8:
            return picture
        whites = (1, 255, 65535) if picture.dtype.kind == "f" else (1023, 4095, 16383, 65535)
        peak = float(picture.max())
        self._white = max(self._white, next((white for white in whites if white >= peak), peak))
        return cv2.convertScaleAbs(picture, alpha=255 / self._white)


def _continues(last: CameraFrame, frame: CameraFrame) -> bool:
    before, now = last.info, frame.info
    same = (before.segment, before.health) == (now.segment, now.health)
    in_step = 0 <= now.time_s - before.time_s <= SILENCE_S
    return same and in_step and last.picture.shape == frame.picture.shape
