"""Records the pictures that a monitor analyses, as JPEG in a bag."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
from rclpy.serialization import serialize_message
from sensor_msgs.msg import CompressedImage

from aqua_sensing.core.errors import FileError
from aqua_sensing.formats.bag.message_types import COMPRESSED_IMAGE
from aqua_sensing.formats.bag.writer import BagWriter
from aqua_sensing.formats.pictures.reader import Picture
from aqua_sensing.launching.share import share_folder
from aqua_sensing.nodes.runtime import messages

JPEG_QUALITY = 95


class CameraBag:
    """Each camera writes from its own thread."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._lock = folder, threading.Lock()
        self._writer: BagWriter | None = BagWriter(folder, share_folder() / "msg")
        self._is_empty = True

    def add_camera(self, topic: str, frame_id: Callable[[], str]) -> Callable[[Picture], None]:
        """Gives what records one of its pictures."""
        assert self._writer
        channel = self._writer.add_topic(topic, COMPRESSED_IMAGE)

        def record(picture: Picture) -> None:
            time_s, pixels = picture
            # JPEG has 8 bits only.
            kind = "jpeg" if pixels.dtype == np.uint8 else "tiff"
            options = [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY] if kind == "jpeg" else []
            packed = messages.packed("B", cv2.imencode(f".{kind}", pixels, options)[1])
            head = messages.header(time_s, frame_id())
            data = serialize_message(CompressedImage(header=head, format=kind, data=packed))
            self._is_empty = False
            self._use(lambda writer: writer.write(channel, time.time_ns(), data))

        return record

    def sync(self) -> None:
        self._use(BagWriter.sync)

    def close(self) -> None:
        self._use(BagWriter.discard if self._is_empty else BagWriter.close)
        self._writer = None

    def _use(self, action: Callable[[BagWriter], None]) -> None:
        with self._lock:
            if self._writer is None:
                return
            try:
                action(self._writer)
            except OSError as error:
                self._writer.abandon()
                self._writer = None
                raise FileError(self._folder, f"recording stopped: {error.strerror}") from None
