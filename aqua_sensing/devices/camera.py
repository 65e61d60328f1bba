"""Live cameras: a device or an RTSP address, read in a thread that reconnects for ever."""

from __future__ import annotations

import re
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from functools import partial
from typing import Any

from aqua_sensing.core.errors import AquaError
from aqua_sensing.formats.pictures.reader import MAX_PICTURE_PIXELS, Picture
from aqua_sensing.settings.cameras import is_address, without_secrets

SILENCE_S = 5.0
RETRY_S = 1.0
WAITING_PICTURES = 8
MOST_DRIFT_S = 2.0
_DEVICE = re.compile(r"/dev/(video\d+|v4l/.+)|\d")

Connection = Generator[Picture, None, None]


class Refused(ConnectionError):
    """The camera answered, and turned down the password."""


class Feed:
    """Hands pictures from any thread to the analysis. One that falls behind loses the oldest."""

    def __init__(self) -> None:
        self.dropped = 0
        self.trouble = "it sends no pictures"
        """Why the camera is silent, if it is."""
        self._waiting: deque[Picture] = deque(maxlen=WAITING_PICTURES)
        self._arrived = threading.Condition()

    def put(self, picture: Picture) -> None:
        with self._arrived:
            self.dropped += len(self._waiting) == WAITING_PICTURES
            self._waiting.append(picture)
            self._arrived.notify()

    def pictures(self, stop: threading.Event) -> Iterator[Picture | None]:
        """Until `stop` is set. A silent camera gives None once a second."""
        due = time.monotonic() + SILENCE_S
        while not stop.is_set():
            with self._arrived:
                self._arrived.wait_for(lambda: self._waiting, timeout=0.1)
                picture = self._waiting.popleft() if self._waiting else None
            if picture or time.monotonic() >= due:
                due = time.monotonic() + (SILENCE_S if picture else 1.0)
                yield picture


class ReconnectingFeed(Feed):
    """`connect` gives pictures until it ends or raises ConnectionError, and is then called anew."""

    def __init__(self, name: str, connect: Callable[[], Connection]) -> None:
        super().__init__()
        self._name, self._connect = name, connect
        self._ever_connected = False
        self._failure: Exception | None = None

    def pictures(self, stop: threading.Event) -> Iterator[Picture | None]:
        reader = threading.Thread(target=self._read, args=(stop,), daemon=True)
        reader.start()
        try:
            yield from super().pictures(stop)
        finally:
            stop.set()
            reader.join(2 * SILENCE_S)
        if self._failure:
            raise self._failure

    def _read(self, stop: threading.Event) -> None:
        try:
            while not stop.is_set():
                self._read_connection(stop)
                stop.wait(RETRY_S)
        except Exception as error:
            self._failure = error
            stop.set()

    def _read_connection(self, stop: threading.Event) -> None:
        try:
            with closing(self._connect()) as connection:
                for picture in connection:
                    if stop.is_set():
                        return
                    self._ever_connected, self.trouble = True, "it sends no pictures"
                    self.put(picture)
            self.trouble = "its stream ended"
        except ConnectionError as error:
            # Cameras lock an account after a few wrong passwords.
            if isinstance(error, Refused) and not self._ever_connected:
                raise AquaError(f"{self._name}: {error}") from None
            self.trouble = str(error)


def live_feed(source: str) -> Feed | None:
    """None if the source is neither a device nor an address. Nothing is opened yet."""
    shown = without_secrets(source)
    if _DEVICE.fullmatch(source):
        return ReconnectingFeed(shown, partial(_device, source))
    if not is_address(source):
        return None
    if not re.match(r"rtsps?://", source):
        raise AquaError(f"{shown}: a network camera's address must start with rtsp:// or rtsps://")
    return ReconnectingFeed(shown, partial(_rtsp, source))


def _device(source: str) -> Connection:
    import cv2

    # Silent, or it warns at every retry. OpenCV 4 has this function at its top level.
    log: Any = getattr(cv2.utils, "logging", cv2)
    log.setLogLevel(0)
    capture = cv2.VideoCapture(int(source)) if source.isdecimal() else None
    capture = capture or cv2.VideoCapture(source, cv2.CAP_V4L2)
    try:
        if not capture.isOpened():
            raise ConnectionError("the device is absent, in use, or not yours to read")
        while (read := capture.read())[0]:
            yield time.time(), read[1]
    finally:
        capture.release()


def _rtsp(address: str) -> Connection:
    import av

    from aqua_sensing.formats.pictures.video import frame_converter

    pixels, offset_s = frame_converter(), 0.0
    # Over UDP a lost packet smears the picture until the next key frame.
    options = {"rtsp_transport": "tcp", "max_pixels": str(MAX_PICTURE_PIXELS)}
    try:
        with av.open(address, format="rtsp", options=options, timeout=SILENCE_S) as container:
            if not container.streams.video:
                raise ConnectionError("its stream holds no video")
            for frame in container.decode(video=0):
                # The camera's clock spaces the frames, and ours dates them.
                now_s, own_s = time.time(), frame.time or 0.0
                if abs(own_s + offset_s - now_s) > MOST_DRIFT_S:
                    offset_s = now_s - own_s
                yield own_s + offset_s, pixels(frame)
    # FFmpeg's errors quote the address, with its password.
    except av.error.HTTPUnauthorizedError:
        raise Refused("the camera refused the user name or password") from None
    except av.error.ExitError:
        raise ConnectionError("it does not answer") from None
    except av.FFmpegError as error:
        raise ConnectionError(error.strerror) from None
