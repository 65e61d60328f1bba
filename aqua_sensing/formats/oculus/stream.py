"""An Oculus TCP stream saved as it arrived. It has no time stamps of its own."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from aqua_sensing.formats.oculus.file import OculusFile, Stored
from aqua_sensing.formats.oculus.splitter import MessageSplitter, holds_a_ping
from aqua_sensing.formats.reader import Losses

_READ_BYTES = 2**18


class OculusStream(OculusFile):
    format = "oculus-raw"

    @classmethod
    def recognises(cls, path: Path, head: bytes) -> bool:
        # A capture may begin in the middle of a message.
        return holds_a_ping(head, 0, len(head))

    def _messages(self, start: int, losses: Losses, *, heads_only: bool) -> Iterator[Stored]:
        splitter = MessageSplitter()
        with self.path.open("rb") as file:
            file.seek(start)
            while data := file.read(_READ_BYTES):
                messages = splitter.feed(data)
                position = file.tell() - splitter.pending - sum(map(len, messages))
                for message in messages:
                    yield Stored(position, 0.0, message)
                    position += len(message)
        losses.add("its bytes are no Oculus message", splitter.skipped)
        losses.cut = splitter.pending > 0 and not splitter.lost
