"""An MP4 that plays in browsers and on phones, at the recording's own pace."""

from __future__ import annotations

from contextlib import suppress
from fractions import Fraction
from pathlib import Path
from typing import Any

import cv2

from aqua_sensing.core.arrays import Pixels
from aqua_sensing.report.timeline import PlayClock

VIDEO = "annotated.mp4"
TICK_S = Fraction(1, 1000)
LONGEST_PAUSE_S = 2.0


class VideoWriter:
    """Takes BGR or grey pictures. One of another size than the first is fitted into its frame."""

    def __init__(self, path: Path, quality: int = 26, *, growing: bool = False) -> None:
        """`quality` is H.264's rate factor: lower keeps more detail.

        A `growing` file plays up to its last few seconds even if it is never closed.
        """
        import av

        self._quality = quality
        layout = {"movflags": "+faststart"}
        if growing:
            layout = {"movflags": "+empty_moov", "frag_duration": "2000000", "flush_packets": "1"}
        self._file = av.open(str(path.absolute()), "w", container_options=layout)
        self._stream: Any = None
        self._clock = PlayClock(LONGEST_PAUSE_S)
        self._tick = -1

    def add(self, bgr: Pixels, time_s: float) -> None:
        import av

        if self._stream is None:
            self._start(*bgr.shape[:2])
        fitted = _fit(bgr, self._stream.width, self._stream.height)
        if fitted.ndim == 2:
            fitted = cv2.cvtColor(fitted, cv2.COLOR_GRAY2BGR)
        planes: Pixels = cv2.cvtColor(fitted, cv2.COLOR_BGR2YUV_I420)
        frame = av.VideoFrame.from_ndarray(planes, "yuv420p")
        self._tick = max(round(self._clock.at(time_s) / TICK_S), self._tick + 1)
        frame.pts, frame.time_base = self._tick, TICK_S
        self._file.mux(self._stream.encode(frame))

    def close(self) -> None:
        try:
            if self._stream is not None:
                self._file.mux(self._stream.encode())
        except BaseException:
            with suppress(Exception):
                self._file.close()
            raise
        self._file.close()

    def _start(self, height: int, width: int) -> None:
        options = {"preset": "ultrafast", "crf": str(self._quality)}
        self._stream = self._file.add_stream("h264", options=options)
        self._stream.width, self._stream.height = width + width % 2, height + height % 2
        # Whole frames are encoded on other cores while the next ones are analysed.
        self._stream.thread_type = "FRAME"
        self._stream.pix_fmt = "yuv420p"
        self._stream.time_base = self._stream.codec_context.time_base = TICK_S


def _fit(bgr: Pixels, width: int, height: int) -> Pixels:
    spare_u, spare_v = width - bgr.shape[1], height - bgr.shape[0]
    if not (0 <= spare_u <= 1 and 0 <= spare_v <= 1):
        zoom = min(width / bgr.shape[1], height / bgr.shape[0])
        size = (max(int(bgr.shape[1] * zoom), 1), max(int(bgr.shape[0] * zoom), 1))
        bgr = cv2.resize(bgr, size, interpolation=cv2.INTER_AREA)
        spare_u, spare_v = width - size[0], height - size[1]
    left, top = spare_u // 2, spare_v // 2
    return cv2.copyMakeBorder(bgr, top, spare_v - top, left, spare_u - left, cv2.BORDER_CONSTANT)
