"""Cuts an Oculus byte stream into messages, and finds its place again after damage."""

from __future__ import annotations

import re

from aqua_sensing.formats.oculus.protocol import (
    DUMMY_ID,
    HEADER,
    MAGIC,
    PING_HEAD_BYTES,
    PING_ID,
    parse_header,
    parse_ping_head,
)
from aqua_sensing.formats.polar import DamagedFrame

MAX_OTHER_MESSAGE_BYTES = 2**20

# The magic alone turns up in image data, so only a ping or a standby message regains the place.
_LANDMARK = re.compile(rb"SO....(?:\x23\x00[\x00-\x02]|\xff\x00[\x00-\x02])\x00", re.DOTALL)
_LANDMARK_BYTES = 10


class MessageSplitter:
    """Takes bytes in pieces of any size and returns whole messages of every kind."""

    def __init__(self) -> None:
        self.skipped = 0
        """How many stretches of damaged bytes were dropped."""
        self.lost = False
        """Whether it is searching for the next good message."""
        self._buffer = bytearray()

    @property
    def pending(self) -> int:
        """The bytes held back because their message is not whole yet."""
        return len(self._buffer)

    def feed(self, data: bytes) -> list[bytes]:
        self._buffer += data
        messages = []
        while not self.lost or self._find_landmark():
            try:
                size = self._whole_message_size()
            except DamagedFrame:
                self.skipped += not self.lost
                self.lost = True
                del self._buffer[:1]
                continue
            if size is None:
                break
            messages.append(bytes(memoryview(self._buffer)[:size]))
            del self._buffer[:size]
            self.lost = False
        return messages

    def _find_landmark(self) -> bool:
        found = _LANDMARK.search(self._buffer)
        del self._buffer[: found.start() if found else -HEADER.size]
        return found is not None

    def _whole_message_size(self) -> int | None:
        """The length of the message at the front, or None while more of it is to come."""
        buffer = self._buffer
        if len(buffer) < HEADER.size:
            return None
        head = bytes(buffer[:PING_HEAD_BYTES])
        header = parse_header(head)
        size = HEADER.size + header.payload_bytes
        if header.message_id == PING_ID:
            if len(head) < min(size, PING_HEAD_BYTES):
                return None
            parse_ping_head(head)
        elif size > (PING_HEAD_BYTES if header.message_id == DUMMY_ID else MAX_OTHER_MESSAGE_BYTES):
            raise DamagedFrame("a message is too long")
        # A message that lost its tail, or states too great a length, runs into the next ping.
        doubtful = header.message_id != PING_ID or not MAGIC.startswith(buffer[size : size + 2])
        if doubtful and holds_a_ping(buffer, 1, size):
            raise DamagedFrame("a message is shorter than its header says")
        return size if len(buffer) >= size else None


def holds_a_ping(data: bytes | bytearray, start: int, end: int) -> bool:
    """Whether a ping with consistent sizes begins between two offsets."""
    for found in _LANDMARK.finditer(data, start, end + _LANDMARK_BYTES - 1):
        try:
            parse_ping_head(data[found.start() : found.start() + PING_HEAD_BYTES])
        except DamagedFrame:
            continue
        return True
    return False
